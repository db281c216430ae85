/* The rules in their order: licence, dependencies, never worse, a bond's turns, and the order of writes. */
#include "roced/engine/plan.h"

/* A bond's updelay ends with no event. */
#define REJOIN_CHECK (500 * USEC_PER_MSEC)

void plan_done(Plan *plan)
{
    free(TAKE(plan->decisions));
}

static bool writes(const Plan *plan, const Step *step)
{
    return plan_decision(plan, step)->action == ACTION_WRITE;
}

static bool is_planned(const Plan *plan, const Step *step)
{
    return plan_decision(plan, step)->action >= ACTION_WRITE_NEXT;
}

bool plan_writes(const Plan *plan, const Pass *pass)
{
    STEP_FOREACH(step, pass)
        if (writes(plan, step))
            return true;
    return false;
}

bool plan_queues(const Plan *plan, const Step *step)
{
    /* A step that is planned waits only for one that goes before it, so this ends. */
    const Decision *decision = plan_decision(plan, step);
    if (decision->action != ACTION_WRITE_NEXT)
        return false;
    return decision->reason == REASON_LEG_RECOVERS ||
           (decision->reason == REASON_WAITS && decision->blocker && plan_queues(plan, decision->blocker));
}

static void postpone(Plan *plan, const Step *step, const Step *until_after)
{
    Decision *decision = plan_decision(plan, step);
    decision->action = ACTION_WRITE_NEXT;
    decision->reason = REASON_WAITS;
    decision->blocker = until_after;
}

/* The step that has to be written before this one can take the value that is planned for it. */
static const Step *prerequisite(const Plan *plan, const Step *step)
{
    const Group *group = step->setting->group;
    const Value *value = plan_decision(plan, step)->value;
    const char *name = group->follows && value ? group->follows(value) : NULL;
    return name ? member_find(step->member, name) : NULL;
}

static bool differs(const Step *step)
{
    const Setting *setting = step->setting;
    return step_is_behind(step) && setting->known &&
           !value_equal(setting->key, &setting->want, &setting->have);
}

/* One write carries the whole group. */
static void withhold_with_group(Plan *plan, const Step *step)
{
    const Group *group = step->setting->group;
    if (group->write && !group->writes_partly)
        VEC_FOREACH(other, &step->member->steps)
            if (other->setting->group == group && plan_decision(plan, other)->action == ACTION_WITHHOLD &&
                writes(plan, step))
                *plan_decision(plan, step) = *plan_decision(plan, other);
}

static void bind_dependants(const Member *member, Plan *plan)
{
    VEC_FOREACH(step, &member->steps) {
        if (!writes(plan, step))
            continue;

        const Step *first = prerequisite(plan, step);
        if (first && differs(first) && !writes(plan, first))
            *plan_decision(plan, step) =
                (Decision){.action = ACTION_WITHHOLD, .reason = REASON_WAITS, .blocker = first};
        withhold_with_group(plan, step);
    }
}

bool plan_interrupts(const Pass *pass, const Plan *plan, const Step *step)
{
    bool disruptive = plan_decision(plan, step)->puts_back ? step->interrupts : step->setting->disruptive;
    return writes(plan, step) && disruptive && member_is_running(step->member, pass->now);
}

static const Step *find_interruption(const Pass *pass, const Plan *plan, const Member *member)
{
    VEC_FOREACH(step, &member->steps)
        if (plan_interrupts(pass, plan, step))
            return step;
    return NULL;
}

static bool changes_flow_control(const Step *step)
{
    return step_is_on_path(step) && !step_marks_traffic(step);
}

