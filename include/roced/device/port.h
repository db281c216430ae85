/* One physical port, or virtual function, with its RDMA devices. */
#pragma once

#include "roced/base/clock.h"
#include "roced/kernel/link.h"

#define PCI_ADDRESS_SIZE 20
#define RDMA_NAME_SIZE 64

typedef struct RdmaPort {
    char device[RDMA_NAME_SIZE];
    unsigned number;            /* from 1 */
    char pci[PCI_ADDRESS_SIZE]; /* empty for soft-RoCE */
    bool infiniband;
    int ifindex;         /* a soft device's interface, else 0 */
    uint64_t generation; /* new each time that the device registers */
} RdmaPort;

typedef VEC(RdmaPort) RdmaPorts;

typedef enum Presence {
    PORT_PRESENT,
    PORT_AWAY, /* a VF whose interface is in another network namespace */
    PORT_GONE,
} Presence;

typedef struct Port {
    char id[PCI_ADDRESS_SIZE + 12]; /* "0000:3b:00.0-1": what a port is known by */
    char pci[PCI_ADDRESS_SIZE];
    unsigned number; /* on its PCI function, from 1 */
    /* The interface's name, or the last that it had; the RDMA device's if it never had one. */
    char name[RDMA_NAME_SIZE + 12];
    Presence presence;
    Link link; /* ifindex is 0 while there is no interface */

    char driver[32];
    bool vf;
    bool infiniband;
    bool ofed;
    char parent_pci[PCI_ADDRESS_SIZE];
    struct Port *parent; /* a VF's PF, if this host has it */

    RdmaPorts rdma; /* hardware first */

    /* For matching: these outlast a driver restart, which hides them for a while. */
    Strv upper_names; /* bonds and VLANs on top of it */
    Strv rdma_names;
    int upper_ifindex;    /* the port's ifindex when it last had an upper interface */
    usec_t upper_lost_at; /* 0 while it has one */

    bool changed; /* set by the inventory, cleared by whoever acts on it */
    void *userdata;
} Port;

NEVER_NULL Port *port_new(const char *pci, unsigned number);
Port *port_free(Port *port);
/* Reads the driver, the stack and a VF's parent from the PCI function. -ENODEV if no driver is bound. */
int port_read_function(Port *port);
/* For qsort() on pointers to ports. */
int port_compare_names(const void *a, const void *b);

bool is_pci_address(const char *name);

/* Whether name is its interface, an altname, its PCI address, its RDMA device, or a bond or VLAN on it. */
bool port_is_called(const Port *port, const char *name);
/* Whether it has an RDMA device, or a driver that would make one. */
bool port_is_rdma_capable(const Port *port);
