#include "roced/tools/test/end.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netinet/ether.h>

#include "roced/device/adapter.h"

/* Of the payload, for the counters to account for it. Headers only add to them. */
#define CARRIED_SHARE 0.9
#define RATE_MBIT_MAX 100000000

DEFINE_CLEANUP(struct ifaddrs *, freeifaddrs)

char *mac_format(const struct ether_addr *mac)
{
    const uint8_t *octets = mac->ether_addr_octet;

    return xasprintf("%02x:%02x:%02x:%02x:%02x:%02x", octets[0], octets[1], octets[2], octets[3], octets[4],
                     octets[5]);
}

json_object *test_end_to_json(const TestEnd *end)
{
    json_object *object = json_new_object();
    bool roce = end->gid.roce_version != 0;
    AUTO_FREE char *address = roce ? gid_format_address(&end->gid) : NULL;
    AUTO_FREE char *mac = mac_format(&end->mac);

    json_set_string(object, "host", end->host);
    json_set_string(object, "name", isempty(end->name) ? NULL : end->name);
    json_set_string(object, "device", isempty(end->device) ? NULL : end->device);
    json_set_bool(object, "infiniband", end->infiniband);
    json_set_bool(object, "bonded", end->bonded);
    json_set(object, "gid_index", roce ? json_object_new_uint64(end->gid.index) : NULL);
    json_set(object, "roce_version", roce ? json_object_new_uint64(end->gid.roce_version) : NULL);
    json_set_string(object, "address", address);
    json_set_string(object, "mac", roce ? mac : NULL);
    json_set(object, "tos", end->tos == TOS_NONE ? NULL : json_object_new_int(end->tos));
    json_set(object, "pfc", priorities_to_json(end->pfc));
    json_set(object, "rate_mbit", end->rate_mbit ? json_object_new_uint64(end->rate_mbit) : NULL);
    json_set(object, "counters", counters_to_json(&end->moved));
    return object;
}

/* Cut before it is made printable, so that no escape or character is cut in two. */
static void copy_printable(char *buffer, size_t size, const char *string)
{
    for (size_t length = strnlen(string, size - 1);; length--) {
        AUTO_FREE char *cut = xstrndup(string, length);
        AUTO_FREE char *clean = printable(cut);
        if (strlen(clean) < size) {
            string_copy(buffer, size, clean);
            return;
        }
    }
}

static uint64_t number_up_to(json_object *object, const char *name, uint64_t max)
{
    uint64_t number = json_get_number(object, name);

    return number <= max ? number : 0;
}

TestEnd test_end_from_json(json_object *object)
{
    TestEnd end = {
        .infiniband = json_get_bool(object, "infiniband"),
        .bonded = json_get_bool(object, "bonded"),
        .gid.index = number_up_to(object, "gid_index", UINT16_MAX),
        .gid.roce_version = number_up_to(object, "roce_version", 2),
        .tos = json_get(object, "tos") ? (int)number_up_to(object, "tos", UINT8_MAX) : TOS_NONE,
        .rate_mbit = number_up_to(object, "rate_mbit", RATE_MBIT_MAX),
        .moved = counters_from_json(json_get(object, "counters")),
    };
    const char *address = json_get_string(object, "address");
    AUTO_FREE char *mapped = xasprintf("%s%s", strchr(address, ':') ? "" : "::ffff:", address);

    copy_printable(end.host, sizeof(end.host), json_get_string(object, "host"));
    copy_printable(end.name, sizeof(end.name), json_get_string(object, "name"));
    copy_printable(end.device, sizeof(end.device), json_get_string(object, "device"));
    if (inet_pton(AF_INET6, mapped, &end.gid.address) != 1)
        end.gid = (Gid){0};
    (void)ether_aton_r(json_get_string(object, "mac"), &end.mac);
    JSON_FOREACH(priority, json_get(object, "pfc"))
        if (json_object_get_uint64(priority) < PRIORITIES)
            end.pfc |= (uint8_t)(1U << json_object_get_uint64(priority));
    return end;
}

void local_end_done(LocalEnd *local)
{
    VEC_FREE(&local->legs);
}

static bool has_address(const struct ifaddrs *entry, const struct in6_addr *address)
{
    if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET6)
        return IN6_ARE_ADDR_EQUAL(&((const struct sockaddr_in6 *)entry->ifa_addr)->sin6_addr, address);
    return entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET && IN6_IS_ADDR_V4MAPPED(address) &&
           ((const struct sockaddr_in *)entry->ifa_addr)->sin_addr.s_addr == address->s6_addr32[3];
}