/* Why the leg must not be interrupted now, in a decision's reason, leg and until. */
static Decision find_turn(const Pass *pass, const Plan *plan, const Step *step)
{
    const Member *member = step->member;
    bool backed_up = false;
    MEMBER_FOREACH(leg, pass) {
        if (!subjects_share_bond(member->subject, leg->subject))
            continue;
        const LinkState *link = &leg->subject->link;
        if (link_is_recovering(link, pass->now) || leg->rejoining) {
            usec_t until = MIN(link_state_next_change(link, pass->now),
                               link->steady_at > pass->now ? link->steady_at : USEC_NEVER);
            return (Decision){.reason = REASON_LEG_RECOVERS,
                              .leg = leg,
                              .until = until == USEC_NEVER ? pass->now + REJOIN_CHECK : until};
        }
        backed_up |= link->carrier;
    }

    bool requested = plan_decision(plan, step)->puts_back
                         ? pass->now < member->subject->change.requested_until
                         : step_is_requested(step, pass->now);
    bool allowed = backed_up || requested || path_is_lossy_now(pass, plan, member);
    return (Decision){.reason = allowed ? REASON_NONE : REASON_LAST_LEG};
}

/* A leg's flow control changes as a whole, so all of it waits for the part that interrupts. */
static void wait_for_turn(const Pass *pass, Plan *plan, const Member *member, Decision turn)
{
    bool whole = false;
    VEC_FOREACH(step, &member->steps)
        whole |= plan_interrupts(pass, plan, step) && changes_flow_control(step);

    VEC_FOREACH(step, &member->steps)
        if (plan_interrupts(pass, plan, step) ||
            (whole && writes(plan, step) && changes_flow_control(step))) {
            Decision *decision = plan_decision(plan, step);
            decision->action = ACTION_WRITE_NEXT;
            decision->reason = turn.reason;
            decision->leg = turn.leg;
            decision->blocker = turn.blocker ?: decision->blocker;
            decision->until = turn.until;
        }
}

static void guard_bond(const Pass *pass, Plan *plan)
{
    MEMBER_FOREACH(member, pass) {
        const Step *step = find_interruption(pass, plan, member);
        Decision turn =
            step && member->subject->port->link.bond_member ? find_turn(pass, plan, step) : (Decision){0};
        if (turn.reason != REASON_NONE)
            wait_for_turn(pass, plan, member, turn);
    }
}

/* In the order of their IDs, whichever of them was due. */
static void one_leg_at_a_time(const Pass *pass, Plan *plan)
{
    const Step *first = NULL;
    MEMBER_FOREACH(member, pass) {
        const Port *port = member->subject->port;
        const Step *step = port->link.bond_member ? find_interruption(pass, plan, member) : NULL;
        if (step && (!first || strcmp(port->id, first->member->subject->port->id) < 0))
            first = step;
    }
    MEMBER_FOREACH(member, pass)
        if (first && subjects_share_bond(member->subject, first->member->subject))
            wait_for_turn(pass, plan, member, (Decision){.reason = REASON_WAITS, .blocker = first});
}

static bool is_retry(const Plan *plan, const Step *step)
{
    return step_is_on_path(step) && is_planned(plan, step) && !plan_decision(plan, step)->puts_back &&
           step->history->episode.backoff.failures > 0;
}

static bool resets(const Step *step, const Step *other)
{
    const Group *group = step->setting->group;
    return group->resets &&
           streq_ptr(group->resets(step->member->subject->port, step->setting), other->setting->name);
}

/* Whether it is a retry, or cannot be written apart from one. */
static bool goes_with_retry(const Plan *plan, const Step *step)
{
    VEC_FOREACH(other, &step->member->steps)
        if (is_retry(plan, other) &&
            (other->setting->group == step->setting->group || prerequisite(plan, other) == step ||
             prerequisite(plan, step) == other || resets(step, other)))
            return true;
    return false;
}

/* What has failed before goes first, so that each retry does not make and put back the rest again. */
static void retries_first(const Pass *pass, Plan *plan)
{
    const Step *retry = NULL;
    STEP_FOREACH(step, pass)
        if (is_retry(plan, step) && plan_decision(plan, step)->reason != REASON_LAST_LEG &&
            (!retry || !writes(plan, retry)))
            retry = step;
    if (!retry)
        return;

    STEP_FOREACH(step, pass)
        if (step_is_on_path(step) && writes(plan, step) && !plan_decision(plan, step)->puts_back &&
            !goes_with_retry(plan, step))
            postpone(plan, step, retry);
}

