/* Ports seen from a pod, which has only a macvlan or a VLAN on them. */
#include "roced/base/file.h"
#include "roced/device/gid.h"
#include "roced/device/inventory.h"

static bool is_served(const Inventory *inventory, const RdmaPort *rdma)
{
    VEC_FOREACH(port, &inventory->ports)
        VEC_FOREACH(own, &(*port)->rdma)
            if ((*port)->link.ifindex > 0 && streq(own->device, rdma->device) && own->number == rdma->number)
                return true;
    return false;
}

/* Its GIDs are all that ties such an interface to the device. */
static int find_interface(const RdmaPort *rdma, Link *ret)
{
    AUTO_GID_TABLE table = {0};
    uint64_t ifindex = 0;

    int r = gid_table_read(RDMA_CLASS_DIR, rdma, &table);
    if (r >= 0)
        r = gid_table_place(&table, NULL);
    const Gid *gid = r < 0 ? NULL : gid_choose(&table, &(GidFilter){0});
    /* One without a subnet is known only by its interface's name, which a pod may share with the host. */
    if (!gid || gid->subnet_length == 0)
        return -ENODEV;
    r = attr_read_number(AT_FDCWD, &ifindex, "/sys/class/net/%s/ifindex", gid->netdev);
    return r < 0 ? r : link_get((int)ifindex, ret);
}

void inventory_add_borrowed(Inventory *inventory)
{
    VEC_FOREACH(rdma, &inventory->rdma) {
        CLEANUP(link_done) Link link = {0};
        if (!rdma->pci[0] || rdma->infiniband || is_served(inventory, rdma) ||
            find_interface(rdma, &link) < 0)
            continue;

        Port *port = inventory_remember(inventory, rdma->pci, rdma->number);
        if (port->link.ifindex > 0 || link.kind == LINK_DEVICE || port_read_function(port) < 0)
            continue;
        link_done(&port->link);
        port->link = TAKE(link);
        port->borrowed = true;
        port->presence = PORT_PRESENT;
        STRING_COPY(port->name, port->link.name);
        inventory_connect(inventory, port);
    }
}