/* The ports under the interface that has the address; several for a bond. */
static void find_carriers(const EndChoices *choices, const struct in6_addr *address, LocalEnd *local)
{
    CLEANUP(freeifaddrsp) struct ifaddrs *entries = NULL;
    int ifindex = 0;

    if (getifaddrs(&entries) < 0)
        return;
    for (const struct ifaddrs *entry = entries; entry && ifindex == 0; entry = entry->ifa_next)
        if (has_address(entry, address))
            ifindex = (int)if_nametoindex(entry->ifa_name);
    for (size_t i = 0; ifindex > 0 && i < choices->n_ports; i++)
        if (inventory_port_carries(choices->inventory, choices->ports[i], ifindex))
            VEC_PUSH(&local->legs, choices->ports[i]);

    /* The first stands for them all, and a standby leg's own device has no GIDs. */
    for (size_t i = 1; i < local->legs.count && local->legs.items[0]->link.standby; i++) {
        Port *standby = local->legs.items[0];
        local->legs.items[0] = local->legs.items[i];
        local->legs.items[i] = standby;
    }
}

static bool share_a_device(const Port *a, const Port *b)
{
    return streq(a->rdma.items[0].device, b->rdma.items[0].device) &&
           a->rdma.items[0].number == b->rdma.items[0].number;
}

/* For a connection over the management network: only one port may be a candidate. */
static int find_only_device(const EndChoices *choices, Channel *channel, LocalEnd *local)
{
    for (size_t i = 0; i < choices->n_ports; i++) {
        Port *port = choices->ports[i];
        bool down = port->link.ifindex > 0 && !port->link.carrier && !port->infiniband;
        if (port->presence != PORT_PRESENT || port->rdma.count == 0 || down ||
            (port->link.standby && choices->n_ports > 1))
            continue;
        if (local->legs.count > 0 && !share_a_device(local->legs.items[0], port))
            return channel_fail(channel, -ENOTUNIQ,
                                "both %s and %s could be meant; name a port, or call the peer by the "
                                "address of its RDMA port",
                                local->legs.items[0]->name, port->name);
        VEC_PUSH(&local->legs, port);
    }
    if (local->legs.count > 0)
        return 0;
    if (choices->names->count > 0)
        return channel_fail(channel, -ENODEV, "%s is down, or has no RDMA device", choices->ports[0]->name);
    return channel_fail(channel, -ENODEV, "no port with an RDMA device is up; --type tcp needs none");
}

static Counters read_legs(const LocalEnd *local)
{
    Counters counters = {0};

    for (size_t i = 0; i < local->legs.count; i++)
        if (i == 0)
            (void)port_read_counters(local->legs.items[i], &counters);
        else
            (void)counters_add_interface(&counters, local->legs.items[i]->link.name);
    return counters;
}

void local_end_count(LocalEnd *local)
{
    Counters after = read_legs(local);

    local->end.moved = counters_since(&local->before, &after);
}

static void describe(LocalEnd *local, uint8_t pfc, int tos)
{
    TestEnd *end = &local->end;
    char host[sizeof(end->host)] = "";

    (void)gethostname(host, sizeof(host) - 1);
    copy_printable(end->host, sizeof(end->host), host);
    end->tos = tos;
    end->pfc = pfc;
    if (local->legs.count == 0)
        return;

    const Port *port = local->legs.items[0];
    copy_printable(end->name, sizeof(end->name), port->name);
    end->infiniband = port->infiniband;
    end->bonded = port->link.bond_member;
    uint64_t kbit = 0;
    end->rate_mbit = adapter_rate(HOST_ROOT, port, &kbit) < 0 ? 0 : kbit / 1000;
    local->before = read_legs(local);
}

static int choose_gid(GidFilter filter, const RdmaPort *rdma, const Strv *named, Channel *channel,
                      TestEnd *end)
{
    AUTO_GID_TABLE table = {0};

    int r = gid_table_read(RDMA_CLASS_DIR, rdma, &table);
    if (r >= 0)
        r = gid_table_place(&table, named);
    if (r < 0)
        return channel_fail(channel, r, "cannot read the GID table of %s: %s", rdma->device, strerror(-r));

    GidFilter exact = filter;
    exact.prefix = channel->local;
    exact.prefix_length = 8 * sizeof(exact.prefix);
    const Gid *gid = filter.prefix_length == 0 ? gid_choose(&table, &exact) : NULL;
    gid = gid ?: gid_choose(&table, &filter);
    if (!gid) {
        AUTO_FREE char *why = gid_explain_none(&table, &filter);
        return channel_fail(channel, -ENODATA, "%s has no GID for this test: %s", rdma->device, why);
    }
    end->gid = *gid;

    AUTO_FREE char *mac = NULL;
    if (attr_read(AT_FDCWD, &mac, "/sys/class/net/%s/address", gid->netdev) >= 0)
        (void)ether_aton_r(mac, &end->mac);
    return 0;
}

