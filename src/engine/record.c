/* Writes, in the histories and as events. */
#include "roced/engine/record.h"

#include "roced/base/log.h"

#define ONLY_FOR_ROOM "written only to make room for another key"

static Cause cause_of(const Pass *pass, const Step *step)
{
    if (step->put_back || !step->history)
        return step->member->subject->change.cause;
    return step_is_requested(step, pass->now) ? CAUSE_REQUEST : step->history->episode.cause;
}

static void emit(const Pass *pass, const Step *step, Event event, const Value *old, const Value *new)
{
    const Setting *setting = step->setting;
    const Subject *subject = step->member->subject;
    AUTO_FREE char *old_text = old ? value_format(setting->key, old) : NULL,
                   *new_text = new ? value_format(setting->key, new) : NULL;

    event.port = subject_name(subject);
    event.key = setting->name;
    event.old_value = old_text;
    event.new_value = new_text;
    event.source = setting->source;
    event.has_caller = event.cause == CAUSE_REQUEST;
    event.caller = step->put_back ? subject->change.caller : subject->request.caller;
    engine_emit(pass->engine, &event);
}

void record_event(const Pass *pass, const Step *step, EventKind kind, const Value *old, const Value *new,
                  const char *detail)
{
    emit(pass, step, (Event){.kind = kind, .cause = cause_of(pass, step), .detail = detail}, old, new);
}

void record_drift(const Pass *pass, const Step *step, const Value *have, const char *detail)
{
    if (!step->history->drift_announced)
        record_event(pass, step, EVENT_DRIFT, have, &step->setting->want, detail);
    step->history->drift_announced = true;
}

char *record_describe_blocker(const Step *step, const Step *blocker)
{
    if (!blocker)
        return xstrdup("another change");
    bool elsewhere = blocker->member != step->member;
    return xasprintf("the %s change%s%s", blocker->setting->name, elsewhere ? " on " : "",
                     elsewhere ? subject_name(blocker->member->subject) : "");
}

/* An undeclared key gets one when it is put back. */
static History *history_of(const Step *step)
{
    return step->history ?: histories_get(&step->member->subject->histories, step->setting);
}

static void log_write(const Pass *pass, const Step *step, Cause cause, const Value *old, const Value *new,
                      const char *detail)
{
    emit(pass, step, (Event){.kind = EVENT_APPLIED, .cause = cause, .detail = detail}, old, new);
    history_of(step)->writes[cause]++;
}

static void settle_attempt(const Pass *pass, const Step *step, History *history)
{
    const Setting *setting = step->setting;
    const Attempt *attempt = &history->attempt;
    if (attempt->state == ATTEMPT_NONE || !setting->known)
        return;

    bool reached = value_equal(setting->key, &setting->have, &attempt->to) ||
                   (step->history && setting->status == STATUS_OK &&
                    value_equal(setting->key, &setting->want, &attempt->to));
    bool ours = reached || value_is_on_the_way(setting->key, &setting->have, &attempt->from, &attempt->to);
    if (attempt_is_unlogged(attempt) && ours && !value_equal(setting->key, &setting->have, &attempt->from))
        log_write(pass, step, attempt->cause, &attempt->from, reached ? &attempt->to : &setting->have,
                  reached
                      ? "logged late, because it could not be read back at the time"
                      : "logged late and as it is found now, because it could not be read back at the time");

    /* There is nothing to put back, and what the key had then may be out of date. */
    Change *change = &step->member->subject->change;
    const Value *before = change_find(change, setting->key);
    if (!ours && before && value_equal(setting->key, before, &attempt->from))
        change_forget(change, setting->key);
    history_end_attempt(history);
}

void record_readings(Pass *pass)
{
    STEP_FOREACH(step, pass) {
        Subject *subject = step->member->subject;
        History *history = step->history ?: histories_find(&subject->histories, step->setting->name);
        if (!history || !step->member->ours)
            continue;
        if (step->differed && step->setting->remedy != REMEDY_REPEAT)
            request_note_difference(&subject->request, step->setting->name);
        settle_attempt(pass, step, history);
        history_follow_carrier(history, subject->link.carrier_losses, pass->now);
        if (step->history)
            history->memo = step->setting->memo;
    }
}

