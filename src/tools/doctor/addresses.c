/* The interface that carries each Ethernet port's RoCE traffic: its GID, its MTU, and its subnet. */
#include "roced/kernel/pci.h"
#include "roced/tools/doctor/doctor.h"

#define RDMA_MTU_MAX 4096U

enum {
    ARP_IGNORE_OTHERS = 1,
    ARP_IGNORE_OTHER_SUBNETS = 2,
    ARP_ANNOUNCE_BEST = 2,
    RP_FILTER_STRICT = 1,
};

static bool has_vfs(const Doctor *doctor, const Port *port)
{
    return path_exists(AT_FDCWD, PCI_DEVICE_PATH "/virtfn0", doctor->root, port->pci);
}

static void check_gid(Doctor *doctor, const Port *port, const Origin *origin)
{
    AUTO_FREE char *gid = gid_describe(&origin->gid);

    if (origin->state == ORIGIN_READY)
        doctor_report(doctor, "gid", port->name, CHECK_PASS, "index %s", gid);
    else if (origin->state == ORIGIN_LINK_LOCAL)
        check_fix(doctor_report(doctor, "gid", port->name, CHECK_WARN,
                                "index %s reaches nothing beyond a router", gid),
                  "nothing, if all peers are on one segment; else find out why DHCP gave no lease");
    else if (origin->state == ORIGIN_DOWN)
        doctor_report(doctor, "gid", port->name, CHECK_SKIP, "the RDMA port is not active");
    else if (origin->state == ORIGIN_STANDBY)
        doctor_report(doctor, "gid", port->name, CHECK_SKIP,
                      "a standby leg gets its bond's GIDs when it takes over");
    else if (origin->lent || has_vfs(doctor, port))
        doctor_report(doctor, "gid", port->name, CHECK_SKIP, "it has no address of its own, and serves %s",
                      origin->lent ? "other network namespaces" : "VFs");
    else
        check_fix(doctor_report(doctor, "gid", port->name, CHECK_FAIL, "there is no routable RoCE v2 GID"),
                  "give %s, or an interface on top of it, an IP address", origin->interface);
}

static void check_mtu(Doctor *doctor, const Port *port, const Origin *origin)
{
    const Stack *stack = &origin->stack;
    unsigned mtu = origin_rdma_mtu(origin);
    bool own = streq(stack->narrowest, port->link.name);

    Check *check = doctor_report(doctor, "mtu", port->name, mtu == RDMA_MTU_MAX ? CHECK_PASS : CHECK_WARN,
                                 "%s's MTU of %u gives an RDMA MTU of %u",
                                 own ? "the interface" : stack->narrowest, stack->mtu, mtu);
    if (check->result == CHECK_PASS)
        return;
    if (own && !port->link.bond_member && !port->borrowed)
        check_fix(check, "for 4096, set mtu: 4200 or more, once the switches and the peers take such frames");
    else
        check_fix(check,
                  "for 4096, give %s and the interfaces below it an MTU of 4200 or more, once the switches "
                  "and the peers take such frames",
                  origin->interface);
}

/* The larger of the two is in force. */
static uint64_t ipv4_setting(const Doctor *doctor, const char *interface, const char *name)
{
    uint64_t all = 0, own = 0;
    (void)attr_read_number(AT_FDCWD, &all, "%s/proc/sys/net/ipv4/conf/all/%s", doctor->root, name);
    (void)attr_read_number(AT_FDCWD, &own, "%s/proc/sys/net/ipv4/conf/%s/%s", doctor->root, interface, name);
    return MAX(all, own);
}

/* The interfaces that have an address in the GID's subnet. One in another VRF has routes of its own. */
static Strv find_subnet_fellows(const Origin *origin, const Addresses *addresses)
{
    Strv fellows = {0};
    CLEANUP(link_done) Link own = {0};
    if (link_get((int)if_nametoindex(origin->interface), &own) < 0)
        return fellows;

    VEC_FOREACH(address, addresses) {
        CLEANUP(link_done) Link link = {0};
        if (address->ifindex != own.ifindex && address->prefix_length < ADDRESS_BITS &&
            gid_in_subnet(&origin->gid, &address->address) && link_get(address->ifindex, &link) >= 0 &&
            link.up && link.master == own.master)
            strv_add_unique(&fellows, link.name);
    }
    return fellows;
}

