// SPDX-License-Identifier: GPL-2.0
/* Cards and their PCI functions. A BAR is RAM that the kernel's command line has set aside. */
#include "connectx.h"

#define RESERVED_BASE 0x30000000 /* memmap=16M$0x30000000 */
#define CONNECTX6_DX 0x101d
#define PCIE_GEN 4
#define PCIE_WIDTH 16
#define VECTORS 16

struct card {
    struct lab_slot slot;
    struct cx_function functions[2];
    int ports;
};

/* Static, because the doorbell's probe may look at a function at any time. */
static struct card cards[CX_CARDS];
static int card_count;

/* Smaller than the reservation, so that it goes inside that and not around it. */
static struct resource window = DEFINE_RES_MEM_NAMED(RESERVED_BASE, CX_CARDS * 2 * CX_BAR_SIZE, "connectx");

static struct cx_function *find_function(struct lab_slot *slot, int offset)
{
    struct card *card = container_of(slot, struct card, slot);

    return offset < card->ports ? &card->functions[offset] : NULL;
}

struct cx_function *cx_function_at(phys_addr_t bar)
{
    phys_addr_t index = (bar - RESERVED_BASE) / CX_BAR_SIZE;

    if (index >= CX_CARDS * 2 || bar % CX_BAR_SIZE)
        return NULL;
    return &cards[index / 2].functions[index % 2];
}

struct cx_function *cx_function_of(const struct net_device *netdev)
{
    struct device *parent = netdev->dev.parent;
    struct lab_slot *slot;
    int offset;

    if (!parent || !dev_is_pci(parent))
        return NULL;
    slot = lab_slot_of(to_pci_dev(parent), &offset);
    return slot ? find_function(slot, offset) : NULL;
}

u8 *card_config(struct lab_slot *slot, int offset)
{
    struct cx_function *fn = find_function(slot, offset);

    return fn ? fn->config : NULL;
}

u8 card_writable_bits(int where)
{
    if (where >= PCI_BASE_ADDRESS_0 && where < PCI_BASE_ADDRESS_1)
        return (u8)(~(CX_BAR_SIZE - 1U) >> where % 4 * 8);
    if (where == LAB_CAP_OWN + PCI_MSIX_FLAGS + 1)
        return (PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL) >> 8;
    return 0;
}

void card_control_written(struct lab_slot *slot, int offset)
{
    lab_meter_count_write(&find_function(slot, offset)->lab.meter, KIND_PCI);
}

static void setup_config(struct cx_function *fn)
{
    u8 *config = fn->config, *msix = config + LAB_CAP_OWN;

    lab_config_header(config, PCI_VENDOR_ID_MELLANOX, CONNECTX6_DX, PCI_CLASS_NETWORK_ETHERNET,
                      PCI_EXP_TYPE_ENDPOINT);
    lab_config_link(config, PCIE_GEN, PCIE_WIDTH, PCIE_GEN, PCIE_WIDTH);
    lab_config_add_vpd(config);
    config[PCI_HEADER_TYPE] = PCI_HEADER_TYPE_MFD;
    put_unaligned_le32(fn->bar, config + PCI_BASE_ADDRESS_0);

    config[LAB_CAP_VPD + PCI_CAP_LIST_NEXT] = LAB_CAP_OWN;
    msix[PCI_CAP_LIST_ID] = PCI_CAP_ID_MSIX;
    msix[PCI_MSIX_FLAGS] = VECTORS - 1;
    put_unaligned_le32(CX_MSIX_TABLE, msix + PCI_MSIX_TABLE);
    put_unaligned_le32(CX_MSIX_TABLE + 0x800, msix + PCI_MSIX_PBA);
}

int cx_card_add(const struct cx_options *options)
{
    struct card *card = &cards[card_count];

    if (card_count == CX_CARDS)
        return -ENOSPC;
    memset(card, 0, sizeof(*card));
    card->slot.window = DEFINE_RES_MEM(RESERVED_BASE + card_count * 2 * CX_BAR_SIZE, 2 * CX_BAR_SIZE);
    card->slot.number = ++card_count;
    lab_slot_set_vpd(&card->slot, "Emulated ConnectX-6 Dx", "LAB-CX6DX");
    lab_config_link(card->slot.root_port, PCIE_GEN, PCIE_WIDTH, PCIE_GEN, PCIE_WIDTH);

    for (; card->ports < options->ports; card->ports++) {
        struct cx_function *fn = &card->functions[card->ports];
        int r;

        fn->slot = &card->slot;
        fn->index = card->ports;
        fn->peer = &card->functions[!fn->index];
        fn->bar = card->slot.window.start + fn->index * CX_BAR_SIZE;
        fn->opt = *options;
        setup_config(fn);
        r = cx_firmware_start(fn);
        if (r)
            return r;
        lab_slot_address(fn->slot, fn->index, fn->lab.address);
        lab_port_add(&fn->lab);
    }
    return lab_bus_plug(&card->slot);
}

void cx_card_remove_all(void)
{
    while (card_count) {
        struct card *card = &cards[--card_count];

        lab_bus_unplug(&card->slot); /* the driver still needs the firmware for this */
        for (int i = 0; i < card->ports; i++)
            cx_firmware_stop(&card->functions[i]);
    }
    lab_ports_forget();
}

int cx_cards_init(void)
{
    if (page_is_ram(PHYS_PFN(RESERVED_BASE)) || insert_resource(&iomem_resource, &window))
        return -EBUSY;
    return lab_bus_init(&window);
}
