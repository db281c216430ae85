/* What lies on top of a port, and which RDMA devices serve it. */
#include "roced/device/inventory.h"
#include "roced/device/rdma.h"

/* A VLAN on a VLAN on a bond. */
#define STACK_DEPTH 4
/* An unloading driver's port leaves its bond just before it vanishes. One that outlasts this was taken out.
 */
#define RELEASE_GRACE (3 * USEC_PER_SEC)

const Link *inventory_find_upper(const Inventory *inventory, int ifindex)
{
    VEC_FOREACH(upper, &inventory->uppers)
        if (upper->ifindex == ifindex)
            return upper;
    return NULL;
}

bool inventory_port_carries(const Inventory *inventory, const Port *port, int ifindex)
{
    for (int depth = 0; depth < STACK_DEPTH && ifindex > 0; depth++) {
        if (ifindex == port->link.ifindex || (port->link.bond_member && ifindex == port->link.master))
            return true;
        const Link *upper = inventory_find_upper(inventory, ifindex);
        ifindex = upper && upper->kind == LINK_VLAN ? upper->lower : 0;
    }
    return false;
}

static bool is_own(const Port *port, const RdmaPort *rdma)
{
    return rdma->number == port->number && streq(rdma->pci, port->pci);
}

/* Bonding in hardware leaves one device, on one leg's PCI function, whose GIDs name the bond. */
static bool is_shared_by_bond(const Inventory *inventory, const Port *port, const RdmaPort *rdma)
{
    if (!port->link.bond_member)
        return false;
    VEC_FOREACH(other, &inventory->ports)
        if ((*other)->link.master == port->link.master && is_own(*other, rdma))
            return streq((*other)->driver, port->driver) &&
                   (strstr(rdma->device, "bond") || rdma_read_ifindex(rdma) == port->link.master);
    return false;
}

static RdmaPorts find_rdma(const Inventory *inventory, const Port *port)
{
    RdmaPorts found = {0};
    VEC_FOREACH(rdma, &inventory->rdma)
        if (is_own(port, rdma))
            VEC_PUSH(&found, *rdma);
    VEC_FOREACH(rdma, &inventory->rdma)
        if (found.count == 0 && rdma->pci[0] && is_shared_by_bond(inventory, port, rdma))
            VEC_PUSH(&found, *rdma);
    VEC_FOREACH(rdma, &inventory->rdma)
        if (!rdma->pci[0] && inventory_port_carries(inventory, port, rdma->ifindex))
            VEC_PUSH(&found, *rdma);

    return found;
}

static void connect_rdma(const Inventory *inventory, Port *port)
{
    RdmaPorts found = find_rdma(inventory, port);
    port->changed |= !rdma_ports_equal(&found, &port->rdma);
    VEC_FREE(&port->rdma);
    port->rdma = found;

    if (found.count > 0)
        strv_done(&port->rdma_names);
    VEC_FOREACH(rdma, &found)
        strv_add_unique(&port->rdma_names, rdma->device);
}

static void connect_uppers(const Inventory *inventory, Port *port)
{
    AUTO_STRV names = {0};
    VEC_FOREACH(upper, &inventory->uppers)
        if (inventory_port_carries(inventory, port, upper->ifindex))
            strv_add(&names, upper->name);

    if (names.count > 0) {
        port->upper_ifindex = port->link.ifindex;
        port->upper_lost_at = 0;
    } else if (port->upper_names.count > 0) {
        if (port->link.ifindex != port->upper_ifindex)
            return;
        if (port->upper_lost_at == 0)
            port->upper_lost_at = now_monotonic();
        if (now_monotonic() - port->upper_lost_at < RELEASE_GRACE)
            return;
    }

    port->changed |= !strv_equal(&names, &port->upper_names);
    strv_done(&port->upper_names);
    port->upper_names = TAKE(names);
}

static void connect_parent(const Inventory *inventory, Port *port)
{
    Port *parent = NULL;
    if (port->vf)
        VEC_FOREACH(other, &inventory->ports)
            if (streq((*other)->pci, port->parent_pci) && (!parent || (*other)->number == port->number)) {
                parent = *other;
                if (parent->number == port->number)
                    break;
            }
    port->changed |= parent != port->parent;
    port->parent = parent;
}

void inventory_connect(Inventory *inventory, Port *port)
{
    connect_uppers(inventory, port);
    connect_rdma(inventory, port);
    connect_parent(inventory, port);
}
