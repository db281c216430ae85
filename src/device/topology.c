/* What lies on top of a port, and which RDMA devices serve it. */
#include "roced/base/file.h"
#include "roced/device/inventory.h"
#include "roced/device/quirks.h"
#include "roced/device/rdma.h"

/* A macvlan on a bridge on a VLAN on a VLAN on a bond. */
#define STACK_DEPTH 6
/* An unloading driver's port leaves its bond just before it vanishes. One that outlasts this was taken out.
 */
#define RELEASE_GRACE (3 * USEC_PER_SEC)
/* Whatever brought a port up has had this long to put its bond and VLANs on it. */
#define UPPER_PATIENCE (60 * USEC_PER_SEC)

const Link *inventory_find_upper(const Inventory *inventory, int ifindex)
{
    VEC_FOREACH(upper, &inventory->uppers)
        if (upper->ifindex == ifindex)
            return upper;
    return NULL;
}

static bool carries(const Inventory *inventory, const Port *port, int ifindex, int depth)
{
    if (ifindex <= 0 || depth == STACK_DEPTH)
        return false;
    if (ifindex == port->link.ifindex || (port->link.bond_member && ifindex == port->link.master))
        return true;

    const Link *upper = inventory_find_upper(inventory, ifindex);
    if (!upper || upper->kind != LINK_BRIDGE)
        return upper && carries(inventory, port, upper->lower, depth + 1);
    VEC_FOREACH(member, &inventory->uppers)
        if (member->master == ifindex && carries(inventory, port, member->ifindex, depth + 1))
            return true;
    return ifindex == port->link.master;
}

bool inventory_port_carries(const Inventory *inventory, const Port *port, int ifindex)
{
    return carries(inventory, port, ifindex, 0);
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
    VEC_FOREACH(entry, &inventory->ports) {
        const Port *other = *entry;
        if (other->link.master != port->link.master || !is_own(other, rdma) ||
            !streq(other->driver, port->driver))
            continue;
        if (strstr(rdma->device, "bond"))
            return true;
        /* udev may have renamed it, and a bond without a link has no GID. Only one card's ports can share,
         * and only the first one's device. */
        int ifindex = rdma_read_ifindex(rdma);
        return ifindex == port->link.master ||
               (ifindex == 0 && quirks_for(port)->hardware_lag &&
                strncmp(other->pci, port->pci, strcspn(port->pci, ".")) == 0 &&
                strcmp(other->pci, port->pci) < 0);
    }
    return false;
}

/* In multi-port mode the first function's device has a port for each function. Without an interface there is
 * no GID to tell which, and then the ports are in the functions' order. */
static bool is_lent_to(const Port *port, const RdmaPort *rdma)
{
    size_t function = strcspn(port->pci, ".");
    if (!quirks_for(port)->multi_port || rdma->number == 1 || rdma->raw_only || rdma->infiniband ||
        streq(rdma->pci, port->pci))
        return false;

    int ifindex = rdma_read_ifindex(rdma);
    if (ifindex > 0)
        return ifindex == port->link.ifindex;
    return !port->vf && strncmp(rdma->pci, port->pci, function) == 0 &&
           strtoul(port->pci + function + 1, NULL, 10) + 1 == rdma->number;
}

static RdmaPorts find_rdma(const Inventory *inventory, const Port *port)
{
    RdmaPorts found = {0};
    VEC_FOREACH(rdma, &inventory->rdma)
        if (is_own(port, rdma))
            VEC_PUSH(&found, *rdma);
    VEC_FOREACH(rdma, &inventory->rdma)
        if (found.count == 0 && rdma->pci[0] &&
            (is_shared_by_bond(inventory, port, rdma) || is_lent_to(port, rdma)))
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

    /* A bond that is still to be made will bring its RDMA device back too. */
    AUTO_STRV names = port->awaited_uppers.count > 0 ? strv_copy(&port->rdma_names) : (Strv){0};
    VEC_FOREACH(rdma, &found) {
        if (!rdma->named)
            return;
        strv_add_unique(&names, rdma->device);
    }
    if (found.count == 0)
        return;

    port->changed |= !strv_equal(&names, &port->rdma_names);
    strv_done(&port->rdma_names);
    port->rdma_names = TAKE(names);
}

/* Whether what is remembered of earlier interfaces has been seen to be wrong. */
static bool outgrew_awaited_uppers(const Inventory *inventory, const Port *port)
{
    const Link *bond = port->link.bond_member ? inventory_find_upper(inventory, port->link.master) : NULL;
    return (bond && !strv_contains(&port->upper_names, bond->name)) ||
           (port->up_since > 0 && now_monotonic() >= port->up_since + UPPER_PATIENCE);
}

static void update_awaited_uppers(const Inventory *inventory, Port *port, const Strv *present)
{
    if (port->link.ifindex != port->upper_ifindex || port->link.ifindex == 0) {
        strv_done(&port->awaited_uppers);
        port->awaited_uppers = strv_copy(&port->upper_names);
        port->upper_ifindex = port->link.ifindex;
    }

    AUTO_STRV awaited = TAKE(port->awaited_uppers);
    if (awaited.count > 0 && outgrew_awaited_uppers(inventory, port)) {
        strv_done(&port->upper_names);
        port->changed = true;
        return;
    }
    VEC_FOREACH(name, &awaited)
        if (!strv_contains(present, *name))
            strv_add(&port->awaited_uppers, *name);
    port->changed |= port->awaited_uppers.count != awaited.count;
}

