/* How each driver departs from the standard. No other file names a driver's habits, and docs/drivers.md
 * gives their sources. */
#pragma once

#include "roced/device/knobs.h"
#include "roced/device/port.h"

typedef enum RateRounding {
    RATE_EXACT,
    RATE_MLX5, /* down, to an 8-bit count of 100 Mbit/s or 1 Gbit/s */
    RATE_UP,   /* up, to 100 Mbit/s */
} RateRounding;

/* A line that rocectl init proposes beside profile: lossless, since no profile may start a new write. */
typedef struct Proposal {
    const char *line, *reason;
    const char *needs; /* a key that only some builds of the driver have, or NULL */
} Proposal;

typedef struct Quirks {
    const char *driver;
    const Proposal *proposals; /* ends with a NULL line; may be NULL */
    const uint16_t *vf_ids;    /* the PCI device IDs of its VFs, to know one inside a guest; ends with 0 */

    /* What it has. */
    bool dscp;
    bool max_rate;
    bool buffers;
    bool cable_length;
    bool stall_timeout;
    bool dcqcn;              /* the ecn/ tree with OFED, debugfs without */
    const KnobFolder *knobs; /* its congestion control, if that is not mlx5's */
    bool roce_app;           /* the APP entry for RoCE's UDP port */
    bool forced_tos;         /* with OFED */
    bool multi_port;         /* a function's RDMA device may serve the other functions' ports too */
    bool vendor_tools;       /* mstconfig and mstreg reach it */
    bool hardware_lag;       /* a bond of one card's ports has one RDMA device, on the first */

    /* A function that can do RoCE has an auxiliary device whose name matches this, on these kernels. */
    const char *rdma_offer, *rdma_offer_kernels;

    /* DCBX */
    bool dcbx_zero_is_firmware; /* else the firmware's agent is switched outside dcbnl */
    const char *dcbx_hint;      /* what to do when it refuses host mode */
    bool dcbx_interrupts;
    bool dcbx_one_way; /* it takes firmware mode, starts no agent, and refuses the way back */
    bool dcbx_hidden;  /* its mode does not say who decides, and setting one starts the firmware's agent */
    bool keeps_first_answer; /* under the firmware's agent, every GET gives what the first one found */

    /* DSCP entries */
    bool sparse_dscp;           /* only the entries in use are managed */
    bool app_replaces;          /* a new entry replaces its DSCP's old one */
    bool app_error_drops_trust; /* a failed entry leaves pcp in force behind the other entries */
    bool app_singly;            /* its status stops a message even on success */
    bool app_interrupts;
    bool pcp_resets_pfc;     /* deleting the last entry switches PFC off */
    bool app_needs_host;     /* it refuses entries under the firmware's agent */
    bool app_lists_refused;  /* an entry that firmware refused stays listed */
    bool app_outlasts_reset; /* so do those that firmware has forgotten */

    /* ETS and PFC */
    bool tsa_vendor;
    bool ets_interrupts;
    bool shares_of_used_tcs; /* the others' do not count, and a single one reads 100 */
    bool prio_tc_fixed_with_dscp;
    bool pfc_needs_ets;
    bool pfc_interrupts;
    bool pause_interrupts;
    bool pause_with_autoneg; /* a write must say of autonegotiation what the link does */
    bool no_dcb_in_bond;
    bool dcb_reopens; /* a DCB write closes the interface, and opens it even if it was down */
    RateRounding rate_rounding;
} Quirks;

/* An unknown driver gets the standard's behaviour. */
const Quirks *quirks_for(const Port *port);
