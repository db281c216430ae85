#include "roced/device/rdma.h"

#include <sys/stat.h>

#include "roced/base/file.h"

/* The default GIDs take the first slots, but a bond failover can leave those empty. */
#define GID_SLOTS_SEARCHED 16

uint64_t rdma_generation(const char *device)
{
    AUTO_FREE char *path = xasprintf(RDMA_CLASS_DIR "/%s", device);
    struct stat status;
    return stat(path, &status) < 0 ? 0 : status.st_ino;
}

int rdma_read_ifindex(const RdmaPort *port)
{
    if (port->infiniband)
        return 0;

    AUTO_FREE char *name = NULL;
    for (unsigned slot = 0; slot < GID_SLOTS_SEARCHED && !name; slot++)
        (void)attr_read(AT_FDCWD, &name, RDMA_CLASS_DIR "/%s/ports/%u/gid_attrs/ndevs/%u", port->device,
                        port->number, slot);
    /* A soft device has no GID while its interface is down, but names it here. */
    if (!name)
        (void)attr_read(AT_FDCWD, &name, RDMA_CLASS_DIR "/%s/parent", port->device);

    uint64_t ifindex = 0;
    if (name)
        (void)attr_read_number(AT_FDCWD, &ifindex, "/sys/class/net/%s/ifindex", name);
    return (int)ifindex;
}

/* A subfunction is an auxiliary device, one level below its PCI function. */
static void read_function_above(const char *device, char ret[PCI_ADDRESS_SIZE])
{
    AUTO_FREE char *link = xasprintf(RDMA_CLASS_DIR "/%s/device/..", device), *path = realpath(link, NULL);
    if (path && is_pci_address(basename(path)))
        (void)snprintf(ret, PCI_ADDRESS_SIZE, "%s", basename(path));
}

static bool has_empty_gid_table(const char *device, const char *port)
{
    return !path_exists(AT_FDCWD, RDMA_CLASS_DIR "/%s/ports/%s/gids/0", device, port) &&
           path_exists(AT_FDCWD, RDMA_CLASS_DIR "/%s/ports/%s/gids", device, port);
}

void rdma_read_ports(const char *device, RdmaPorts *ret)
{
    RdmaPort port = {.generation = rdma_generation(device)};
    STRING_COPY(port.device, device);

    AUTO_FREE char *parent = NULL;
    if (link_read_name(AT_FDCWD, &parent, RDMA_CLASS_DIR "/%s/device", device) >= 0 && is_pci_address(parent))
        STRING_COPY(port.pci, parent);
    else if (parent && strstr(parent, ".sf."))
        read_function_above(device, port.subfunction_of);

    AUTO_STRV numbers = {0};
    (void)dir_list(AT_FDCWD, &numbers, RDMA_CLASS_DIR "/%s/ports", device);
    VEC_FOREACH(name, &numbers) {
        AUTO_FREE char *link_layer = NULL;
        uint64_t number = 0;
        if (parse_number(*name, 10, &number) < 0 ||
            attr_read(AT_FDCWD, &link_layer, RDMA_CLASS_DIR "/%s/ports/%s/link_layer", device, *name) < 0)
            continue;
        port.number = (unsigned)number;
        port.infiniband = streq(link_layer, "InfiniBand");
        port.raw_only = !port.infiniband && has_empty_gid_table(device, *name);
        port.ifindex = port.pci[0] ? 0 : rdma_read_ifindex(&port);
        VEC_PUSH(ret, port);
    }
}

bool rdma_ports_equal(const RdmaPorts *a, const RdmaPorts *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const RdmaPort *x = &a->items[i], *y = &b->items[i];
        if (x->generation != y->generation || x->number != y->number || x->named != y->named ||
            x->raw_only != y->raw_only || !streq(x->device, y->device))
            return false;
    }
    return true;
}
