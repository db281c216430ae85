#include "roced/device/port.h"

#include <fnmatch.h>

#include "roced/base/digest.h"
#include "roced/base/file.h"
#include "roced/device/quirks.h"
#include "roced/kernel/module.h"

#define PCI_DEVICES_DIR "/sys/bus/pci/devices"

Port *port_new(const char *pci, unsigned number)
{
    Port *port = NEW(Port);
    port->number = number;
    port->presence = PORT_GONE;
    STRING_COPY(port->pci, pci);
    (void)snprintf(port->id, sizeof(port->id), "%s-%u", port->pci, number);
    STRING_COPY(port->name, port->id);
    return port;
}

Port *port_free(Port *port)
{
    if (port) {
        link_done(&port->link);
        VEC_FREE(&port->rdma);
        strv_done(&port->upper_names);
        strv_done(&port->rdma_names);
        strv_done(&port->awaited_uppers);
    }
    free(port);
    return NULL;
}

/* Only the host that has the PF shows a link to it. */
static bool has_id_of_vf(const Port *port)
{
    const uint16_t *id = quirks_for(port)->vf_ids;
    uint64_t device = 0;
    if (!id || attr_read_number(AT_FDCWD, &device, PCI_DEVICES_DIR "/%s/device", port->pci) < 0)
        return false;
    while (*id != 0 && *id != device)
        id++;
    return *id != 0;
}

/* sysfs keeps the class's folder for as long as it has a device, and lists only this namespace's. */
bool pci_class_is_away(const char *pci, const char *class)
{
    AUTO_STRV names = {0};
    return dir_list(AT_FDCWD, &names, PCI_DEVICES_DIR "/%s/%s", pci, class) >= 0 && names.count == 0;
}

/* Trying a file would tell too, but the kernel logs each refusal. */
bool kernel_is_locked_down(void)
{
    AUTO_FREE char *modes = NULL;
    return attr_read(AT_FDCWD, &modes, "/sys/kernel/security/lockdown") >= 0 && !strstr(modes, "[none]");
}

int port_read_function(Port *port)
{
    AUTO_FREE char *driver = NULL, *parent = NULL;
    if (link_read_name(AT_FDCWD, &driver, PCI_DEVICES_DIR "/%s/driver", port->pci) < 0)
        return -ENODEV;

    STRING_COPY(port->driver, driver);
    port->vf =
        link_read_name(AT_FDCWD, &parent, PCI_DEVICES_DIR "/%s/physfn", port->pci) >= 0 || has_id_of_vf(port);
    STRING_COPY(port->parent_pci, strempty(parent));
    /* The vendor's stack replaces only the vendor's drivers. */
    port->ofed = startswith(driver, "mlx") && path_exists(AT_FDCWD, "/sys/module/mlx_compat");
    return 0;
}

int port_compare_names(const void *a, const void *b)
{
    const Port *x = *(Port *const *)a, *y = *(Port *const *)b;
    return strverscmp(x->name, y->name) ?: strcmp(x->id, y->id);
}

bool is_pci_address(const char *name)
{
    return strlen(name) < PCI_ADDRESS_SIZE && strspn(name, "0123456789abcdef:.") == strlen(name) &&
           fnmatch("????*:??:??.?", name, 0) == 0;
}

bool port_is_called(const Port *port, const char *name)
{
    return streq(name, port->name) || streq(name, port->id) || streq(name, port->pci) ||
           streq_ptr(name, startswith(port->pci, "0000:")) || strv_contains(&port->link.altnames, name) ||
           strv_contains(&port->upper_names, name) || strv_contains(&port->rdma_names, name);
}

bool port_is_rdma_capable(const Port *port)
{
    /* These always register an RDMA device. Other vendors' drivers do so only on some cards. */
    return port->rdma.count > 0 || streq(port->driver, "mlx5_core") || streq(port->driver, "mlx4_core");
}

bool port_is_withheld_from_rdma(const Port *port)
{
    const Quirks *quirks = quirks_for(port);
    AUTO_STRV offers = {0};
    if (!quirks->rdma_offer)
        return false;
    sysroot_glob(HOST_ROOT, &offers, PCI_DEVICES_DIR "/%s/%s", port->pci, quirks->rdma_offer);
    return offers.count == 0 && kernel_satisfies(HOST_ROOT, quirks->rdma_offer_kernels);
}

bool port_has_roce_off(const Port *port)
{
    VEC_FOREACH(rdma, &port->rdma)
        if (!rdma->raw_only)
            return false;
    return port->rdma.count > 0 || port->rdma_withheld;
}

bool port_awaits_rdma_name(const Port *port)
{
    /* The drivers that have a record are those of RDMA cards. */
    return port->rdma_names.count == 0 && !port->rdma_withheld &&
           (port->rdma.count > 0 || !isempty(quirks_for(port)->driver));
}

uint64_t port_digest(const Port *port)
{
    const bool facts[] = {port->vf,
                          port->infiniband,
                          port->ofed,
                          port->name_pending,
                          port->parent_pending,
                          port_awaits_rdma_name(port),
                          port->rdma.count > 0,
                          port->presence == PORT_GONE};
    uint64_t digest = digest_bytes(DIGEST_START, facts, sizeof(facts));
    digest = digest_string(digest, port->name);
    digest = digest_string(digest, port->driver);
    digest = digest_string(digest, port->link.mac);
    digest = digest_strv(digest, &port->link.altnames);
    digest = digest_strv(digest, &port->upper_names);
    return digest_strv(digest, &port->rdma_names);
}

bool port_is_rejoining_bond(const Port *port)
{
    AUTO_FREE char *status = NULL;
    return port->link.bond_member && port->link.carrier &&
           attr_read(AT_FDCWD, &status, "/sys/class/net/%s/bonding_slave/mii_status", port->name) >= 0 &&
           streq(status, "going back");
}

bool port_has_untold_carrier_loss(const Port *port)
{
    uint64_t losses = 0;
    return attr_read_number(AT_FDCWD, &losses, "/sys/class/net/%s/carrier_down_count", port->name) >= 0 &&
           losses != port->link.carrier_losses;
}