/* Whether a packet from the GID's address to a neighbor leaves through its own interface. */
static bool is_routed_by_source(const Origin *origin, const Addresses *addresses)
{
    for (unsigned flip = 1; flip <= UINT8_MAX; flip++) {
        struct in6_addr neighbor = origin->gid.address;
        neighbor.s6_addr[sizeof(neighbor) - 1] ^= (uint8_t)flip;

        /* The first and the last address of a subnet are broadcast. */
        unsigned host_mask = (1U << MIN(ADDRESS_BITS - origin->gid.subnet_length, 8)) - 1;
        unsigned host = neighbor.s6_addr[sizeof(neighbor) - 1] & host_mask;
        bool taken = host == 0 || host == host_mask || !gid_in_subnet(&origin->gid, &neighbor);
        VEC_FOREACH(address, addresses)
            taken |= IN6_ARE_ADDR_EQUAL(&address->address, &neighbor);
        if (!taken)
            return route_lookup(&origin->gid.address, &neighbor) == (int)if_nametoindex(origin->interface);
    }
    return true;
}

static void add_fault(Text *faults, Text *sysctls, const Origin *origin, const char *fault, const char *name,
                      int value)
{
    AUTO_FREE char *interface = xstrdup(origin->interface);
    for (char *dot = interface; (dot = strchr(dot, '.'));)
        *dot = '/';

    text_separate(faults, "; ");
    text_addf(faults, "%s (%s)", fault, name);
    text_separate(sysctls, ", ");
    text_addf(sysctls, "net.ipv4.conf.%s.%s: %d", interface, name, value);
}

static void find_arp_faults(const Doctor *doctor, const Origin *origin, bool routed, Text *faults,
                            Text *sysctls)
{
    uint64_t ignore = ipv4_setting(doctor, origin->interface, "arp_ignore");
    bool filtered = routed && ipv4_setting(doctor, origin->interface, "arp_filter");

    if (ignore != ARP_IGNORE_OTHERS && ignore != ARP_IGNORE_OTHER_SUBNETS && !filtered)
        add_fault(faults, sysctls, origin, "it answers ARP for the others' addresses", "arp_ignore",
                  ARP_IGNORE_OTHERS);
    if (ipv4_setting(doctor, origin->interface, "arp_announce") != ARP_ANNOUNCE_BEST && !filtered)
        add_fault(faults, sysctls, origin, "it may ask with their addresses", "arp_announce",
                  ARP_ANNOUNCE_BEST);
    if (ipv4_setting(doctor, origin->interface, "rp_filter") == RP_FILTER_STRICT && !routed)
        add_fault(faults, sysctls, origin, "it drops what its peers send it", "rp_filter", 2);
}

static void check_subnet(Doctor *doctor, const Port *port, const Origin *origin, const Addresses *addresses)
{
    AUTO_STRV fellows = find_subnet_fellows(origin, addresses);
    if (fellows.count == 0)
        return;

    AUTO_FREE char *others = strv_join(&fellows, ", "), *subnet = gid_format_subnet(&origin->gid);
    AUTO_TEXT faults = {0}, sysctls = {0}, fix = {0};
    bool routed = is_routed_by_source(origin, addresses);
    if (gid_is_ipv4(&origin->gid))
        find_arp_faults(doctor, origin, routed, &faults, &sysctls);
    if (sysctls.length > 0)
        text_addf(&fix, "declare host.sysctl: {%s}", text_string(&sysctls));
    if (!routed) {
        AUTO_FREE char *address = gid_format_address(&origin->gid);
        text_separate(&faults, "; ");
        text_add(&faults, "its packets leave through another interface");
        text_separate(&fix, "; ");
        text_addf(&fix,
                  "route by source, as in: ip%s rule add from %s table N; ip route add %s dev %s table N",
                  gid_is_ipv4(&origin->gid) ? "" : " -6", address, subnet, origin->interface);
    }

    if (faults.length == 0)
        doctor_report(doctor, "subnet", port->name, CHECK_PASS,
                      "%s shares %s with %s, and keeps its traffic apart", origin->interface, subnet, others);
    else
        check_fix(doctor_report(doctor, "subnet", port->name, CHECK_WARN, "%s shares %s with %s: %s",
                                origin->interface, subnet, others, text_string(&faults)),
                  "%s", text_string(&fix));
}

void doctor_check_addresses(Doctor *doctor)
{
    AUTO_ADDRESSES addresses = {0};
    (void)address_dump(&addresses);

    VEC_FOREACH(entry, &doctor->ports) {
        const Port *port = *entry;
        if (port->infiniband || port->link.ifindex == 0)
            continue;

        Origin origin;
        int r = doctor_origin(doctor, port, &origin);
        if (port->rdma.count == 0)
            origin.state = ORIGIN_DOWN;
        if (r < 0 && origin.state != ORIGIN_DOWN)
            doctor_unreadable(doctor, "gid", port->name, "the GID table", r);
        else
            check_gid(doctor, port, &origin);
        check_mtu(doctor, port, &origin);
        if (origin.state >= ORIGIN_LINK_LOCAL)
            check_subnet(doctor, port, &origin, &addresses);
    }
}
