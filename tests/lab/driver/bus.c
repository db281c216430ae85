// SPDX-License-Identifier: GPL-2.0
/*
 * A PCI host bridge in software, so that cards are plugged in at run time and the kernel's own PCI core
 * supplies sysfs, hotplug, SR-IOV and VPD. Slot N has the root port 0f:N.0, and its card is on bus N * 16.
 */
#include <linux/unaligned.h>

#include "testnic.h"

#define ROOT_BUS 0x0f
#define BUSES_PER_SLOT 16
#define FIRST_VF 8 /* as an offset from the card's function 0 */
#define CARD_GEN 4
#define CARD_WIDTH 16

/* Where the capabilities are in configuration space. A root port has ACS where a PF has SR-IOV. */
enum {
    EXPRESS = 0x40,
    VPD = 0x80,
    SRIOV = 0x100,
    ACS = 0x100
};

static struct tn_card *cards[TN_SLOTS + 1];
static struct pci_bus *root_bus;
static struct pci_sysdata sysdata;
static struct resource bus_numbers = {.start = ROOT_BUS, .end = 0xff, .flags = IORESOURCE_BUS};

static void put16(u8 *config, int offset, u16 value)
{
    put_unaligned_le16(value, config + offset);
}

static void put32(u8 *config, int offset, u32 value)
{
    put_unaligned_le32(value, config + offset);
}

static u16 get16(const u8 *config, int offset)
{
    return get_unaligned_le16(config + offset);
}

static struct tn_function *find_function(int bus, int devfn)
{
    struct tn_card *card = cards[bus / BUSES_PER_SLOT];
    int offset = bus % BUSES_PER_SLOT * 256 + devfn;
    struct tn_function *pf;

    if (!card)
        return NULL;
    if (offset < FIRST_VF)
        return offset < 2 ? card->functions[offset] : NULL;

    offset -= FIRST_VF;
    pf = offset < 2 * TN_MAX_VFS ? card->functions[offset / TN_MAX_VFS] : NULL;
    if (!pf || !pf->vfs || !(get16(pf->config, SRIOV + PCI_SRIOV_CTRL) & PCI_SRIOV_CTRL_VFE))
        return NULL;
    return pf->vfs[offset % TN_MAX_VFS];
}

struct tn_function *tn_bus_function(const struct pci_dev *pdev)
{
    return pdev->sysdata == &sysdata ? find_function(pdev->bus->number, pdev->devfn) : NULL;
}

static u8 *find_config(int bus, int devfn)
{
    struct tn_function *function = find_function(bus, devfn);

    if (bus == ROOT_BUS && PCI_FUNC(devfn) == 0 && PCI_SLOT(devfn) <= TN_SLOTS && cards[PCI_SLOT(devfn)])
        return cards[PCI_SLOT(devfn)]->root_port_config;
    return function ? function->config : NULL;
}

static int config_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *value)
{
    const u8 *config = find_config(bus->number, devfn);

    *value = config ? 0 : ~0U;
    if (!config)
        return PCIBIOS_DEVICE_NOT_FOUND;
    if (where + size <= TN_CONFIG_SIZE)
        memcpy(value, config + where, size);
    return PCIBIOS_SUCCESSFUL;
}

static bool is_writable(int where, bool root_port)
{
    switch (where & ~1) {
    case PCI_COMMAND:
    case EXPRESS + PCI_EXP_DEVCTL:
        return true;
    case ACS + PCI_ACS_CTRL:
        return root_port;
    case VPD + PCI_VPD_ADDR:
    case SRIOV + PCI_SRIOV_CTRL:
    case SRIOV + PCI_SRIOV_NUM_VF:
        return !root_port;
    default:
        return false;
    }
}

static void answer_vpd_request(struct tn_function *function)
{
    u16 address = get16(function->config, VPD + PCI_VPD_ADDR) & PCI_VPD_ADDR_MASK;

    put32(function->config, VPD + PCI_VPD_DATA, 0);
    if (address + 4 <= sizeof(function->card->vpd))
        memcpy(function->config + VPD + PCI_VPD_DATA, function->card->vpd + address, 4);
    put16(function->config, VPD + PCI_VPD_ADDR, address | PCI_VPD_ADDR_F);
}

