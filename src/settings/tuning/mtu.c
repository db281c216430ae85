/* The interface's MTU. */
#include "roced/settings/group.h"

static int read_mtu(Target *target, UNUSED Setting *setting, Value *ret)
{
    if (target->port->link.ifindex == 0)
        return -ENODEV;

    CLEANUP(link_done) Link link = {0};
    int r = link_get(target->port->link.ifindex, &link);
    ret->number = link.mtu;
    return r;
}

static const char *mtu_read_only(Target *target, UNUSED const Setting *setting)
{
    return target->port->link.bond_member ? "a bond member takes its MTU from the bond; set it there" : NULL;
}

static bool mtu_interrupts(UNUSED Target *target, UNUSED const Setting *setting)
{
    return true;
}

static int write_mtu(Target *target, Setting *setting)
{
    const Link *link = &target->port->link;
    if (link->max_mtu > 0 && setting->want.number > link->max_mtu) {
        setting_explain(setting, "the port takes at most %u", link->max_mtu);
        return -ERANGE;
    }
    return link_set_mtu(link->ifindex, (uint32_t)setting->want.number);
}

static const Key keys[] = {
    {.name = "mtu",
     .type = TYPE_NUMBER,
     .min = 68,
     .max = 65535,
     .factory = "1500",
     .help = "In bytes; only compared on a bond member"},
    {0},
};

const Group group_mtu = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_MTU,
    .read = read_mtu,
    .read_only = mtu_read_only,
    .interrupts = mtu_interrupts,
    .write_one = write_mtu,
};
