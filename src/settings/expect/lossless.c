/* Whether the ToS in force leads, through the DSCP map, to a priority that has PFC. */
#include "roced/settings/dcb/dcb.h"

/* What this pass has read already is not read again. */
static int actual(Target *target, const char *name, Value *ret)
{
    const Setting *declared = target_setting(target, name);
    if (!declared || !declared->known)
        return target_read(target, name, ret);
    *ret = value_copy(&declared->have);
    return 0;
}

static int tos_in_force(Target *target, Value *ret)
{
    int r = actual(target, "force-tos", ret);
    return r == -EOPNOTSUPP || (r >= 0 && ret->number == NUMBER_OFF) ? actual(target, "tos", ret) : r;
}

static const char *lacks_lossless(const Port *port, const Key *key)
{
    return group_trust.lacks(port, key);
}

static int read_lossless(Target *target, Setting *setting, Value *ret)
{
    AUTO_VALUE tos = {0}, map = {0}, pfc = {0};
    int r = tos_in_force(target, &tos) ?: actual(target, "dscp-map", &map) ?: actual(target, "pfc", &pfc);
    if (r < 0)
        return r;

    unsigned byte = tos.number & 0xff, dscp = byte >> 2, priority = map.map[dscp];
    ret->number = priority < PRIORITIES && pfc.number & (1U << priority);
    if (priority >= PRIORITIES)
        setting_explain(setting, "ToS %u is DSCP %u, which the port does not map", byte, dscp);
    else if (ret->number != setting->want.number)
        setting_explain(setting, "ToS %u is DSCP %u and priority %u, which has %s", byte, dscp, priority,
                        ret->number ? "PFC" : "no PFC");
    return 0;
}

static const Key keys[] = {
    {.name = "expect.lossless",
     .type = TYPE_BOOL,
     .help = "Whether the ToS in force leads to a priority that has PFC"},
    {0},
};

const Group group_lossless = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .switch_decides = true,
    .lacks = lacks_lossless,
    .read = read_lossless,
};
