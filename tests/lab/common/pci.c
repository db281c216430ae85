// SPDX-License-Identifier: GPL-2.0
#include "pci.h"

#define ROOT_BUS 0x0f
#define BUSES_PER_SLOT 16

static struct lab_slot *slots[LAB_SLOTS + 1];
static struct pci_bus *root_bus;
static struct pci_sysdata sysdata;
static struct resource bus_numbers = {.start = ROOT_BUS, .end = 0xff, .flags = IORESOURCE_BUS};

static int offset_of(int bus, int devfn)
{
    return bus % BUSES_PER_SLOT * 256 + devfn;
}

struct lab_slot *lab_slot_of(const struct pci_dev *pdev, int *offset)
{
    *offset = offset_of(pdev->bus->number, pdev->devfn);
    return pdev->sysdata == &sysdata ? slots[pdev->bus->number / BUSES_PER_SLOT] : NULL;
}

struct pci_dev *lab_slot_get_device(const struct lab_slot *slot, int offset)
{
    return pci_get_domain_bus_and_slot(0, slot->number * BUSES_PER_SLOT + offset / 256, offset % 256);
}

void lab_slot_address(const struct lab_slot *slot, int offset, char address[16])
{
    snprintf(address, 16, "0000:%02x:%02x.%d", slot->number * BUSES_PER_SLOT + offset / 256, PCI_SLOT(offset),
             PCI_FUNC(offset));
}

static u8 *find_config(int bus, int devfn)
{
    struct lab_slot *slot = slots[bus / BUSES_PER_SLOT];

    if (bus == ROOT_BUS && PCI_FUNC(devfn) == 0 && PCI_SLOT(devfn) <= LAB_SLOTS && slots[PCI_SLOT(devfn)])
        return slots[PCI_SLOT(devfn)]->root_port;
    return slot ? card_config(slot, offset_of(bus, devfn)) : NULL;
}

static int config_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
    const u8 *config = find_config(bus->number, devfn);

    *value = config ? 0 : ~0U;
    if (!config)
        return PCIBIOS_DEVICE_NOT_FOUND;
    if (where + size <= LAB_CONFIG_SIZE)
        memcpy(value, config + where, size);
    return PCIBIOS_SUCCESSFUL;
}

static u8 writable_bits(int where, bool root_port)
{
    int word = where & ~1;

    if (word == PCI_COMMAND || word == LAB_CAP_EXPRESS + PCI_EXP_DEVCTL)
        return 0xff;
    if (root_port)
        return word == LAB_CAP_EXTENDED + PCI_ACS_CTRL ? 0xff : 0;
    return word == LAB_CAP_VPD + PCI_VPD_ADDR ? 0xff : card_writable_bits(where);
}

static void answer_vpd_request(const struct lab_slot *slot, u8 *capability)
{
    u16 address = get_unaligned_le16(capability + PCI_VPD_ADDR) & PCI_VPD_ADDR_MASK;

    put_unaligned_le32(0, capability + PCI_VPD_DATA);
    if (address + 4 <= sizeof(slot->vpd))
        memcpy(capability + PCI_VPD_DATA, slot->vpd + address, 4);
    put_unaligned_le16(address | PCI_VPD_ADDR_F, capability + PCI_VPD_ADDR);
}

static int config_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
    struct lab_slot *slot = slots[bus->number / BUSES_PER_SLOT]; /* NULL for a root port */
    u8 *config = find_config(bus->number, devfn);

    if (!config)
        return PCIBIOS_DEVICE_NOT_FOUND;
    for (int i = 0; i < size && where + i < LAB_CONFIG_SIZE; i++) {
        u8 mask = writable_bits(where + i, !slot);

        config[where + i] = (config[where + i] & ~mask) | (value >> 8 * i & mask);
    }

    if (slot && where == LAB_CAP_VPD + PCI_VPD_ADDR)
        answer_vpd_request(slot, config + LAB_CAP_VPD);
    if (slot && (where & ~1) == LAB_CAP_EXPRESS + PCI_EXP_DEVCTL)
        card_control_written(slot, offset_of(bus->number, devfn));
    return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = {.read = config_read, .write = config_write};

