/* One physical port, or virtual function, with its RDMA devices. */
#pragma once

#include "roced/base/clock.h"
#include "roced/kernel/link.h"

#define PCI_ADDRESS_SIZE 20
#define RDMA_NAME_SIZE 64

typedef struct RdmaPort {
    char device[RDMA_NAME_SIZE];
    unsigned number;            /* from 1 */
    char pci[PCI_ADDRESS_SIZE]; /* empty for soft-RoCE, and for a subfunction */
    char subfunction_of[PCI_ADDRESS_SIZE];
    bool infiniband;
    bool raw_only;       /* Ethernet without RoCE: switchdev, or enable_roce is off */
    int ifindex;         /* a soft device's interface, else 0 */
    uint64_t generation; /* new each time that the device registers */
    bool named;          /* udev, which may rename it, has finished with it */
} RdmaPort;

typedef VEC(RdmaPort) RdmaPorts;

typedef enum Presence {
    PORT_PRESENT,
    PORT_AWAY, /* its interface is in another network namespace */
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
    bool locked_down; /* the kernel refuses debugfs even to root, as under Secure Boot */
    bool borrowed; /* it is in another network namespace, and link is a macvlan or VLAN on it in this one */
    char parent_pci[PCI_ADDRESS_SIZE]; /* empty for a VF inside a guest */
    struct Port *parent;               /* a VF's PF, if this host has it */

    RdmaPorts rdma;        /* hardware first */
    unsigned subfunctions; /* those with an RDMA device. They are no ports, and nothing is set on them */
    bool rdma_withheld;    /* it has none, because its driver offers none: firmware has RoCE off */
    bool rdma_away; /* it has none here, because the first of rdma_names is in another network namespace */

    /* For matching. These outlast a driver restart and a boot, which hide them for a while. */
    Strv upper_names; /* the interfaces on top of it */
    Strv rdma_names;
    Strv awaited_uppers;  /* those upper names that are only remembered from an earlier interface */
    int upper_ifindex;    /* the interface that the others were seen on */
    usec_t upper_lost_at; /* 0 unless one of the others is gone */
    usec_t up_since;      /* 0 while it is down */

    /* What a rule may ask, and is not known yet. */
    bool name_pending;   /* its interface is still with udev */
    bool parent_pending; /* the same for a VF's PF */

    bool changed; /* set by the inventory, cleared by whoever acts on it */
    void *userdata;
} Port;

NEVER_NULL Port *port_new(const char *pci, unsigned number);
Port *port_free(Port *port);
/* Reads the driver, the stack and a VF's parent from the PCI function. -ENODEV if no driver is bound. */
int port_read_function(Port *port);
/* Whether a PCI function has devices of a class, "net" or "infiniband", and all in other network namespaces.
 */
bool pci_class_is_away(const char *pci, const char *class);
bool kernel_is_locked_down(void);

/* For qsort() on pointers to ports. */
int port_compare_names(const void *a, const void *b);

bool is_pci_address(const char *name);

/* Whether name is its interface, an altname, its PCI address, its RDMA device, or an interface on it. */
bool port_is_called(const Port *port, const char *name);
/* Whether it has an RDMA device, or a driver that would make one. */
bool port_is_rdma_capable(const Port *port);
/* Whether its driver would offer it to an RDMA driver if it could do RoCE, and does not. */
bool port_is_withheld_from_rdma(const Port *port);
/* Whether it has an RDMA device that cannot do RoCE, or is withheld from having one. */
bool port_has_roce_off(const Port *port);
/* Whether it has, or is about to have, an RDMA device whose name is not known yet. */
bool port_awaits_rdma_name(const Port *port);
/* Differs when anything does that a rule can ask of the port itself. */
uint64_t port_digest(const Port *port);
/* Whether it has carrier again, and its bond's updelay is still running. */
bool port_is_rejoining_bond(const Port *port);
/* Whether it has lost carrier since its link was read. The kernel may take a second to announce that. */
bool port_has_untold_carrier_loss(const Port *port);
