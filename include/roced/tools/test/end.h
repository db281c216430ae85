/* One end of a link test: its port, GID and ToS, and what its counters saw. */
#pragma once

#include <net/ethernet.h>

#include "roced/cli/port-qos.h"
#include "roced/device/counters.h"
#include "roced/device/gid.h"
#include "roced/device/inventory.h"
#include "roced/tools/test/channel.h"

/* What the ends tell each other. A peer's strings are printable, and are only ever shown. */
typedef struct TestEnd {
    char host[80];
    char name[80];               /* of the port; empty if TCP runs over something else */
    char device[RDMA_NAME_SIZE]; /* empty for TCP */
    unsigned port;
    bool infiniband;
    bool bonded;
    Gid gid; /* for RoCE */
    int tos;
    unsigned service_level; /* not told to the peer */
    uint8_t pfc;
    uint64_t rate_mbit; /* 0 if unknown */
    struct ether_addr mac;
    Counters moved;
} TestEnd;

NEVER_NULL char *mac_format(const struct ether_addr *mac);
NEVER_NULL json_object *test_end_to_json(const TestEnd *end);
TestEnd test_end_from_json(json_object *object);

/* What the user allows this end. */
typedef struct EndChoices {
    const Inventory *inventory;
    Port *const *ports;
    size_t n_ports;
    const Strv *names; /* with none, ports are all that can do RDMA */
    GidFilter filter;
    int tos; /* TOS_NONE for the port's own */
} EndChoices;

typedef struct LocalEnd {
    TestEnd end;
    VEC(Port *) legs; /* the port, and the others of its bond */
    Counters before;
} LocalEnd;

void local_end_done(LocalEnd *local);

/* Prefers the port and the GID that have the channel's own address. The listener passes the caller as peer,
 * to get a GID of the same kind. */
int local_end_for_rdma(const EndChoices *choices, Channel *channel, const TestEnd *peer, LocalEnd *ret);
int local_end_for_tcp(const EndChoices *choices, Channel *channel, LocalEnd *ret);
/* Fills in end.moved, with what was counted since the end was chosen. */
void local_end_count(LocalEnd *local);

typedef struct PriorityUsed {
    bool known; /* the counters account for the traffic */
    bool lossless;
    unsigned priority;
} PriorityUsed;

/* Which priority carried a test in which this end sent, or received, at least payload bytes. */
PriorityUsed test_end_priority_used(const TestEnd *end, bool sent, double payload);
