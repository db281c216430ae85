/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PCI host bridge in software, so that cards are plugged in at run time and the kernel's own PCI core
 * supplies sysfs, hotplug, SR-IOV and VPD. Slot N has the root port 0f:N.0, and its card is on bus N * 16.
 */
#pragma once

#include <linux/pci.h>
#include <linux/unaligned.h>

#define LAB_SLOTS 15
#define LAB_CONFIG_SIZE 0x180

/* Where the capabilities are in configuration space. */
enum {
    LAB_CAP_EXPRESS = 0x40,
    LAB_CAP_VPD = 0x80,
    LAB_CAP_OWN = 0x90, /* free for the card */
    LAB_CAP_EXTENDED = 0x100
};

struct lab_slot {
    int number;             /* from 1 */
    struct resource window; /* for the card's BARs, if it has any */
    u8 root_port[LAB_CONFIG_SIZE];
    u8 vpd[192];
    struct pci_slot *pci_slot;
};

/* window holds those of all slots, and may be NULL. */
int lab_bus_init(struct resource *window);
void lab_bus_exit(void);
int lab_bus_plug(struct lab_slot *slot);
void lab_bus_unplug(struct lab_slot *slot);

/* A function's offset counts from the card's function 0, across buses. */
struct lab_slot *lab_slot_of(const struct pci_dev *pdev, int *offset);
struct pci_dev *lab_slot_get_device(const struct lab_slot *slot, int offset);
void lab_slot_address(const struct lab_slot *slot, int offset, char address[16]);
void lab_slot_set_vpd(struct lab_slot *slot, const char *product, const char *part_number);

void lab_config_header(u8 *config, u16 vendor, u16 device, u16 class, int express_type);
void lab_config_add_vpd(u8 *config);
void lab_config_link(u8 *config, int max_gen, int max_width, int gen, int width);

/* The card supplies these. card_config() is NULL where it has no function. */
u8 *card_config(struct lab_slot *slot, int offset);
u8 card_writable_bits(int where);
void card_control_written(struct lab_slot *slot, int offset); /* PCIe's Device Control */
