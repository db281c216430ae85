/* What to write now, and why not the rest. Planning reads no device and changes nothing. */
#pragma once

#include "roced/engine/pass.h"

typedef enum Action {
    ACTION_NONE, /* there is no difference that a write could remove */
    ACTION_WITHHOLD,
    ACTION_WRITE_NEXT, /* once the writes of this plan have been read back */
    ACTION_WRITE,
} Action;

/* In the order in which the rules are asked. */
typedef enum Reason {
    REASON_NONE,
    REASON_NOT_OURS,
    REASON_HELD,
    REASON_REPORT,
    REASON_ONLY_ON_REQUEST,
    REASON_CONTESTED,
    REASON_BACKOFF,
    REASON_TOO_COSTLY,
    REASON_SAFE,
    REASON_WAITS,        /* for another step */
    REASON_LEG_RECOVERS, /* another leg of its bond is not back yet */
    REASON_LAST_LEG,     /* no other leg of its bond has a link */
} Reason;

typedef struct Decision {
    Action action;
    const Value *value; /* to be written */
    bool puts_back;     /* value is that from before the change */

    Reason reason;
    const Step *blocker; /* for REASON_WAITS, and when it puts back; may be NULL */
    const Member *leg;   /* for REASON_LEG_RECOVERS */
    usec_t until;        /* when the reason may end with no event; 0 for never */
} Decision;

typedef struct Plan {
    Decision *decisions; /* one for each step */
    bool ends_change;    /* no traffic is worse off, and nothing on the path is left to write */
} Plan;

Plan plan_make(const Pass *pass);
void plan_done(Plan *plan);
#define AUTO_PLAN CLEANUP(plan_done) Plan

static inline Decision *plan_decision(const Plan *plan, const Step *step)
{
    return &plan->decisions[step->index];
}

bool plan_writes(const Plan *plan, const Pass *pass);
/* Whether the step is written now, and that interrupts a running port. */
bool plan_interrupts(const Pass *pass, const Plan *plan, const Step *step);
/* Whether the step is to be written once the legs of a bond have taken their turns. */
bool plan_queues(const Plan *plan, const Step *step);
/* The same setting of another leg, if that is written now to the RDMA device that both have. */
const Step *plan_find_twin(const Pass *pass, const Plan *plan, const Step *step);

/* The rules, for plan_make() alone. */

/* plan-licence.c: whether policy and history allow a write to one setting. */
Decision licence_to_write(const Pass *pass, const Step *step);
Decision licence_to_put_back(const Pass *pass, const Step *step);

/* plan-path.c: withholds, or puts back, what would leave traffic worse off. Returns whether any is now. */
bool path_guard(const Pass *pass, Plan *plan);
/* Whether the port is dropping traffic that the plan's writes to it would protect. */
bool path_is_lossy_now(const Pass *pass, const Plan *plan, const Member *port);
/* Sets ret[] for each member whose traffic would be worse off if its ToS moved before any flow control. */
void path_find_early_markings(const Pass *pass, const Plan *plan, bool *ret);