static bool is_about_to_change(const Plan *plan, const Step *step)
{
    const Decision *decision = plan_decision(plan, step);
    if (decision->action != ACTION_WRITE_NEXT)
        return decision->action == ACTION_WRITE;
    /* The write that it follows may make room for it. */
    return step->setting->group->follows && decision->blocker && decision->blocker->member == step->member &&
           plan_decision(plan, decision->blocker)->action == ACTION_WRITE;
}

/* Room for one key of a group can be made by moving another that is right, and moving it back. */
static const Step *find_displacer(const Plan *plan, const Step *step)
{
    const Group *group = step->setting->group;
    if (!group->follows || !step->history || !step->setting->known)
        return NULL;
    VEC_FOREACH(other, &step->member->steps)
        if (other->setting->group == group && is_about_to_change(plan, other))
            return other;
    return NULL;
}

static void begin_attempt(const Step *step, Cause cause, const Value *to)
{
    History *history = history_of(step);
    history_end_attempt(history);
    history->attempt = (Attempt){
        .state = ATTEMPT_BEGUN,
        .cause = cause,
        .from = value_copy(&step->setting->have),
        .to = value_copy(to),
    };
}

/* A write can change the other keys of its group too, and the one that it displaces. */
static void note_undo(const Pass *pass, const Step *step)
{
    Subject *subject = step->member->subject;
    const Group *group = step->setting->group;
    const Request *request = step_is_requested(step, pass->now) ? &subject->request : NULL;
    bool running =
        member_is_running(step->member, pass->now) && (step->interrupts || !change_is_open(&subject->change));
    VEC_FOREACH(other, &step->member->steps) {
        bool carried = other == step || (other->setting->group == group && group->write);
        if (step_is_on_path(other) && (carried || streq_ptr(other->setting->name, group->displaces)))
            change_add(&subject->change, other->setting, cause_of(pass, step), running, request);
    }
}

static void note_attempt(const Pass *pass, const Decision *decision, const Step *step)
{
    const Setting *setting = step->setting;
    History *history = history_of(step);
    Cause cause = decision->puts_back ? step->member->subject->change.cause : cause_of(pass, step);
    begin_attempt(step, cause, decision->value);
    history->memo.outcome_lost = setting->group->review != NULL;

    if (!history->has_original && !decision->puts_back) {
        history->original = value_copy(&setting->have);
        history->has_original = true;
    }
    if (step_is_on_path(step) && !decision->puts_back)
        note_undo(pass, step);
}

/* Other interruptions rebuild the queues and keep the link, which matters only to a bond. */
static bool needs_recovery(const Pass *pass, const Plan *plan, const Step *step)
{
    const Member *member = step->member;
    return plan_interrupts(pass, plan, step) &&
           (setting_drops_link(&member->target, step->setting) || member->subject->port->link.bond_member);
}

void record_intent(Pass *pass, const Plan *plan)
{
    MEMBER_FOREACH(member, pass) {
        Subject *subject = member->subject;
        bool any = false;
        member->link_before = subject->link;
        VEC_FOREACH(step, &member->steps) {
            if (!is_about_to_change(plan, step))
                continue;
            any = true;
            note_attempt(pass, plan_decision(plan, step), step);
            if (needs_recovery(pass, plan, step))
                link_state_interrupt(&subject->link, pass->now);
        }
        VEC_FOREACH(step, &member->steps) {
            const Step *displacer = is_about_to_change(plan, step) ? NULL : find_displacer(plan, step);
            if (displacer)
                begin_attempt(step, history_of(displacer)->attempt.cause, &step->setting->have);
        }
        if (!any)
            continue;
        /* One write can move several keys. */
        VEC_FOREACH(step, &member->steps)
            if (is_about_to_change(plan, step) || !change_is_overwritten(&subject->change, step->setting))
                change_unsettle(&subject->change, step->setting);
        engine_save(pass->engine, subject);
    }
}

static char *explain_failure(const Step *step, const Outcome *outcome)
{
    const Setting *setting = step->setting;
    if (setting->known && setting->status == STATUS_FAILED && setting->detail)
        return xstrdup(setting->detail);
    if (outcome->explanation)
        return xstrdup(outcome->explanation);
    if (outcome->error < 0)
        return xasprintf("the write was refused: %s", strerror(-outcome->error));
    if (!setting->known)
        return xasprintf("it was written, but cannot be read back: %s", strempty(setting->detail));

    AUTO_FREE char *have = value_format(setting->key, &setting->have);
    if (outcome->result == RESULT_NOT_TRIED)
        return xasprintf("it was written, but a later write changed it to %s", have);
    return outcome->changed
               ? xasprintf("the write was accepted, but it reads back as %s", have)
               : xasprintf("the write was accepted, but the value did not change: it reads back as %s", have);
}

