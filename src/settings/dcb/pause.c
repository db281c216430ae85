/* Global pause, in both directions at once. */
#include "roced/kernel/ethtool.h"
#include "roced/settings/dcb/dcb.h"

static int read_pause(Target *target, UNUSED Setting *setting, Value *ret)
{
    const char *name = NULL;
    bool rx = false, tx = false;
    int r = target_ifname(target, &name) ?: ethtool_get_pause(name, &rx, &tx);
    ret->number = rx && tx;
    if (rx != tx)
        ret->text = xstrdup(rx ? "rx only" : "tx only");
    return r;
}

static int write_pause(Target *target, Setting *setting)
{
    const char *name = NULL;
    bool on = setting->want.number;
    target_doubt_dcb(target);
    return target_ifname(target, &name) ?: ethtool_set_pause(name, on, target->quirks->pause_with_autoneg);
}

/* A profile gives up pause only for PFC. And on some cards without dcbnl, the same write ends the PFC that
 * the vendor's tool has set. */
static const char *pause_read_only(Target *target, const Setting *setting)
{
    AUTO_VALUE pfc = {0};
    if (setting->implier && !setting->want.number && target_read(target, "pfc", &pfc) < 0)
        return "it is left on, because PFC cannot be read on this port";
    return NULL;
}

static bool pause_interrupts(Target *target, UNUSED const Setting *setting)
{
    return target->quirks->pause_interrupts;
}

/* They share a register, and pause cannot come on until PFC is off. */
static const char *pause_follows(const Value *value)
{
    return value->number ? "pfc" : NULL;
}

static const Key keys[] = {
    {.name = "pause",
     .on_path = PATH_PAUSE,
     .type = TYPE_SWITCH,
     .help = "Flow control for the whole link, which excludes PFC"},
    {0},
};

const Group group_pause = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_PAUSE,
    .lacks = lacks_port_control,
    .read = read_pause,
    .follows = pause_follows,
    .read_only = pause_read_only,
    .interrupts = pause_interrupts,
    .write_one = write_pause,
};
