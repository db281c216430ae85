/* How a port treats traffic at this moment: its path, and what a neighbor or a peer must agree with. */
#pragma once

#include "roced/settings/path.h"

/* The numbers of 802.1Qaz. */
enum {
    ETS_STRICT = 0,
    ETS_CREDIT_SHAPER = 1,
    ETS_SHARED = 2,
    ETS_VENDOR = 255,
};

typedef struct EtsTables {
    uint8_t prio_tc[PRIORITIES]; /* from a neighbor, up to 15 */
    uint8_t share[PRIORITIES];
    uint8_t tsa[PRIORITIES];
} EtsTables;

typedef struct PortQos {
    Path path;
    bool has_ets;
    EtsTables ets;
    uint32_t mtu; /* 0 without an interface */

    int tos;               /* what RDMA traffic should carry, or TOS_NONE */
    bool tos_denied;       /* reading it takes root, or the daemon */
    unsigned roce_version; /* rdma_cm's default, or 0 */
} PortQos;

/* A VF gets its PF's DCB settings. What cannot be read stays unknown. */
PortQos port_read_qos(Port *port);
/* Only the PFC mask; 0 if it cannot be read. */
uint8_t port_read_pfc(Port *port);

static inline bool priority_in(uint8_t mask, unsigned priority)
{
    return mask >> priority & 1;
}

/* "3, 4", or "none". */
NEVER_NULL char *priorities_format(uint8_t mask);
NEVER_NULL json_object *priorities_to_json(uint8_t mask);