void lab_config_header(u8 *config, u16 vendor, u16 device, u16 class, int express_type)
{
    u8 *express = config + LAB_CAP_EXPRESS;

    put_unaligned_le16(vendor, config + PCI_VENDOR_ID);
    put_unaligned_le16(device, config + PCI_DEVICE_ID);
    put_unaligned_le16(PCI_STATUS_CAP_LIST, config + PCI_STATUS);
    put_unaligned_le16(class, config + PCI_CLASS_DEVICE);
    config[PCI_CAPABILITY_LIST] = LAB_CAP_EXPRESS;
    express[PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
    put_unaligned_le16(2 | express_type << 4, express + PCI_EXP_FLAGS);
    put_unaligned_le32(2, express + PCI_EXP_DEVCAP);
    put_unaligned_le16(PCI_EXP_DEVCTL_READRQ_512B | PCI_EXP_DEVCTL_PAYLOAD_256B, express + PCI_EXP_DEVCTL);
}

void lab_config_add_vpd(u8 *config)
{
    config[LAB_CAP_EXPRESS + PCI_CAP_LIST_NEXT] = LAB_CAP_VPD;
    config[LAB_CAP_VPD] = PCI_CAP_ID_VPD;
}

void lab_config_link(u8 *config, int max_gen, int max_width, int gen, int width)
{
    u8 *express = config + LAB_CAP_EXPRESS;

    put_unaligned_le32(max_gen | max_width << 4, express + PCI_EXP_LNKCAP);
    put_unaligned_le32(((1 << max_gen) - 1) << 1, express + PCI_EXP_LNKCAP2);
    put_unaligned_le16(gen | width << 4, express + PCI_EXP_LNKSTA);
}

static void setup_root_port(struct lab_slot *slot)
{
    u8 *config = slot->root_port, *acs = config + LAB_CAP_EXTENDED;

    lab_config_header(config, PCI_VENDOR_ID_REDHAT, 0x000c, PCI_CLASS_BRIDGE_PCI, PCI_EXP_TYPE_ROOT_PORT);
    config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_BRIDGE;
    config[PCI_PRIMARY_BUS] = ROOT_BUS;
    config[PCI_SECONDARY_BUS] = slot->number * BUSES_PER_SLOT;
    config[PCI_SUBORDINATE_BUS] = (slot->number + 1) * BUSES_PER_SLOT - 1;
    put_unaligned_le32(PCI_EXT_CAP_ID_ACS | 1 << 16, acs);
    put_unaligned_le16(PCI_ACS_SV | PCI_ACS_TB | PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_UF, acs + PCI_ACS_CAP);

    /* A window whose base is above its limit is closed. */
    put_unaligned_le16(slot->window.end ? slot->window.start >> 16 : 0xfff0, config + PCI_MEMORY_BASE);
    put_unaligned_le16(slot->window.end >> 16 & 0xfff0, config + PCI_MEMORY_LIMIT);
    if (slot->window.end)
        config[PCI_IO_BASE] = config[PCI_PREF_MEMORY_BASE] = 0xf0;
}

static u8 *put_vpd_field(u8 *at, const char *key, const char *text)
{
    return at + sprintf(at, "%s%c%s", key, (int)strlen(text), text);
}

void lab_slot_set_vpd(struct lab_slot *slot, const char *product, const char *part_number)
{
    u8 *at = slot->vpd, *fields, sum = 0;
    char serial[16];

    at[0] = PCI_VPD_LRDT_ID_STRING;
    put_unaligned_le16(strlen(product), at + 1);
    at += 3 + sprintf(at + 3, "%s", product);

    at[0] = PCI_VPD_LRDT_RO_DATA;
    fields = at + 3;
    snprintf(serial, sizeof(serial), "LAB%09d   ", slot->number);
    at = put_vpd_field(fields, "PN", part_number);
    at = put_vpd_field(at, "EC", "AA");
    at = put_vpd_field(at, "SN", serial);
    at = put_vpd_field(at, "RV", "?");
    put_unaligned_le16(at - fields, fields - 2);
    for (const u8 *byte = slot->vpd; byte < at - 1; byte++)
        sum += *byte;
    at[-1] = -sum;
    at[0] = 0x78; /* the end tag */
}

int lab_bus_plug(struct lab_slot *slot)
{
    struct pci_dev *root_port;
    char name[4];

    setup_root_port(slot);
    pci_lock_rescan_remove();
    slots[slot->number] = slot;
    pci_scan_slot(root_bus, PCI_DEVFN(slot->number, 0));
    root_port = pci_get_slot(root_bus, PCI_DEVFN(slot->number, 0));
    if (root_port) {
        pci_scan_bridge(root_bus, root_port, ROOT_BUS, 0);
        /* The slot's name gives udev's "ens1". */
        snprintf(name, sizeof(name), "%d", slot->number);
        slot->pci_slot = pci_create_slot(root_port->subordinate, 0, name, NULL);
        if (slot->window.end)
            pci_bus_claim_resources(root_port->subordinate); /* a BAR without a parent cannot be enabled */
        pci_bus_add_devices(root_bus);
        pci_dev_put(root_port);
    }
    pci_unlock_rescan_remove();
    return root_port ? 0 : -ENODEV;
}

void lab_bus_unplug(struct lab_slot *slot)
{
    struct pci_dev *root_port;

    pci_lock_rescan_remove();
    if (!IS_ERR_OR_NULL(slot->pci_slot))
        pci_destroy_slot(slot->pci_slot);
    root_port = pci_get_slot(root_bus, PCI_DEVFN(slot->number, 0));
    if (root_port)
        pci_stop_and_remove_bus_device(root_port);
    pci_dev_put(root_port);
    slots[slot->number] = NULL;
    pci_unlock_rescan_remove();
}

int lab_bus_init(struct resource *window)
{
    LIST_HEAD(resources);

    pci_add_resource(&resources, &bus_numbers);
    if (window)
        pci_add_resource(&resources, window);
    pci_lock_rescan_remove();
    root_bus = pci_scan_root_bus(NULL, ROOT_BUS, &config_ops, &sysdata, &resources);
    pci_unlock_rescan_remove();
    return root_bus ? 0 : -ENODEV;
}

void lab_bus_exit(void)
{
    pci_lock_rescan_remove();
    pci_stop_root_bus(root_bus);
    pci_remove_root_bus(root_bus);
    pci_unlock_rescan_remove();
}
