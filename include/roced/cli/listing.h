/* What is known of one port and its card, for the inventory. */
#pragma once

#include "roced/base/json.h"
#include "roced/device/adapter.h"
#include "roced/kernel/pci.h"
#include "roced/kernel/vpd.h"

typedef struct Listing {
    const Port *port;
    Vpd vpd;         /* empty without root */
    char model[256]; /* the VPD's name, else the hardware database's */
    char chip[32];   /* "MT4119" */
    Board board;
    DriverStack stack;
    unsigned state; /* a PortState, or 0 */
    uint64_t rate;  /* kbit/s, or 0 */
    bool has_pcie;
    PcieLink pcie;
    int numa_node; /* or -1 */
} Listing;

void listing_read(const char *root, const Port *port, Listing *ret);
NEVER_NULL json_object *listing_to_json(const Listing *listing);
/* The same two without the card's names and serial number, which are slow to read. */
void listing_read_state(const char *root, const Port *port, Listing *ret);
void listing_add_state(json_object *object, const Listing *listing);
/* The line of OFED's ibdev2netdev for one of the port's RDMA ports, printable. */
NEVER_NULL char *listing_ibdev2netdev(const char *root, const Listing *listing, const RdmaPort *rdma,
                                      bool verbose);
