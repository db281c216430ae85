/* How a port treats traffic at this moment: what a ToS leads to, and whether that is lossless. */
#pragma once

#include "roced/report/env.h"
#include "roced/settings/value.h"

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
    bool has_pfc;
    uint8_t pfc; /* bit n is priority n */
    bool has_trust;
    bool trusts_dscp;
    uint8_t dscp_map[DSCPS]; /* may hold DSCP_UNMAPPED */
    bool has_ets;
    EtsTables ets;
    uint32_t mtu; /* 0 without an interface */

    int tos;               /* what RDMA traffic should carry, or TOS_NONE */
    bool tos_forced;       /* whatever the application asks for */
    bool tos_denied;       /* reading it takes root, or the daemon */
    unsigned roce_version; /* rdma_cm's default, or 0 */
} PortQos;

/* A VF gets its PF's DCB settings. What cannot be read stays unknown. Leaves the ToS as TOS_NONE. */
PortQos port_read_dcb(Port *port);
/* The same, with the ToS and the RoCE version. */
PortQos port_read_qos(Port *port);

/* Where the port sends packets with this ToS, or PRIORITY_UNKNOWN. */
int qos_priority_of(const PortQos *qos, int tos);

static inline bool priority_in(uint8_t mask, unsigned priority)
{
    return mask >> priority & 1;
}

/* "3, 4", or "none". */
NEVER_NULL char *priorities_format(uint8_t mask);
NEVER_NULL json_object *priorities_to_json(uint8_t mask);
