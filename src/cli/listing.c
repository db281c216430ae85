#include "roced/cli/listing.h"

#include <ctype.h>
#include <libudev.h>

DEFINE_CLEANUP(struct udev_hwdb *, udev_hwdb_unref)

static void read_database_model(const char *root, Listing *listing)
{
    AUTO_FREE char *alias = NULL;
    if (attr_read(AT_FDCWD, &alias, PCI_DEVICE_PATH "/modalias", root, listing->port->pci) < 0)
        return;

    CLEANUP(udev_hwdb_unrefp) struct udev_hwdb *database = udev_hwdb_new(NULL);
    struct udev_list_entry *all = database ? udev_hwdb_get_properties_list_entry(database, alias, 0) : NULL;
    struct udev_list_entry *model = all ? udev_list_entry_get_by_name(all, "ID_MODEL_FROM_DATABASE") : NULL;
    if (model)
        STRING_COPY(listing->model, udev_list_entry_get_value(model));
}

void listing_read_state(const char *root, const Port *port, Listing *ret)
{
    *ret = (Listing){.port = port, .numa_node = pci_numa_node(root, port->pci)};
    (void)adapter_board(root, port, &ret->board);
    port_driver_stack(root, port, &ret->stack);
    PortState state = PORT_STATE_DOWN;
    if (adapter_state(root, port, &state) >= 0)
        ret->state = state;
    (void)adapter_rate(root, port, &ret->rate);
    ret->has_pcie = pcie_link_read(root, port->pci, &ret->pcie) >= 0;
}

void listing_read(const char *root, const Port *port, Listing *ret)
{
    listing_read_state(root, port, ret);
    (void)vpd_read(root, port->pci, &ret->vpd);
    STRING_COPY(ret->model, ret->vpd.name);
    if (!ret->model[0])
        read_database_model(root, ret);

    AUTO_FREE char *chip = NULL;
    if (port->rdma.count > 0 &&
        attr_read(AT_FDCWD, &chip, RDMA_DEVICE_PATH "/hca_type", root, port->rdma.items[0].device) >= 0)
        STRING_COPY(ret->chip, chip);
}

static void set_text(json_object *object, const char *name, const char *text)
{
    json_set_string(object, name, isempty(text) ? NULL : text);
}

static void set_pcie_mode(json_object *object, const char *name, PcieMode mode)
{
    json_object *entry = json_set(object, name, mode.speed ? json_new_object() : NULL);
    if (!entry)
        return;
    json_set_number(entry, "mts", mode.speed);
    json_set_number(entry, "width", mode.width);
}

void listing_add_state(json_object *object, const Listing *listing)
{
    const Port *port = listing->port;
    set_text(object, "psid", listing->board.psid);
    set_text(object, "firmware", listing->board.firmware);
    set_text(object, "driver", port->driver);
    set_text(object, "stack", listing->stack.name);
    set_text(object, "stack_version", listing->stack.version);
    json_set_string(object, "link_layer", port->infiniband ? "infiniband" : "ethernet");
    set_text(object, "state", listing->state ? port_state_name(listing->state) : NULL);
    json_set(object, "rate_mbit", listing->rate ? must(json_object_new_uint64(listing->rate / 1000)) : NULL);

    json_object *pcie = json_set(object, "pcie", listing->has_pcie ? json_new_object() : NULL);
    if (pcie) {
        set_pcie_mode(pcie, "current", listing->pcie.current);
        set_pcie_mode(pcie, "card", listing->pcie.card);
        set_pcie_mode(pcie, "slot", listing->pcie.slot);
    }
    json_set(object, "numa_node",
             listing->numa_node < 0 ? NULL : must(json_object_new_int(listing->numa_node)));
}

json_object *listing_to_json(const Listing *listing)
{
    const Port *port = listing->port;
    json_object *object = json_new_object();
    json_set_string(object, "name", port->name);
    set_text(object, "netdev", port->link.ifindex > 0 ? port->link.name : NULL);
    json_object *rdma_ports = json_set(object, "rdma", json_new_array());
    VEC_FOREACH(rdma, &port->rdma) {
        json_object *entry = json_push(rdma_ports, json_new_object());
        json_set_string(entry, "device", rdma->device);
        json_set_number(entry, "port", rdma->number);
    }
    json_set_string(object, "pci", port->pci);
    json_set_string(object, "function", port->vf ? "vf" : "pf");
    set_text(object, "model", listing->model);
    set_text(object, "part_number", listing->vpd.part);
    set_text(object, "serial_number", listing->vpd.serial);
    listing_add_state(object, listing);
    return object;
}

char *listing_ibdev2netdev(const char *root, const Listing *listing, const RdmaPort *rdma, bool verbose)
{
    const Port *port = listing->port;
    char state[16];
    STRING_COPY(state, port_state_name(listing->state));
    for (char *c = state; *c; c++)
        *c = (char)toupper((unsigned char)*c);

    AUTO_TEXT line = {0};
    if (verbose)
        text_addf(&line, "%s %s (%s - %-11s) %-15s fw %s port %u (%-6s)", port->pci, rdma->device,
                  listing->chip[0] ? listing->chip : "NA", listing->vpd.part[0] ? listing->vpd.part : "NA",
                  listing->vpd.name, listing->board.firmware, rdma->number, state);
    else
        text_addf(&line, "%s port %u", rdma->device, rdma->number);

    /* The script names the interface of GID 0, which for a bond's device is the bond. */
    AUTO_FREE char *netdev = NULL;
    uint64_t carrier = port->link.up && port->link.carrier;
    (void)attr_read(AT_FDCWD, &netdev, RDMA_DEVICE_PATH "/ports/%u/gid_attrs/ndevs/0", root, rdma->device,
                    rdma->number);
    if (netdev && attr_read_number(AT_FDCWD, &carrier, "%s/sys/class/net/%s/carrier", root, netdev) < 0)
        carrier = 0;
    text_addf(&line, " ==> %s (%s)", netdev ?: port->name, carrier ? "Up" : "Down");
    return printable(text_string(&line));
}
