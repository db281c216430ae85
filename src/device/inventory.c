#include "roced/device/inventory.h"

#include <fnmatch.h>

#include "roced/base/file.h"
#include "roced/device/rdma.h"
#include "roced/kernel/netlink.h"

void inventory_done(Inventory *inventory)
{
    VEC_FOREACH(port, &inventory->ports)
        port_free(*port);
    VEC_FREE(&inventory->ports);
    links_done(&inventory->uppers);
    VEC_FREE(&inventory->rdma);
    VEC_FREE(&inventory->newcomers);
}

Port *inventory_find_ifindex(const Inventory *inventory, int ifindex)
{
    VEC_FOREACH(port, &inventory->ports)
        if (ifindex > 0 && (*port)->link.ifindex == ifindex)
            return *port;
    return NULL;
}

Port *inventory_find_id(const Inventory *inventory, const char *id)
{
    VEC_FOREACH(port, &inventory->ports)
        if (streq((*port)->id, id))
            return *port;
    return NULL;
}

Port *inventory_remember(Inventory *inventory, const char *pci, unsigned number)
{
    VEC_FOREACH(port, &inventory->ports)
        if ((*port)->number == number && streq((*port)->pci, pci))
            return *port;
    return *VEC_PUSH(&inventory->ports, port_new(pci, number));
}

static void connect_all(Inventory *inventory)
{
    VEC_FOREACH(port, &inventory->ports)
        inventory_connect(inventory, *port);
}

/* After a change of one port, which does nothing to a PF that is gone. In a driver restart most are. */
static void connect_around(Inventory *inventory, const Port *changed)
{
    VEC_FOREACH(port, &inventory->ports)
        if (*port == changed || (*port)->vf || (*port)->presence != PORT_GONE)
            inventory_connect(inventory, *port);
}

static bool is_representor(const Link *link)
{
    /* pf0vf1, pf0sf8, c1pf0vf1, and pf0 for a host seen from a DPU. The uplink is p0. */
    return fnmatch("pf[0-9]*", link->port_name, 0) == 0 ||
           fnmatch("c[0-9]*pf[0-9]*", link->port_name, 0) == 0;
}

static void drop_newcomer(Inventory *inventory, int ifindex)
{
    for (size_t i = inventory->newcomers.count; i-- > 0;)
        if (inventory->newcomers.items[i].ifindex == ifindex)
            VEC_REMOVE(&inventory->newcomers, i);
}

static bool has_settled(Inventory *inventory, const Link *link)
{
    Newcomer newcomer = {link->ifindex, now_monotonic()};
    VEC_FOREACH(known, &inventory->newcomers)
        if (known->ifindex == link->ifindex)
            newcomer = *known;
    drop_newcomer(inventory, link->ifindex);

    if (!inventory->is_settled || inventory->is_settled(link, newcomer.since, inventory->userdata))
        return true;
    VEC_PUSH(&inventory->newcomers, newcomer);
    return false;
}

static Port *admit(Inventory *inventory, const Link *link)
{
    if (is_representor(link))
        return NULL;

    AUTO_FREE char *directory = xasprintf("/sys/class/net/%s", link->name), *pci = NULL;
    AUTO_CLOSE int fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    uint64_t ifindex = 0, index_on_function = 0;
    if (fd < 0 || link_read_name(fd, &pci, "device") < 0 || !is_pci_address(pci))
        return NULL;
    /* The name may belong to another interface by now. Its event is then still to come. */
    if (attr_read_number(fd, &ifindex, "ifindex") < 0 || (int)ifindex != link->ifindex ||
        !has_settled(inventory, link))
        return NULL;
    (void)attr_read_number(fd, &index_on_function, "dev_port");

    Port *port = inventory_remember(inventory, pci, (unsigned)index_on_function + 1);
    if (port->link.ifindex > 0) {
        /* Either its removal was missed, or this is a second interface on the same port. */
        CLEANUP(link_done) Link old = {0};
        if (link_get(port->link.ifindex, &old) >= 0)
            return NULL;
    }
    return port_read_function(port) < 0 ? NULL : port;
}

static bool links_alike(const Link *a, const Link *b)
{
    return a->ifindex == b->ifindex && streq(a->name, b->name) && strv_equal(&a->altnames, &b->altnames) &&
           a->master == b->master && a->lower == b->lower && a->mtu == b->mtu && a->up == b->up &&
           a->standby == b->standby && a->carrier == b->carrier && a->carrier_losses == b->carrier_losses;
}

/* Takes over link. */
static void attach(Port *port, Link *link)
{
    port->changed |= !links_alike(&port->link, link);
    if (!link->up || port->up_since == 0)
        port->up_since = link->up ? now_monotonic() : 0;
    link_done(&port->link);
    port->link = TAKE(*link);
    port->infiniband = port->link.infiniband;
    STRING_COPY(port->name, port->link.name);
}