static int fit_to_peer(const TestEnd *peer, const Port *port, Channel *channel, GidFilter *filter)
{
    int family = gid_is_ipv4(&peer->gid) ? AF_INET : AF_INET6;

    if (peer->infiniband != port->infiniband)
        return channel_fail(channel, -EINVAL, "%s is %s, and the caller's port is not", port->name,
                            port->infiniband ? "InfiniBand" : "Ethernet");
    if (port->infiniband)
        return 0;
    if ((filter->family && filter->family != family) ||
        (filter->roce_version && filter->roce_version != peer->gid.roce_version))
        return channel_fail(channel, -EINVAL, "the caller uses RoCE v%u over IPv%d, which --select rules out",
                            peer->gid.roce_version, family == AF_INET ? 4 : 6);
    filter->family = family;
    filter->roce_version = peer->gid.roce_version;
    return 0;
}

int local_end_for_rdma(const EndChoices *choices, Channel *channel, const TestEnd *peer, LocalEnd *ret)
{
    GidFilter filter = choices->filter;
    int r = 0;

    find_carriers(choices, &channel->local, ret);
    if (ret->legs.count == 0 || ret->legs.items[0]->rdma.count == 0) {
        VEC_FREE(&ret->legs);
        r = find_only_device(choices, channel, ret);
    }
    if (r < 0 || ret->legs.count == 0)
        return r ?: -ENODEV;

    Port *port = ret->legs.items[0];
    const RdmaPort *rdma = &port->rdma.items[0];
    PortQos qos = port_read_qos(port);
    if (qos.tos_denied && choices->tos == TOS_NONE)
        return channel_fail(channel, -EACCES,
                            "reading the ToS of %s takes root or a running roced; or give --tos", port->name);
    if (qos.path.marking.forced_tos >= 0 && choices->tos != TOS_NONE && choices->tos != qos.tos)
        return channel_fail(channel, -EINVAL,
                            "%s forces ToS %d on all RDMA traffic, so --tos would do nothing", port->name,
                            qos.tos);

    if (peer)
        r = fit_to_peer(peer, port, channel, &filter);
    filter.roce_version = filter.roce_version ?: qos.roce_version;
    AUTO_STRV named = port_named_uppers(port, choices->names);
    if (r >= 0 && !port->infiniband)
        r = choose_gid(filter, rdma, &named, channel, &ret->end);
    if (r < 0)
        return r;

    STRING_COPY(ret->end.device, rdma->device);
    ret->end.port = rdma->number;
    ret->end.service_level = (unsigned)MAX(path_advised_service_level(&qos.path), 0);
    describe(ret, qos.path.flow_control.pfc, choices->tos != TOS_NONE ? choices->tos : qos.tos);
    return 0;
}

int local_end_for_tcp(const EndChoices *choices, Channel *channel, LocalEnd *ret)
{
    find_carriers(choices, &channel->local, ret);
    if (ret->legs.count == 0 && choices->names->count > 0)
        return channel_fail(channel, -ENETUNREACH,
                            "the connection does not run over %s; for TCP, call the peer by the address of "
                            "the port to test",
                            choices->ports[0]->name);
    describe(ret, ret->legs.count > 0 ? port_read_pfc(ret->legs.items[0]) : 0, choices->tos);
    return 0;
}

/* Of the priorities in mask. */
static PriorityUsed priority_used_among(const TestEnd *end, CounterKind kind, uint8_t mask, double payload)
{
    PriorityUsed used = {0};
    double most = 0;
    double sum = 0;

    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        double bytes = priority_in(mask, priority) ? (double)end->moved.at[priority][kind].value : 0;
        sum += bytes;
        if (bytes > most) {
            most = bytes;
            used.priority = priority;
        }
    }
    used.known = payload > 0 && sum >= payload * CARRIED_SHARE;
    return used;
}

PriorityUsed test_end_priority_used(const TestEnd *end, bool sent, double payload)
{
    /* Only the data's direction counts: acknowledgements outweigh small messages, and have their own ToS. */
    CounterKind kind = sent ? COUNTER_TX_BYTES : COUNTER_RX_BYTES;
    /* The lossless priorities are asked first, because TCP beside the test may outweigh it. */
    PriorityUsed used = priority_used_among(end, kind, end->pfc, payload);

    used.lossless = used.known;
    if (used.known)
        return used;
    used = priority_used_among(end, kind, (uint8_t)~end->pfc, payload);
    used.known = priority_used_among(end, kind, UINT8_MAX, payload).known;
    return used;
}
