/* Whether policy and history allow a write to one setting. The first rule that objects gives the reason. */
#include "roced/engine/plan.h"

static Decision withhold(Reason reason, usec_t until)
{
    return (Decision){.action = ACTION_WITHHOLD, .reason = reason, .until = until};
}

static Reason lack_of_licence(const Step *step, bool requested)
{
    const Member *member = step->member;
    if (!member->ours)
        return REASON_NOT_OURS;
    if (step_is_on_rdma_device(step) ? member->rdma_hold : member->hold)
        return REASON_HELD;
    return !requested && member->subject->policy == DRIFT_REPORT ? REASON_REPORT : REASON_NONE;
}

static bool may_interrupt(const Step *step, bool requested, usec_t now)
{
    const Subject *subject = step->member->subject;
    const Episode *episode = &step->history->episode;
    if (episode->withheld || (requested && subject->request.safe))
        return false;
    bool part_of_arrival = episode->cause == CAUSE_HOTPLUG && arrival_is_recent(&subject->arrival, now);
    return requested || subject->policy != DRIFT_REPAIR_SAFE || part_of_arrival;
}

/* A write that interrupts nothing has a cost only through those that would be put back for its failure. */
static bool try_may_cost(const Pass *pass, const Step *step)
{
    STEP_FOREACH(other, pass)
        if (other->setting->disruptive && other->setting->status == STATUS_DRIFTED &&
            (other == step || step_is_on_path(other) || other->setting->group == step->setting->group))
            return true;
    return false;
}

Decision licence_to_write(const Pass *pass, const Step *step)
{
    const Setting *setting = step->setting;
    if (!step->history || setting->status != STATUS_DRIFTED || setting->remedy == REMEDY_NONE)
        return (Decision){.action = ACTION_NONE};

    const Episode *episode = &step->history->episode;
    usec_t now = pass->now;
    bool requested = step_is_requested(step, now), running = member_is_running(step->member, now);
    bool interrupts = setting->disruptive && running;

    Reason reason = lack_of_licence(step, requested);
    if (reason != REASON_NONE)
        return withhold(reason, 0);
    if (!requested && setting->remedy == REMEDY_ON_REQUEST)
        return withhold(REASON_ONLY_ON_REQUEST, 0);

    bool repair = !requested && !step->tried && !episode->excused && setting->remedy != REMEDY_REPEAT;
    if (repair && now < episode->contested_until)
        return withhold(REASON_CONTESTED, episode->contested_until);
    if (repair && history_is_worn_out(step->history, interrupts, step->rival_runs, now))
        return withhold(REASON_CONTESTED, now + CONTEST_WINDOW);

    if (running && episode->costly_failures >= COSTLY_FAILURES_MAX && try_may_cost(pass, step))
        return withhold(REASON_TOO_COSTLY, 0);
    if (step->failed || now < episode->backoff.retry_at)
        return withhold(REASON_BACKOFF, episode->backoff.retry_at);
    if (interrupts && !may_interrupt(step, requested, now))
        return withhold(REASON_SAFE, 0);
    return (Decision){.action = ACTION_WRITE, .value = &setting->want};
}

static const Value *value_to_put_back(const Step *step)
{
    const Setting *setting = step->setting;
    const Value *before = change_find(&step->member->subject->change, setting->key);
    /* A value with text is one that no write can give. */
    return before && !before->text && setting->known && !value_equal(setting->key, before, &setting->have)
               ? before
               : NULL;
}

/* One write carries a whole group. */
static bool put_back_interrupts(const Step *step)
{
    VEC_FOREACH(other, &step->member->steps)
        if (other->interrupts && other->setting->group == step->setting->group && value_to_put_back(other))
            return true;
    return false;
}

Decision licence_to_put_back(const Pass *pass, const Step *step)
{
    const Subject *subject = step->member->subject;
    const Change *change = &subject->change;
    const Value *before = value_to_put_back(step);
    if (!before)
        return (Decision){.action = ACTION_NONE};

    bool overwritten = change_is_overwritten(change, step->setting);
    bool requested = pass->now < change->requested_until && !overwritten;
    Reason reason = lack_of_licence(step, requested);
    if (reason != REASON_NONE)
        return withhold(reason, 0);
    if (step->put_back || pass->now < change->backoff.retry_at)
        return withhold(REASON_BACKOFF, change->backoff.retry_at);

    /* A change that began on an idle port says nothing about interrupting it now. Nor does one that a rival
     * has overwritten. */
    bool careful = (subject->policy == DRIFT_REPAIR_SAFE && !requested) || change->safe ||
                   (step->history && step->history->episode.withheld);
    if (careful && put_back_interrupts(step) && (!change->began_running || overwritten) &&
        member_is_running(step->member, pass->now))
        return withhold(REASON_SAFE, 0);
    return (Decision){.action = ACTION_WRITE, .value = before, .puts_back = true};
}