/* The names and the address stay, so that rules keep matching a port that is missing. */
static void detach(Port *port)
{
    port->link.ifindex = port->link.master = 0;
    port->link.up = port->link.carrier = port->link.bond_member = false;
    port->up_since = 0;
    port->changed = true;
}

/* Takes over link, which is NULL for one that is gone. Returns whether anything differs. */
static bool update_upper(Inventory *inventory, int ifindex, Link *link)
{
    bool differs = link != NULL;
    for (size_t i = 0; i < inventory->uppers.count; i++) {
        Link *old = &inventory->uppers.items[i];
        if (old->ifindex != ifindex)
            continue;
        differs = !link || !links_alike(old, link);
        link_done(old);
        VEC_REMOVE(&inventory->uppers, i);
        break;
    }
    if (link)
        VEC_PUSH(&inventory->uppers, TAKE(*link));
    return differs;
}

int inventory_update_link(Inventory *inventory, int ifindex)
{
    CLEANUP(link_done) Link link = {0};
    int r = link_get(ifindex, &link);
    if (r < 0 && r != -ENODEV)
        return r;

    if (r < 0)
        drop_newcomer(inventory, ifindex);

    Port *port = inventory_find_ifindex(inventory, ifindex);
    if (!port && r >= 0 && link.kind == LINK_DEVICE)
        port = admit(inventory, &link);
    if (!port) {
        bool is_upper = r >= 0 && link.kind != LINK_DEVICE && link.kind != LINK_OTHER;
        if (update_upper(inventory, ifindex, is_upper ? &link : NULL))
            connect_all(inventory);
        return 0;
    }

    /* Bond legs share an RDMA device, and VFs point to their PF. */
    bool affects_others =
        link.master != port->link.master || (!port->vf && link.ifindex != port->link.ifindex);
    if (r < 0)
        detach(port);
    else
        attach(port, &link);
    if (affects_others)
        connect_around(inventory, port);
    else
        inventory_connect(inventory, port);
    return 0;
}

static void drop_rdma(Inventory *inventory, const char *device)
{
    size_t kept = 0;
    VEC_FOREACH(rdma, &inventory->rdma)
        if (!streq(rdma->device, device))
            inventory->rdma.items[kept++] = *rdma;
    inventory->rdma.count = kept;
}

/* Some ports show only through their RDMA device. */
static void admit_rdma(Inventory *inventory, const RdmaPort *rdma)
{
    if (!rdma->pci[0] ||
        (!rdma->infiniband && !path_exists(AT_FDCWD, "/sys/bus/pci/devices/%s/physfn", rdma->pci)))
        return;

    Port *port = inventory_remember(inventory, rdma->pci, rdma->number);
    if (port->link.ifindex > 0 || port_read_function(port) < 0)
        return;
    port->infiniband = rdma->infiniband;
    if (port->link.name[0])
        return;
    if (rdma->number > 1)
        (void)snprintf(port->name, sizeof(port->name), "%s:%u", rdma->device, rdma->number);
    else
        STRING_COPY(port->name, rdma->device);
}

static void reread_rdma(Inventory *inventory, const char *device, bool named)
{
    drop_rdma(inventory, device);
    size_t first = inventory->rdma.count;
    rdma_read_ports(device, &inventory->rdma);
    for (size_t i = first; i < inventory->rdma.count; i++) {
        inventory->rdma.items[i].named = named;
        admit_rdma(inventory, &inventory->rdma.items[i]);
    }
}

/* For a device that was found without an event from udev. Ask before reading it. */
static bool names_are_final(const Inventory *inventory)
{
    return !inventory->udev_is_idle || inventory->udev_is_idle(inventory->userdata);
}

static void update_rdma(Inventory *inventory, const char *device, bool named)
{
    AUTO_STRV functions = {0};
    bool soft = false, spans = false;
    for (int pass = 0; pass < 2; pass++) {
        VEC_FOREACH(rdma, &inventory->rdma)
            if (streq(rdma->device, device)) {
                strv_add_unique(&functions, rdma->pci);
                soft |= !rdma->pci[0];
                spans |= rdma->number > 1;
            }
        if (pass == 0)
            reread_rdma(inventory, device, named);
    }

    VEC_FOREACH(port, &inventory->ports)
        if (soft || spans || (*port)->link.bond_member || (*port)->rdma_away ||
            strv_contains(&functions, (*port)->pci))
            inventory_connect(inventory, *port);
}

void inventory_update_rdma(Inventory *inventory, const char *device, bool left)
{
    /* One that has been to another network namespace and back looks as it did, and has lost its defaults. */
    VEC_FOREACH(port, &inventory->ports)
        VEC_FOREACH(rdma, &(*port)->rdma)
            (*port)->changed |= streq(rdma->device, device);
    update_rdma(inventory, device, !left || names_are_final(inventory));
}

