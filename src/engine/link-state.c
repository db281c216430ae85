#include "roced/engine/link-state.h"

/* A link that lost carrier this recently is probably retraining, with its jobs still alive. */
#define JOBS_SURVIVE (10 * USEC_PER_SEC)
#define RECOVERY_PATIENCE (30 * USEC_PER_SEC)
/* For the bond to take a leg back into use once that has carrier again. */
#define BOND_SETTLE (2 * USEC_PER_SEC)
/* A driver may flap the link and then refuse the write. That shows within this time. */
#define REFUSAL_DOUBT USEC_PER_SEC

void link_state_reset(LinkState *state)
{
    *state = (LinkState){.flaps = state->flaps};
}

void link_state_follow(LinkState *state, const Link *link, usec_t now)
{
    bool lost =
        state->seen && (link->carrier_losses != state->carrier_losses || (state->carrier && !link->carrier));
    bool gained = state->seen && link->carrier && (lost || !state->carrier);

    if (link->carrier || !link->up)
        state->carrier_lost_at = 0;
    else if (lost)
        state->carrier_lost_at = now;

    if (state->interrupted_at > 0) {
        bool showed = link->carrier_losses != state->losses_before_interruption;
        bool back = link->carrier && (showed || now >= state->interrupted_at + FLAP_SHOWS_WITHIN);
        gained |= back && link_is_retraining(state, now);
        if (back || !link->up)
            state->interrupted_at = 0;
    }
    if (gained)
        state->steady_at = now + BOND_SETTLE;

    state->seen = true;
    state->carrier = link->carrier;
    state->carrier_losses = link->carrier_losses;
}

void link_state_interrupt(LinkState *state, usec_t now)
{
    state->interrupted_at = now;
    state->losses_before_interruption = state->carrier_losses;
}

void link_state_retract(LinkState *state, const LinkState *before, bool refused, usec_t now)
{
    *state = *before;
    if (refused)
        state->steady_at = MAX(state->steady_at, now + REFUSAL_DOUBT);
}

bool link_is_running(const LinkState *state, usec_t now)
{
    return state->carrier || (state->carrier_lost_at > 0 && now < state->carrier_lost_at + JOBS_SURVIVE);
}

bool link_is_retraining(const LinkState *state, usec_t now)
{
    return state->interrupted_at > 0 && now < state->interrupted_at + RECOVERY_PATIENCE;
}

bool link_is_recovering(const LinkState *state, usec_t now)
{
    return link_is_retraining(state, now) ||
           (state->carrier ? now < state->steady_at : link_is_running(state, now));
}

usec_t link_state_next_change(const LinkState *state, usec_t now)
{
    usec_t next = USEC_NEVER;
    if (link_is_retraining(state, now))
        next = state->interrupted_at + (state->carrier ? FLAP_SHOWS_WITHIN : RECOVERY_PATIENCE);
    if (!state->carrier && link_is_running(state, now))
        next = MIN(next, state->carrier_lost_at + JOBS_SURVIVE);
    return next;
}
