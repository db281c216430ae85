/* What a port's link has been through lately. Every answer follows from times, so none can be left stale. */
#pragma once

#include "roced/base/clock.h"
#include "roced/kernel/link.h"

/* The driver reports the loss of carrier a little after the write that causes it. */
#define FLAP_SHOWS_WITHIN (2 * USEC_PER_SEC)

typedef struct LinkState {
    bool seen; /* the next two have been read */
    bool carrier;
    uint32_t carrier_losses;

    usec_t carrier_lost_at; /* 0 while it has carrier, or is down */
    usec_t interrupted_at;  /* 0 once the link is back from an interruption of ours */
    uint32_t losses_before_interruption;
    usec_t steady_at; /* until then, a bond may not have taken it back into use */
    uint64_t flaps;   /* those that we have caused since the boot */
} LinkState;

/* For a new interface. */
void link_state_reset(LinkState *state);
void link_state_follow(LinkState *state, const Link *link, usec_t now);
/* Just before a write that interrupts it. */
void link_state_interrupt(LinkState *state, usec_t now);
/* That write was not made, or was refused. before is the state before it. */
void link_state_retract(LinkState *state, const LinkState *before, bool refused, usec_t now);

/* Whether the port may be carrying traffic. */
bool link_is_running(const LinkState *state, usec_t now);
/* Whether it is still expected back from an interruption of ours. */
bool link_is_retraining(const LinkState *state, usec_t now);
/* Whether a bond cannot count on this leg now, but should be able to soon. */
bool link_is_recovering(const LinkState *state, usec_t now);
/* When one of these answers may change with no event; USEC_NEVER if none can. */
usec_t link_state_next_change(const LinkState *state, usec_t now);