/* Asking for a link has mlx5 fetch its statistics, in four firmware commands. The kernel announces changes at
 * once, but for those of the carrier and of a bond's choice of legs. */
static bool link_is_current(const Inventory *inventory, const Link *link)
{
    uint64_t carrier = 0;
    if (!inventory->link_events || link->bond_member)
        return false;
    if (link->up && attr_read_number(AT_FDCWD, &carrier, "/sys/class/net/%s/carrier", link->name) < 0)
        return false;
    return carrier == link->carrier && netlink_listener_is_idle(inventory->link_events);
}

int inventory_follow_link(Inventory *inventory, Link *announced)
{
    Port *port = inventory_find_ifindex(inventory, announced->ifindex);
    Link but_for_carrier = *announced;
    if (port) {
        but_for_carrier.carrier = port->link.carrier;
        but_for_carrier.carrier_losses = port->link.carrier_losses;
    }
    if (!port || !links_alike(&port->link, &but_for_carrier) ||
        announced->carrier_losses < port->link.carrier_losses || !link_is_current(inventory, announced))
        return inventory_update_link(inventory, announced->ifindex);

    attach(port, announced);
    inventory_connect(inventory, port);
    return 0;
}

int inventory_refresh_port(Inventory *inventory, Port *port)
{
    int r = 0;
    if (port->link.ifindex > 0 && link_is_current(inventory, &port->link))
        inventory_connect(inventory, port);
    else if (port->link.ifindex > 0)
        r = inventory_update_link(inventory, port->link.ifindex);

    AUTO_STRV suspects = {0};
    if (port->rdma.count == 0)
        (void)dir_list(AT_FDCWD, &suspects, "/sys/bus/pci/devices/%s/infiniband", port->pci);
    VEC_FOREACH(rdma, &port->rdma)
        if (rdma->generation != rdma_generation(rdma->device))
            strv_add(&suspects, rdma->device);
    VEC_FOREACH(device, &suspects)
        update_rdma(inventory, *device, names_are_final(inventory));
    return r;
}

static bool rdma_is_current(const Inventory *inventory, const char *device)
{
    for (size_t i = 0; i < inventory->rdma.count; i++) {
        const RdmaPort *rdma = &inventory->rdma.items[i];
        if (streq(rdma->device, device))
            return rdma->named && (rdma->pci[0] || rdma->ifindex > 0) &&
                   rdma->generation == rdma_generation(device);
    }
    return false;
}

void inventory_scan_rdma(Inventory *inventory)
{
    AUTO_STRV devices = {0};
    (void)dir_list(AT_FDCWD, &devices, RDMA_CLASS_DIR);

    for (size_t i = inventory->rdma.count; i-- > 0;)
        if (!strv_contains(&devices, inventory->rdma.items[i].device))
            VEC_REMOVE(&inventory->rdma, i);
    VEC_FOREACH(device, &devices)
        if (!rdma_is_current(inventory, *device))
            reread_rdma(inventory, *device, names_are_final(inventory));
    connect_all(inventory);
}

static bool dump_has(const Links *links, int ifindex)
{
    VEC_FOREACH(link, links)
        if (link->ifindex == ifindex)
            return true;
    return false;
}

int inventory_scan(Inventory *inventory)
{
    CLEANUP(links_done) Links links = {0};
    int r = link_dump(&links);
    if (r < 0)
        return r;

    /* A dump can skip an interface while others come and go, so ask again before calling it gone. */
    VEC_FOREACH(port, &inventory->ports) {
        CLEANUP(link_done) Link link = {0};
        int ifindex = (*port)->link.ifindex;
        if (ifindex > 0 && !dump_has(&links, ifindex) && link_get(ifindex, &link) == -ENODEV)
            detach(*port);
    }

    for (size_t i = inventory->newcomers.count; i-- > 0;)
        if (!dump_has(&links, inventory->newcomers.items[i].ifindex))
            VEC_REMOVE(&inventory->newcomers, i);

    inventory->locked_down = kernel_is_locked_down();
    links_done(&inventory->uppers);
    VEC_FOREACH(link, &links) {
        if (link->kind != LINK_DEVICE) {
            VEC_PUSH(&inventory->uppers, TAKE(*link));
            continue;
        }
        Port *port = inventory_find_ifindex(inventory, link->ifindex);
        if (!port)
            port = admit(inventory, link);
        if (port)
            attach(port, link);
    }

    inventory_scan_rdma(inventory);
    return 0;
}

void inventory_forget(Inventory *inventory)
{
    for (size_t i = inventory->ports.count; i-- > 0;) {
        Port *port = inventory->ports.items[i];
        port->parent = NULL;
        port->changed = true;
        if (port->presence == PORT_GONE) {
            port_free(port);
            VEC_REMOVE(&inventory->ports, i);
        } else if (port->link.up) {
            strv_done(&port->upper_names);
            strv_done(&port->awaited_uppers);
        }
    }
    connect_all(inventory);
}
