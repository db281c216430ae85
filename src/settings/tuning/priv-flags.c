/* The driver's private ethtool flags. */
#include <linux/ethtool.h>

#include "roced/kernel/ethtool.h"
#include "roced/settings/group.h"

#define FLAGS_MAX 32

static void list_flags(Target *target, Strv *ret)
{
    const char *name = NULL;
    if (target_ifname(target, &name) >= 0)
        (void)ethtool_get_strings(name, ETH_SS_PRIV_FLAGS, ret);
}

static int find_flag(Target *target, Setting *setting, uint32_t *ret_flags, uint32_t *ret_bit)
{
    const char *name = NULL;
    AUTO_STRV names = {0};
    int r = target_ifname(target, &name) ?: ethtool_get_strings(name, ETH_SS_PRIV_FLAGS, &names);
    if (r < 0)
        return r;

    for (size_t i = 0; i < MIN(names.count, FLAGS_MAX); i++)
        if (streq(names.items[i], setting_member(setting))) {
            *ret_bit = UINT32_C(1) << i;
            return ethtool_get_priv_flags(name, ret_flags);
        }

    AUTO_FREE char *known = strv_join(&names, ", ");
    setting_explain(setting, "the driver has no such flag; it has %s", names.count > 0 ? known : "none");
    return -EOPNOTSUPP;
}

static int read_flag(Target *target, Setting *setting, Value *ret)
{
    uint32_t flags = 0, bit = 0;
    int r = find_flag(target, setting, &flags, &bit);
    ret->number = (flags & bit) != 0;
    return r;
}

static int write_flag(Target *target, Setting *setting)
{
    const char *name = NULL;
    uint32_t flags = 0, bit = 0;
    int r = find_flag(target, setting, &flags, &bit) ?: target_ifname(target, &name);
    /* A flag can switch the firmware's DCBX agent. */
    target_doubt_dcb(target);
    return r < 0 ? r : ethtool_set_priv_flags(name, setting->want.number ? flags | bit : flags & ~bit);
}

static bool flag_interrupts(UNUSED Target *target, UNUSED const Setting *setting)
{
    /* Most flags rebuild the queues, and nothing tells which do not. */
    return true;
}

static char *check_flag(const char *member, UNUSED Value *value)
{
    return strlen(member) > ETH_GSTRING_LEN ? xstrdup("no private flag has so long a name") : NULL;
}

static const Key keys[] = {
    {.name = "priv-flags",
     .family = true,
     .type = TYPE_SWITCH,
     .check = check_flag,
     .help = "The driver's flags, as ethtool --show-priv-flags names them"},
    {0},
};

const Group group_priv_flags = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_PRIV_FLAGS,
    .read = read_flag,
    .interrupts = flag_interrupts,
    .write_one = write_flag,
    .members = list_flags,
};
