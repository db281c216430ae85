#include "roced/settings/origin.h"

#include "roced/device/adapter.h"

/* What the kernel takes off an interface's MTU for the headers of a RoCE packet. */
#define ROCE_HEADERS 96
#define RDMA_MTU_MAX 4096U
#define RDMA_MTU_MIN 256U

Strv port_named_uppers(const Port *port, const Strv *names)
{
    Strv named = {0};
    VEC_FOREACH(name, names)
        if (strv_contains(&port->upper_names, *name))
            strv_add_unique(&named, *name);
    return named;
}

Strv settings_named_uppers(const Settings *settings)
{
    Strv named = {0};
    VEC_FOREACH(setting, settings)
        VEC_FOREACH(name, &setting->uppers)
            strv_add_unique(&named, *name);
    return named;
}

static bool is_same_kind(const Gid *a, const Gid *b)
{
    return a->roce_version == b->roce_version && gid_is_ipv4(a) == gid_is_ipv4(b);
}

static Steering steering_for(const GidTable *table, const Gid *chosen, bool named)
{
    Steering steering = STEER_NOTHING;
    if (chosen->roce_version == 0 || (gid_is_link_local(chosen) && !gid_is_ipv4(chosen)))
        return steering;

    VEC_FOREACH(other, &table->entries) {
        bool unusable =
            other->place == GID_FOREIGN || (gid_is_link_local(other) && !gid_is_link_local(chosen));
        bool unwanted = named && !streq(other->netdev, chosen->netdev);
        bool earlier = other->index < chosen->index;
        /* The programs pass over fe80::/10 by themselves. */
        if (!is_same_kind(other, chosen) || IN6_IS_ADDR_LINKLOCAL(&other->address))
            continue;
        if (earlier && (unusable || unwanted) && gid_in_subnet(chosen, &other->address))
            return STEER_BY_INDEX;
        /* An address that comes later now may come earlier after the next boot. */
        if (unusable ? earlier : unwanted)
            steering = STEER_BY_SUBNET;
    }
    return steering;
}

static OriginState state_of(const Port *port, const Origin *origin)
{
    PortState state = PORT_STATE_DOWN;
    if (port->infiniband)
        return adapter_state(HOST_ROOT, port, &state) >= 0 && state == PORT_STATE_ACTIVE ? ORIGIN_READY
                                                                                         : ORIGIN_DOWN;

    bool addressed = origin->has_gid && (gid_is_ipv4(&origin->gid) || !gid_is_link_local(&origin->gid));
    if (!port->link.carrier)
        return ORIGIN_DOWN;
    if (!addressed)
        return port->link.standby ? ORIGIN_STANDBY : ORIGIN_NO_ADDRESS;
    return gid_is_link_local(&origin->gid) ? ORIGIN_LINK_LOCAL : ORIGIN_READY;
}

Origin origin_from_table(const Port *port, const Strv *named, const GidFilter *filter, const GidTable *table)
{
    bool any_named = named && named->count > 0;
    const Gid *gid = gid_choose(table, filter);
    Origin origin = {.has_gid = gid};

    STRING_COPY(origin.interface, any_named ? named->items[0] : port->link.name);
    if (gid) {
        origin.gid = *gid;
        origin.steering = steering_for(table, gid, any_named || !isempty(filter->netdev));
        if (!isempty(gid->netdev))
            STRING_COPY(origin.interface, gid->netdev);
    }
    if (!stack_read(HOST_ROOT, origin.interface, port->link.name, &origin.stack)) {
        origin.stack.mtu = port->link.mtu;
        STRING_COPY(origin.stack.narrowest, port->link.name);
    }
    VEC_FOREACH(other, &table->entries)
        origin.lent |= other->place == GID_FOREIGN && !gid_is_link_local(other);
    origin.state = state_of(port, &origin);
    return origin;
}

int origin_read(const Port *port, const Strv *named, GidFilter filter, Origin *ret, char **ret_why)
{
    AUTO_GID_TABLE table = {0};

    int r = port_read_gids(port, named, &filter, &table);
    *ret = origin_from_table(port, named, &filter, &table);
    if (r >= 0 && !ret->has_gid && ret_why)
        *ret_why = gid_explain_none(&table, &filter);
    return r;
}

const char *origin_shortcoming(const Origin *origin)
{
    static const char *const shortcomings[] = {
        [ORIGIN_STANDBY] = "it is its bond's standby leg",
        [ORIGIN_DOWN] = "it is down",
        [ORIGIN_NO_ADDRESS] = "it has no routable address",
        [ORIGIN_LINK_LOCAL] = "its address is in 169.254.0.0/16, which no router passes on",
        [ORIGIN_READY] = NULL,
    };
    return shortcomings[origin->state];
}

unsigned origin_rdma_mtu(const Origin *origin)
{
    unsigned mtu = RDMA_MTU_MAX;
    while (mtu > RDMA_MTU_MIN && mtu + ROCE_HEADERS > origin->stack.mtu)
        mtu /= 2;
    return mtu;
}
