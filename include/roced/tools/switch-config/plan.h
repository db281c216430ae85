/* What a port's configuration asks of its switch, and how each vendor spells that. */
#pragma once

#include "roced/cli/port-qos.h"
#include "roced/settings/setting.h"

typedef struct SwitchPlan {
    bool infiniband; /* then nothing else applies */
    bool dcbx;       /* the switch tells the NIC */
    bool ecn;
    bool trusts_dscp;
    uint8_t dscp_map[DSCPS];
    uint8_t pfc;
    unsigned dscp, priority; /* of RoCE */
    unsigned cnp_dscp, cnp_priority;
    unsigned share; /* RoCE's percent of the link; 0 if the host gives none */
    unsigned mtu;
    unsigned cable_length;
} SwitchPlan;

/* mtu is the interface's, for when none is declared. -ENODATA if nothing declared concerns a switch. */
int switch_plan_from_settings(const Settings *settings, unsigned mtu, SwitchPlan *ret);
/* Makes plan serve other's port too. Returns NULL, or in what they contradict each other.
 * usual_share is the vendor's. */
const char *switch_plan_merge(SwitchPlan *plan, const SwitchPlan *other, unsigned usual_share);
/* Whether a switch has to be told of this DSCP: RoCE's, the CNPs', and those off the usual DSCP / 8. */
bool switch_plan_maps(const SwitchPlan *plan, unsigned dscp);
/* One sentence. */
NEVER_NULL char *switch_plan_describe(const SwitchPlan *plan);

typedef struct SwitchScript {
    const SwitchPlan *plan;
    const Strv *interfaces;  /* the switch's ports, at least one */
    const char *switch_name; /* for InfiniBand */
    Strv lines;
    Strv unconfirmed; /* which syntax could not be checked against the vendor's manual */
    Strv notes;
} SwitchScript;

void switch_script_done(SwitchScript *script);

typedef struct SwitchVendor {
    const char *name;
    const char *title;
    const char *comment;   /* what begins a comment line */
    const char *interface; /* an example of a port's name */
    const char *verify;    /* commands that show the result */
    void (*ethernet)(SwitchScript *script);
    void (*infiniband)(SwitchScript *script); /* may be NULL */
    unsigned usual_share;                     /* where the host gives none; 0 if the lines carry no share */
    bool lacks_dcbx;
} SwitchVendor;

const SwitchVendor *switch_vendor_find(const char *name);
