/* PCI functions, by their full address: the link, the place in the tree, and configuration space. */
#pragma once

#include "roced/base/sysroot.h"

/* A format that takes the root and the address. */
#define PCI_DEVICE_PATH "%s/sys/bus/pci/devices/%s"

typedef struct PcieMode {
    unsigned speed; /* MT/s a lane; 0 if unknown */
    unsigned width;
} PcieMode;

typedef struct PcieLink {
    PcieMode current;
    PcieMode card; /* the most that each side can do */
    PcieMode slot;
} PcieLink;

typedef enum PcieVerdict {
    PCIE_FULL,
    PCIE_SMALL_SLOT, /* all that the slot gives, which is less than the card takes */
    PCIE_BAD_LINK,   /* less than both sides can do */
    PCIE_REDUCED,    /* less than the card takes, in a slot that cannot be seen */
} PcieVerdict;

/* A VF has its PF's link. -EOPNOTSUPP if the function shows none, as in most virtual machines. */
int pcie_link_read(const char *root, const char *address, PcieLink *ret);
PcieVerdict pcie_link_verdict(const PcieLink *link);
/* The worst link above the PCIe switches between a function and its root port: one that trained low, or else
 * one that carries less than the function's own. ret_bridge gets the switch's upstream port. -ENOENT if all
 * are sound. */
int pcie_find_weak_hop(const char *root, const char *address, PcieLink *ret, char **ret_bridge);
/* "8 GT/s x16" */
NEVER_NULL char *pcie_mode_format(PcieMode mode);
/* The verdict in a sentence. */
NEVER_NULL char *pcie_link_describe(const PcieLink *link);

/* The addresses of the bridges above a function, the root port first. */
int pci_bridges(const char *root, const char *address, Strv *ret);
/* -1 if the host does not say. */
int pci_numa_node(const char *root, const char *address);

/* These give -EPERM without CAP_SYS_ADMIN, and -EOPNOTSUPP if the function lacks the capability. */
int pci_get_max_read_request(const char *root, const char *address, unsigned *ret_bytes);
int pci_set_max_read_request(const char *root, const char *address, unsigned bytes);
/* Whether Access Control Services send peer-to-peer traffic up to the root complex. */
int pci_get_acs_redirect(const char *root, const char *address, bool *ret);
