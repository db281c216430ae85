/* How each driver departs from the standard. No other file names a driver's habits. */
#pragma once

#include "roced/device/port.h"

typedef enum RateRounding {
    RATE_EXACT,
    RATE_MLX5, /* down, to an 8-bit count of 100 Mbit/s or 1 Gbit/s */
    RATE_UP,   /* up, to 100 Mbit/s */
} RateRounding;

typedef struct Quirks {
    const char *driver;
    /* A line that rocectl init proposes beside profile: lossless, and why. */
    struct {
        const char *line, *reason;
    } proposed;

    /* What it has. */
    bool dscp;
    bool max_rate;
    bool buffers;
    bool cable_length;
    bool stall_timeout;
    bool dcqcn;        /* the ecn/ tree with OFED, debugfs without */
    bool forced_tos;   /* with OFED */
    bool vendor_tools; /* mstconfig and mstreg reach it */
    bool hardware_lag; /* a bond of one card's ports has one RDMA device, on the first */

    /* DCBX */
    bool dcbx_zero_is_firmware; /* else the firmware's agent is switched outside dcbnl */
    const char *dcbx_hint;      /* what to do when it refuses host mode */
    bool dcbx_interrupts;

    /* DSCP entries */
    bool sparse_dscp;           /* only the entries in use are managed */
    bool app_replaces;          /* a new entry replaces its DSCP's old one */
    bool app_error_drops_trust; /* a failed entry leaves pcp in force behind the other entries */
    bool app_singly;            /* its status stops a message even on success */
    bool app_interrupts;

    /* ETS and PFC */
    bool tsa_vendor;
    bool ets_interrupts;
    bool shares_of_used_tcs; /* the others' do not count, and a single one reads 100 */
    bool prio_tc_fixed_with_dscp;
    bool pfc_needs_ets;
    bool pfc_interrupts;
    bool pause_interrupts;
    bool no_dcb_in_bond;
    RateRounding rate_rounding;
} Quirks;

/* An unknown driver gets the standard's behaviour. */
const Quirks *quirks_for(const Port *port);
