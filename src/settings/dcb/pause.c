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
    return target_ifname(target, &name) ?: ethtool_set_pause(name, on, on);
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
    .lacks = lacks_port_control,
    .read = read_pause,
    .follows = pause_follows,
    .interrupts = pause_interrupts,
    .write_one = write_pause,
};