static void note_failure(const Pass *pass, Step *step, const Outcome *outcome)
{
    Episode *episode = &step->history->episode;
    step->failed = true;
    history_note_failure(step->history, explain_failure(step, outcome), pass->now);

    /* What the driver accepted, a rival may have overwritten. One such try must not use up the budget. */
    bool surely_failed = outcome->error < 0 || episode->backoff.failures > 1;
    if (outcome->interrupts && outcome->changed && surely_failed) {
        episode->costly_failures++;
    } else if (outcome->interrupts) {
        episode->losses_before_failure = step->member->subject->link.carrier_losses;
        episode->blame_until = pass->now + FLAP_SHOWS_WITHIN;
    }
}

/* What was put back for the sake of a failed write must follow it now, or the change would stay half made. */
static void release_put_backs(const Pass *pass)
{
    STEP_FOREACH(step, pass)
        if (step->history)
            step->history->episode.put_backs.retry_at = 0;
}

static void note_success(const Pass *pass, const Step *step, const Outcome *outcome)
{
    Episode *episode = &step->history->episode;
    if (step_is_on_path(step) && episode->backoff.failures > 0)
        release_put_backs(pass);
    history_clear_failure(step->history);

    if (step_is_requested(step, pass->now))
        episode->contested_until = 0;
    else if (episode->excused || !step->differed || outcome->remedy == REMEDY_REPEAT)
        return;
    else if (episode->cause == CAUSE_DRIFT)
        history_note_repair(step->history, outcome->interrupts, pass->now);
    else if (outcome->interrupts)
        episode->first_interruption = pass->now;
}

static void record_write(const Pass *pass, Step *step, const Outcome *outcome)
{
    const Setting *setting = step->setting;
    Cause cause = cause_of(pass, step);
    step->tried = true;
    if (step->differed && step->history->episode.cause == CAUSE_DRIFT && outcome->remedy != REMEDY_REPEAT)
        record_drift(pass, step, &step->found, NULL);

    if (outcome->result == RESULT_APPLIED) {
        /* A write that was refused and changed nothing may have become needless by another. */
        if (outcome->error == 0 || outcome->changed)
            log_write(pass, step, cause, &outcome->before, &setting->want, outcome->note);
        note_success(pass, step, outcome);
        return;
    }

    bool gone = setting->status == STATUS_PENDING || step->member->target.stale;
    if (outcome->result == RESULT_UNVERIFIED)
        log_write(pass, step, cause, &outcome->before, &setting->want,
                  gone ? "not read back, because the device changed meanwhile"
                       : "not read back, because it cannot be read");
    else if (outcome->changed)
        log_write(pass, step, cause, &outcome->before, &setting->have,
                  outcome->error < 0
                      ? "the write failed part of the way"
                      : "as read back; the device or another program changed what was written");
    else if (outcome->moved && setting->known && setting->group->follows)
        log_write(pass, step, cause, &outcome->before, &setting->have, ONLY_FOR_ROOM);
    if (!gone)
        note_failure(pass, step, outcome);
}

static void record_put_back(const Pass *pass, const Decision *decision, Step *step, const Outcome *outcome)
{
    Change *change = &step->member->subject->change;
    AUTO_FREE char *blocker = record_describe_blocker(step, decision->blocker);
    step->put_back = true;
    if (step->history) {
        step->history->episode.excused = true;
        backoff_note_failure(&step->history->episode.put_backs, pass->now);
        if (change->cause != CAUSE_REQUEST)
            step->history->episode.cause = change->cause;
    }

    bool unverified = outcome->result == RESULT_UNVERIFIED;
    if (outcome->changed || unverified) {
        AUTO_FREE char *detail =
            xasprintf("put back, because %s cannot be made%s", blocker, unverified ? "; not read back" : "");
        log_write(pass, step, change->cause, &outcome->before,
                  unverified ? decision->value : &step->setting->have, detail);
    }
    if (outcome->result != RESULT_FAILED)
        return;

    AUTO_FREE char *cause = explain_failure(step, outcome),
                   *detail = xasprintf("it cannot be put back: %s", cause);
    if (change->backoff.failures == 0)
        record_event(pass, step, EVENT_FAILED, &outcome->before, decision->value, detail);
}

