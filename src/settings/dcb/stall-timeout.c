/* PFC storm prevention. */
#include <linux/ethtool.h>

#include "roced/kernel/ethtool.h"
#include "roced/settings/dcb/dcb.h"

/* What mlx5 picks for auto, and then reports. */
#define AUTO_MSEC 100

static const char *lacks_stall_timeout(const Port *port, const Key *key)
{
    return lacks_port_control(port, key)
               ?: quirks_for(port)->stall_timeout ? NULL
                                                  : "this driver has no PFC storm prevention";
}

static int read_stall_timeout(Target *target, UNUSED Setting *setting, Value *ret)
{
    const char *name = NULL;
    uint16_t msec = 0;
    int r = target_ifname(target, &name) ?: ethtool_get_stall_timeout(name, &msec);
    ret->number = msec;
    /* This is how drivers refuse a tunable that they lack. */
    return r == -EINVAL ? -EOPNOTSUPP : r;
}

static bool stall_timeout_matches(UNUSED Target *target, Setting *setting)
{
    return setting->want.number == setting->have.number ||
           (setting->want.number == PFC_STORM_PREVENTION_AUTO && setting->have.number == AUTO_MSEC);
}

static int write_stall_timeout(Target *target, Setting *setting)
{
    const char *name = NULL;
    return target_ifname(target, &name) ?: ethtool_set_stall_timeout(name, (uint16_t)setting->want.number);
}

static const Word words[] = {{"off", PFC_STORM_PREVENTION_DISABLE}, {"auto", PFC_STORM_PREVENTION_AUTO}, {0}};

static const Key keys[] = {
    {.name = "pfc-stall-timeout",
     .type = TYPE_NUMBER,
     .unit = UNIT_MSEC,
     .min = 80,
     .max = 8000,
     .words = words,
     .help = "How long a stalled port may keep sending pauses"},
    {0},
};

const Group group_stall_timeout = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .lacks = lacks_stall_timeout,
    .read = read_stall_timeout,
    .matches = stall_timeout_matches,
    .write_one = write_stall_timeout,
};
