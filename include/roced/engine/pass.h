/* One pass: read, then plan, execute and record until the plan has no write left.
 *
 * It covers one subject, until a write could bear on others. Then it covers all that share the traffic's
 * path: the PF, its VFs, and the other legs of its bond. */
#pragma once

#include "roced/engine/engine.h"
#include "roced/settings/group.h"

typedef struct Member Member;

/* One setting in a pass. */
typedef struct Step {
    size_t index; /* in the pass, and so in its plans and outcomes */
    Member *member;
    Setting *setting;
    History *history; /* NULL for a key on the path that is only read, because it is not declared */

    bool interrupts;       /* a write would, to whichever value */
    bool rival_runs;       /* read only if it has been repaired lately */
    bool sibling_conflict; /* setting->conflict belongs to this pass */

    /* What this pass has found and done. */
    bool differed; /* at the first read */
    Value found;   /* then */
    bool tried, failed, put_back;
    bool charged; /* for the put-backs of this pass */
} Step;

/* One subject in a pass. */
struct Member {
    size_t index;
    Subject *subject;
    Stage stage;
    Target target;
    Settings undeclared;
    VEC(Step) steps;

    bool ours; /* it is managed, and this engine is to write it; else it is only read */
    const Hold *hold;
    const Hold *rdma_hold; /* its own, or that of a leg that shares its RDMA device */
    bool rejoining;        /* its bond's updelay is running */
    LinkState link_before; /* the present round of writes */
};

typedef struct Pass {
    Engine *engine;
    VEC(Member *) members; /* the first is the one that was due */
    size_t step_count;
    bool whole_path; /* every key on the path has been read, declared or not */
    bool costly;     /* a put-back has interrupted a port */
    usec_t now;
} Pass;

#define MEMBER_FOREACH(member, pass)                                                             \
    for (Member **member##_at = (pass)->members.items, *member = NULL;                           \
         member##_at < (pass)->members.items + (pass)->members.count && (member = *member##_at); \
         member##_at++)

/* Every step of every member. A break leaves only the member. */
#define STEP_FOREACH(step, pass)        \
    MEMBER_FOREACH(step##_member, pass) \
        VEC_FOREACH(step, &step##_member->steps)

void pass_run(Engine *engine, Subject *subject, Stage stage);

void pass_read(const Pass *pass, Step *step);
/* Whether an interface was renamed or removed under it, so that nothing more may be written. */
bool pass_is_stale(const Pass *pass);

Step *member_find(const Member *member, const char *name);
bool member_is_running(const Member *member, usec_t now);
/* Whether its stage has the keys on the path. */
bool member_covers_path(const Member *member);
/* Whether the RDMA traffic of one member leaves through the other's Ethernet port. */
bool member_sends_through(const Member *source, const Member *port);

bool step_is_on_path(const Step *step);
bool step_marks_traffic(const Step *step);
/* Whether the legs of a bond may share it. */
bool step_is_on_rdma_device(const Step *step);
bool step_is_requested(const Step *step, usec_t now);
/* Whether it is declared, and was not read to be so. */
bool step_is_behind(const Step *step);