static void record_step(const Pass *pass, const Plan *plan, Step *step, const Outcome *outcome)
{
    const Decision *decision = plan_decision(plan, step);
    if (outcome->moved && outcome->watched && !step->setting->known && outcome->result != RESULT_UNVERIFIED) {
        log_write(pass, step, cause_of(pass, step), &outcome->before, &step->setting->want,
                  "only part of the way, and not read back");
        history_end_attempt(history_of(step));
    }

    if (outcome->result != RESULT_NOT_TRIED && decision->puts_back)
        record_put_back(pass, decision, step, outcome);
    else if (outcome->result != RESULT_NOT_TRIED)
        record_write(pass, step, outcome);
    else if (outcome->changed || (outcome->moved && outcome->watched && step->setting->known))
        log_write(pass, step, history_of(step)->attempt.cause ?: cause_of(pass, step), &outcome->before,
                  &step->setting->have, outcome->changed ? "by the write of another key" : ONLY_FOR_ROOM);
    else if (step->tried && !step->failed && !step->put_back && step->setting->status == STATUS_DRIFTED)
        note_failure(pass, step, outcome);

    History *history =
        step->history ?: histories_find(&step->member->subject->histories, step->setting->name);
    if (step->history)
        history->memo = step->setting->memo;
    if (!history || history->attempt.state != ATTEMPT_BEGUN ||
        (!outcome->planned && !find_displacer(plan, step)))
        return;
    if (outcome->result == RESULT_UNVERIFIED)
        history->attempt.state = ATTEMPT_UNVERIFIED;
    else if (outcome->result == RESULT_LOST && !step->setting->known)
        history->attempt.state = ATTEMPT_CUT_OFF;
    /* A write that failed, or that made room for this one, may have changed it all the same. */
    else if (step->setting->known || !outcome->watched || step->setting->status == STATUS_PENDING)
        history_end_attempt(history);
}

/* Returns whether a put-back interrupted the port. */
static bool record_member(const Pass *pass, const Plan *plan, Member *member, const Outcomes *outcomes)
{
    Subject *subject = member->subject;
    bool tried = false, interrupted = false, flapped = false, costly = false, stuck = false;
    VEC_FOREACH(step, &member->steps) {
        const Decision *decision = plan_decision(plan, step);
        const Outcome *outcome = &outcomes->items[step->index];
        record_step(pass, plan, step, outcome);
        if (outcome->result == RESULT_NOT_TRIED)
            continue;

        log_debug("%s: %s %s: result %d, error %d", subject_name(subject) ?: "host",
                  decision->puts_back ? "put back" : "wrote", step->setting->name, outcome->result,
                  outcome->error);
        bool took_effect = outcome->interrupts && (outcome->changed || outcome->result < RESULT_FAILED);
        tried |= outcome->interrupts;
        interrupted |= took_effect;
        flapped |= took_effect && setting_drops_link(&member->target, step->setting);
        costly |= took_effect && decision->puts_back;
        stuck |= decision->puts_back && outcome->result == RESULT_FAILED;
    }

    subject->link.flaps += flapped;
    if (!interrupted && subject->link.interrupted_at != member->link_before.interrupted_at)
        link_state_retract(&subject->link, &member->link_before, tried, pass->now);
    else if (subject->link.interrupted_at != member->link_before.interrupted_at)
        link_state_interrupt(&subject->link, pass->now);
    if (stuck)
        backoff_note_failure(&subject->change.backoff, pass->now);
    return costly;
}

void record_outcomes(Pass *pass, const Plan *plan, const Outcomes *outcomes)
{
    MEMBER_FOREACH(member, pass)
        pass->costly |= record_member(pass, plan, member, outcomes);

    /* An interruption to put things back is charged once to each write that fails, before it or after. */
    if (!pass->costly)
        return;
    STEP_FOREACH(step, pass)
        if (!step->charged && step_is_on_path(step) && step->history &&
            step->history->episode.backoff.failures > 0) {
            step->charged = true;
            step->history->episode.costly_failures++;
            step->history->episode.blame_until = 0;
        }
}