/* Make before break: a ToS moves once the flow control that it is to meet has been read back. */
static void markings_last(const Pass *pass, Plan *plan, bool after_writes)
{
    const Step *first = NULL;
    STEP_FOREACH(step, pass)
        if (changes_flow_control(step) &&
            plan_decision(plan, step)->action == (after_writes ? ACTION_WRITE : ACTION_WRITE_NEXT) &&
            (!first || step->setting->group->drops_link))
            first = step;
    if (!first)
        return;

    /* A leg may wait for long, and meanwhile only a ToS that would lose by moving has to. */
    AUTO_FREE bool *early = xcalloc(pass->members.count, sizeof(bool));
    if (!after_writes)
        path_find_early_markings(pass, plan, early);
    STEP_FOREACH(step, pass)
        if (step_marks_traffic(step) && writes(plan, step) &&
            (after_writes || (early[step->member->index] && !plan_decision(plan, step)->puts_back)))
            postpone(plan, step, first);
}

const Step *plan_find_twin(const Pass *pass, const Plan *plan, const Step *step)
{
    if (step->setting->group->scope != SCOPE_RDMA || !step->member->subject->port->link.bond_member)
        return NULL;
    MEMBER_FOREACH(leg, pass) {
        const Step *twin = subjects_share_rdma_device(leg->subject, step->member->subject)
                               ? member_find(leg, step->setting->name)
                               : NULL;
        if (twin && writes(plan, twin))
            return twin;
    }
    return NULL;
}

static void order_writes(const Pass *pass, Plan *plan)
{
    STEP_FOREACH(step, pass) {
        if (!writes(plan, step))
            continue;
        const Step *first = prerequisite(plan, step), *twin = plan_find_twin(pass, plan, step);
        if (first && is_planned(plan, first))
            postpone(plan, step, first);
        else if (twin)
            postpone(plan, step, twin);
    }
}

/* What has been put back stays so for this pass, whatever has changed meanwhile. Later it waits for its
 * back-off, or for the retry of what failed. Returns whether that withholds a write. */
static bool keep_put_backs(const Pass *pass, Plan *plan)
{
    bool retrying = false, any = false;
    STEP_FOREACH(step, pass)
        retrying |= is_retry(plan, step);

    STEP_FOREACH(step, pass) {
        Decision *decision = plan_decision(plan, step);
        usec_t until = step->history ? step->history->episode.put_backs.retry_at : 0;
        if (writes(plan, step) && !decision->puts_back &&
            (step->put_back || (pass->now < until && !retrying))) {
            *decision = (Decision){.action = ACTION_WITHHOLD, .reason = REASON_WAITS, .until = until};
            any = true;
        }
    }
    STEP_FOREACH(step, pass)
        if (!plan_decision(plan, step)->puts_back)
            withhold_with_group(plan, step);
    return any;
}

Plan plan_make(const Pass *pass)
{
    Plan plan = {.decisions = xcalloc(pass->step_count + 1, sizeof(Decision))};
    STEP_FOREACH(step, pass)
        *plan_decision(&plan, step) = licence_to_write(pass, step);
    MEMBER_FOREACH(member, pass)
        bind_dependants(member, &plan);

    /* The guard counts on the writes that it lets through, so it looks again if one of them is withheld. */
    do
        plan.ends_change = pass->whole_path && !path_guard(pass, &plan);
    while (keep_put_backs(pass, &plan));

    STEP_FOREACH(step, pass)
        plan.ends_change &= !step_is_on_path(step) || !writes(&plan, step);

    if (pass->whole_path) {
        guard_bond(pass, &plan);
        markings_last(pass, &plan, false);
        retries_first(pass, &plan);
        one_leg_at_a_time(pass, &plan);
    }
    order_writes(pass, &plan);
    markings_last(pass, &plan, true);
    return plan;
}