static int config_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 value)
{
    struct tn_function *function = find_function(bus->number, devfn);
    u8 *config = find_config(bus->number, devfn);

    if (!config)
        return PCIBIOS_DEVICE_NOT_FOUND;
    for (int i = 0; i < size; i++)
        if (is_writable(where + i, !function))
            config[where + i] = value >> 8 * i;

    if (function && where == VPD + PCI_VPD_ADDR)
        answer_vpd_request(function);
    /* Before a driver is bound, the writer is the PCI core. */
    if (function && function->pdev && (where & ~1) == EXPRESS + PCI_EXP_DEVCTL)
        tn_count_write(function->ports[0], TN_PCI);
    return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops config_ops = {.read = config_read, .write = config_write};

static void setup_header(u8 *config, u16 vendor, u16 device, u16 class, int express_type)
{
    put16(config, PCI_VENDOR_ID, vendor);
    put16(config, PCI_DEVICE_ID, device);
    put16(config, PCI_STATUS, PCI_STATUS_CAP_LIST);
    put16(config, PCI_CLASS_DEVICE, class);
    config[PCI_CAPABILITY_LIST] = EXPRESS;
    config[EXPRESS] = PCI_CAP_ID_EXP;
    put16(config, EXPRESS + PCI_EXP_FLAGS, 2 | express_type << 4);
    put32(config, EXPRESS + PCI_EXP_DEVCAP, 2);
    put16(config, EXPRESS + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ_512B | PCI_EXP_DEVCTL_PAYLOAD_256B);
}

static void setup_sriov(struct tn_function *pf)
{
    u8 *sriov = pf->config + SRIOV;

    put32(sriov, 0, PCI_EXT_CAP_ID_SRIOV | 1 << 16);
    put16(sriov, PCI_SRIOV_INITIAL_VF, TN_MAX_VFS);
    put16(sriov, PCI_SRIOV_TOTAL_VF, TN_MAX_VFS);
    sriov[PCI_SRIOV_FUNC_LINK] = pf->index;
    put16(sriov, PCI_SRIOV_VF_OFFSET, FIRST_VF + pf->index * TN_MAX_VFS - pf->index);
    put16(sriov, PCI_SRIOV_VF_STRIDE, 1);
    put16(sriov, PCI_SRIOV_VF_DID, pf->card->model->device + 1);
    put32(sriov, PCI_SRIOV_SUP_PGSIZE, 1);
}

void tn_bus_setup_function(struct tn_function *function)
{
    const struct tn_model *model = function->card->model;
    u16 class = model->infiniband ? 0x0207 : PCI_CLASS_NETWORK_ETHERNET;
    int offset =
        function->pf ? FIRST_VF + function->pf->index * TN_MAX_VFS + function->index : function->index;

    snprintf(function->address, sizeof(function->address), "0000:%02x:%02x.%d",
             function->card->slot * BUSES_PER_SLOT + offset / 256, PCI_SLOT(offset), PCI_FUNC(offset));
    if (function->pf) {
        setup_header(function->config, 0xffff, 0xffff, class, PCI_EXP_TYPE_ENDPOINT);
        return;
    }

    setup_header(function->config, model->vendor, model->device, class, PCI_EXP_TYPE_ENDPOINT);
    if (!model->shared_function)
        function->config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_MFD;
    function->config[EXPRESS + PCI_CAP_LIST_NEXT] = VPD;
    function->config[VPD] = PCI_CAP_ID_VPD;
    if (model->family == TN_MLX5)
        setup_sriov(function);
}

static void set_link(u8 *config, int max_gen, int max_width, const struct tn_options *opt)
{
    int gen = min(opt->pcie_gen, opt->slot_gen), width = min(opt->pcie_width, opt->slot_width);

    put32(config, EXPRESS + PCI_EXP_LNKCAP, max_gen | max_width << 4);
    put32(config, EXPRESS + PCI_EXP_LNKCAP2, ((1 << max_gen) - 1) << 1);
    put16(config, EXPRESS + PCI_EXP_LNKSTA, gen | width << 4);
}

void tn_bus_update_links(struct tn_card *card)
{
    const struct tn_options *opt = &card->functions[0]->ports[0]->opt;

    set_link(card->root_port_config, opt->slot_gen, opt->slot_width, opt);
    for (int i = 0; i < 2; i++)
        if (card->functions[i])
            set_link(card->functions[i]->config, CARD_GEN, CARD_WIDTH, opt);
}

static void setup_root_port(struct tn_card *card)
{
    u8 *config = card->root_port_config;

    setup_header(config, PCI_VENDOR_ID_REDHAT, 0x000c, PCI_CLASS_BRIDGE_PCI, PCI_EXP_TYPE_ROOT_PORT);
    config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_BRIDGE;
    config[PCI_PRIMARY_BUS] = ROOT_BUS;
    config[PCI_SECONDARY_BUS] = card->slot * BUSES_PER_SLOT;
    config[PCI_SUBORDINATE_BUS] = (card->slot + 1) * BUSES_PER_SLOT - 1;
    put16(config, PCI_MEMORY_BASE, 0xfff0); /* above its limit: no window */
    put32(config, ACS, PCI_EXT_CAP_ID_ACS | 1 << 16);
    put16(config, ACS + PCI_ACS_CAP, PCI_ACS_SV | PCI_ACS_TB | PCI_ACS_RR | PCI_ACS_CR | PCI_ACS_UF);
}

static u8 *put_vpd_field(u8 *at, const char *key, const char *text)
{
    return at + sprintf(at, "%s%c%s", key, (int)strlen(text), text);
}

static void setup_vpd(struct tn_card *card)
{
    u8 *at = card->vpd, *fields, sum = 0;
    char serial[16];

    at[0] = PCI_VPD_LRDT_ID_STRING;
    put16(at, 1, strlen(card->model->product));
    at += 3 + sprintf(at + 3, "%s", card->model->product);

    at[0] = PCI_VPD_LRDT_RO_DATA;
    fields = at + 3;
    snprintf(serial, sizeof(serial), "LAB%09d   ", card->slot);
    at = put_vpd_field(fields, "PN", card->model->part_number);
    at = put_vpd_field(at, "EC", "AA");
    at = put_vpd_field(at, "SN", serial);
    at = put_vpd_field(at, "RV", "?");
    put16(fields, -2, at - fields);
    for (const u8 *byte = card->vpd; byte < at - 1; byte++)
        sum += *byte;
    at[-1] = -sum;
    at[0] = 0x78; /* the end tag */
}

int tn_bus_plug(struct tn_card *card)
{
    struct pci_dev *root_port;
    char name[4];

    setup_root_port(card);
    setup_vpd(card);
    tn_bus_update_links(card);

    pci_lock_rescan_remove();
    cards[card->slot] = card;
    pci_scan_slot(root_bus, PCI_DEVFN(card->slot, 0));
    root_port = pci_get_slot(root_bus, PCI_DEVFN(card->slot, 0));
    if (root_port) {
        pci_scan_bridge(root_bus, root_port, ROOT_BUS, 0);
        /* The slot's name gives udev's "ens1". */
        snprintf(name, sizeof(name), "%d", card->slot);
        card->pci_slot = pci_create_slot(root_port->subordinate, 0, name, NULL);
        pci_bus_add_devices(root_bus);
        pci_dev_put(root_port);
    }
    pci_unlock_rescan_remove();
    return root_port ? 0 : -ENODEV;
}

void tn_bus_unplug(struct tn_card *card)
{
    struct pci_dev *root_port;

    pci_lock_rescan_remove();
    if (!IS_ERR_OR_NULL(card->pci_slot))
        pci_destroy_slot(card->pci_slot);
    root_port = pci_get_slot(root_bus, PCI_DEVFN(card->slot, 0));
    if (root_port)
        pci_stop_and_remove_bus_device(root_port);
    pci_dev_put(root_port);
    cards[card->slot] = NULL;
    pci_unlock_rescan_remove();
}

int tn_bus_init(void)
{
    LIST_HEAD(resources);

    pci_add_resource(&resources, &bus_numbers);
    pci_lock_rescan_remove();
    root_bus = pci_scan_root_bus(NULL, ROOT_BUS, &config_ops, &sysdata, &resources);
    pci_unlock_rescan_remove();
    return root_bus ? 0 : -ENODEV;
}

void tn_bus_exit(void)
{
    pci_lock_rescan_remove();
    pci_stop_root_bus(root_bus);
    pci_remove_root_bus(root_bus);
    pci_unlock_rescan_remove();
}