static bool has_only_lost_names(const Strv *old, const Strv *new)
{
    VEC_FOREACH(name, new)
        if (!strv_contains(old, *name))
            return false;
    return new->count < old->count;
}

static void connect_uppers(const Inventory *inventory, Port *port)
{
    AUTO_STRV names = {0};
    VEC_FOREACH(upper, &inventory->uppers)
        if (inventory_port_carries(inventory, port, upper->ifindex))
            strv_add(&names, upper->name);

    update_awaited_uppers(inventory, port, &names);
    VEC_FOREACH(name, &port->awaited_uppers)
        strv_add(&names, *name);
    strv_sort(&names);

    if (has_only_lost_names(&port->upper_names, &names)) {
        if (port->upper_lost_at == 0)
            port->upper_lost_at = now_monotonic();
        if (now_monotonic() - port->upper_lost_at < RELEASE_GRACE)
            return;
    }

    port->upper_lost_at = 0;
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

/* sysfs lists only the interfaces of this network namespace. */
static bool has_interface(const char *pci)
{
    AUTO_STRV names = {0};
    return dir_list(AT_FDCWD, &names, "/sys/bus/pci/devices/%s/net", pci) >= 0 && names.count > 0;
}

static void find_pending_names(const Inventory *inventory, Port *port)
{
    bool watched = inventory->is_settled;
    /* Any other port is not here at all until it has its interface. */
    bool own =
        watched && (port->vf || port->infiniband) && port->link.ifindex == 0 && has_interface(port->pci);
    bool parent = watched && port->vf && (!port->parent || port->parent->link.ifindex == 0) &&
                  has_interface(port->parent_pci);

    port->changed |= own != port->name_pending || parent != port->parent_pending;
    port->name_pending = own;
    port->parent_pending = parent;
}

/* Names are the same in all namespaces, so one that is in sight has gone to another device. */
static void find_lent_rdma(Port *port)
{
    bool away = port->rdma.count == 0 && port->rdma_names.count > 0 &&
                rdma_generation(port->rdma_names.items[0]) == 0 && pci_class_is_away(port->pci, "infiniband");
    port->changed |= away != port->rdma_away;
    port->rdma_away = away;
}

/* A reset or a bond takes the offer back for a while, so a port that has had a device is not believed. */
static void find_withheld_rdma(Port *port)
{
    bool withheld = port->link.ifindex > 0 && !port->link.bond_member && port->rdma.count == 0 &&
                    port->rdma_names.count == 0 && port_is_withheld_from_rdma(port);
    port->changed |= withheld != port->rdma_withheld;
    port->rdma_withheld = withheld;
}

/* A port without an interface is an InfiniBand port without IPoIB, in a container, or gone. */
static void judge_presence(Port *port)
{
    Presence presence = PORT_GONE;
    if (port->link.ifindex > 0 || (port->rdma.count > 0 && port->rdma.items[0].infiniband))
        presence = PORT_PRESENT;
    else if (port->vf ? path_exists(AT_FDCWD, "/sys/bus/pci/devices/%s/net", port->pci)
                      : pci_class_is_away(port->pci, "net"))
        presence = PORT_AWAY;

    port->changed |= presence != port->presence;
    port->presence = presence;
}

static void count_subfunctions(const Inventory *inventory, Port *port)
{
    unsigned count = 0;
    if (!port->vf)
        VEC_FOREACH(rdma, &inventory->rdma)
            count += streq(rdma->subfunction_of, port->pci);
    port->changed |= (count > 0) != (port->subfunctions > 0);
    port->subfunctions = count;
}

void inventory_connect(Inventory *inventory, Port *port)
{
    connect_uppers(inventory, port);
    connect_rdma(inventory, port);
    connect_parent(inventory, port);
    find_pending_names(inventory, port);
    find_lent_rdma(port);
    find_withheld_rdma(port);
    count_subfunctions(inventory, port);
    judge_presence(port);
    port->locked_down = inventory->locked_down;
}

void inventory_recall_names(Inventory *inventory, Port *port, const Strv *upper_names, usec_t up_since,
                            const Strv *rdma_names)
{
    /* A port that has been up for who knows how long shows all that it is going to have. */
    bool configured = port->link.up && up_since == 0;
    if (port->link.up && up_since > 0)
        port->up_since = up_since;

    VEC_FOREACH(name, upper_names)
        if (!configured && !strv_contains(&port->upper_names, *name)) {
            strv_add(&port->upper_names, *name);
            strv_add(&port->awaited_uppers, *name);
        }
    if (port->rdma_names.count == 0 || port->awaited_uppers.count > 0)
        VEC_FOREACH(name, rdma_names)
            strv_add_unique(&port->rdma_names, *name);

    port->upper_ifindex = port->link.ifindex;
    port->changed = true;
    inventory_connect(inventory, port);
}
