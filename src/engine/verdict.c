/* The end of a pass: each setting's status, what is logged of it, and when to look again. */
#include "roced/base/log.h"
#include "roced/engine/record.h"
#include "roced/settings/path.h"

#define PENDING_PATIENCE (60 * USEC_PER_SEC)
#define QUICKEST_RETRY (50 * USEC_PER_MSEC)
#define SLOWEST_RETRY (4 * USEC_PER_SEC)
/* The event of a rename is on its way. */
#define STALE_RETRY (10 * USEC_PER_MSEC)

static void explain_wait(const Step *step, const Step *blocker)
{
    AUTO_FREE char *what = record_describe_blocker(step, blocker);
    bool failed = blocker && blocker->history && blocker->history->episode.backoff.failures > 0;
    setting_explain(step->setting, "waits for %s%s", what, failed ? ", which failed" : "");
}

static void explain_hold(const Step *step)
{
    const Member *member = step->member;
    AUTO_FREE char *hold = hold_describe(member->hold ?: member->rdma_hold);
    setting_explain(step->setting, "%s%s", member->hold ? "" : "another leg of the bond is ", hold);
}

static Status explain_withheld(const Step *step, const Decision *decision)
{
    Setting *setting = step->setting;
    const char *failure = step->history->episode.failure, *rival = setting->group->rival;
    switch (decision->reason) {
    case REASON_NONE:
    case REASON_NOT_OURS:
        return STATUS_DRIFTED;
    case REASON_HELD:
        explain_hold(step);
        return STATUS_DRIFTED;
    case REASON_REPORT:
        setting_explain(setting, "on-drift is report");
        return STATUS_DRIFTED;
    case REASON_ONLY_ON_REQUEST:
        return STATUS_FAILED;
    case REASON_CONTESTED:
        if (step->rival_runs)
            setting_explain(
                setting, "something keeps changing it back, and %s is running; repairs pause for 10 minutes",
                rival);
        else
            setting_explain(setting, "something keeps changing it back; repairs pause for 10 minutes");
        return STATUS_CONTESTED;
    case REASON_TOO_COSTLY:
        setting_explain(setting, "%s; each try costs the link, so the next is left to rocectl apply",
                        failure ?: "a write that goes with it failed");
        return STATUS_FAILED;
    case REASON_BACKOFF:
        setting_explain(setting, "%s", failure ?: "a write that goes with it failed");
        return STATUS_FAILED;
    case REASON_SAFE:
        setting_explain(setting, "it would interrupt traffic; left for rocectl apply");
        break;
    case REASON_WAITS:
        explain_wait(step, decision->blocker);
        break;
    case REASON_LEG_RECOVERS:
        setting_explain(setting, "waits for %s, the bond's other leg, to come back",
                        subject_name(decision->leg->subject));
        break;
    case REASON_LAST_LEG:
        setting_explain(
            setting, "it would interrupt the bond's last live leg; waits for another, or for rocectl apply");
        break;
    }

    /* A retry that has to wait is still a failure. */
    if (!failure || decision->reason == REASON_SAFE)
        return STATUS_DEFERRED;
    setting_explain(setting, "%s", failure);
    return STATUS_FAILED;
}

static void conclude_pending(const Pass *pass, const Step *step)
{
    Episode *episode = &step->history->episode;
    if (episode->pending_since == 0)
        episode->pending_since = pass->now;
    /* Whatever comes back starts from its default, which is no drift. */
    if (episode->cause == CAUSE_DRIFT)
        episode->cause = CAUSE_HOTPLUG;
    episode->excused = true;

    usec_t waited = pass->now - episode->pending_since;
    if (waited >= PENDING_PATIENCE || step->setting->group->slow)
        step->setting->status = STATUS_UNSUPPORTED;
    else
        subject_wake_at(step->member->subject,
                        pass->now + MIN(MAX(waited / 4, QUICKEST_RETRY), SLOWEST_RETRY));
}

static void conclude_ok(const Pass *pass, const Step *step)
{
    History *history = step->history;
    Episode *episode = &history->episode;
    if (history->drift_announced)
        record_event(pass, step, EVENT_RESOLVED, step->differed ? &step->found : NULL, &step->setting->want,
                     NULL);
    history->drift_announced = false;

    history_clear_failure(history);
    episode->put_backs = (Backoff){0};
    episode->withheld = episode->excused = false;
    if (step->setting->remedy != REMEDY_REPEAT_LATER) {
        string_set(&episode->fault_logged, NULL);
        episode->cause = CAUSE_DRIFT;
    }
}

/* A lasting fault is logged once, and again for whoever asks for another try. */
static void log_fault(const Pass *pass, const Step *step)
{
    const Setting *setting = step->setting;
    Episode *episode = &step->history->episode;
    const char *fault =
        setting->status == STATUS_FAILED && episode->failure ? episode->failure : strempty(setting->detail);
    if (streq_ptr(episode->fault_logged, fault) && !(step->tried && step_is_requested(step, pass->now)))
        return;

    string_set(&episode->fault_logged, fault);
    record_event(pass, step, EVENT_FAILED, setting->known ? &setting->have : NULL, &setting->want,
                 setting->detail);
}

static void conclude_status(const Pass *pass, const Decision *decision, const Step *step)
{
    Setting *setting = step->setting;
    Episode *episode = &step->history->episode;
    if (setting->status == STATUS_PENDING)
        conclude_pending(pass, step);
    else
        episode->pending_since = 0;

    if (step->failed && setting->status != STATUS_OK && decision->reason != REASON_TOO_COSTLY) {
        setting->status = STATUS_FAILED;
        setting_explain(setting, "%s", strempty(episode->failure));
    } else if (setting->status == STATUS_DRIFTED) {
        /* Its value is the declared one, so only the group's own words say what is wrong. */
        AUTO_FREE char *cause = setting->remedy == REMEDY_REPEAT ? TAKE(setting->detail) : NULL;
        setting->status = explain_withheld(step, decision);
        if (cause)
            setting_explain(setting, "%s%s%s", cause, setting->detail ? "; " : "", strempty(setting->detail));
    }
}

static void announce_status(const Pass *pass, const Plan *plan, const Step *step)
{
    const Setting *setting = step->setting;
    Episode *episode = &step->history->episode;
    switch (setting->status) {
    case STATUS_OK:
        conclude_ok(pass, step);
        break;
    case STATUS_DRIFTED:
    case STATUS_DEFERRED:
    case STATUS_CONTESTED:
        if (!pass_is_stale(pass))
            record_drift(pass, step, &setting->have, setting->detail);
        break;
    case STATUS_FAILED:
    case STATUS_UNSUPPORTED:
    case STATUS_UNKNOWN:
        /* The try that is about to be made will tell. */
        if (step->tried || !plan_queues(plan, step))
            log_fault(pass, step);
        break;
    default:
        break;
    }

    if (setting->status == STATUS_CONTESTED && pass->now >= episode->contested_until) {
        episode->contested_until = plan_decision(plan, step)->until;
        record_event(pass, step, EVENT_CONTESTED, &setting->have, &setting->want, setting->detail);
    }
}

/* Right or not, it may be moved by the write that it follows. */
static bool follows_queued_write(const Plan *plan, const Step *step)
{
    const Setting *setting = step->setting;
    const char *name = setting->group->follows ? setting->group->follows(&setting->want) : NULL;
    const Step *first = name ? member_find(step->member, name) : NULL;
    return first && plan_queues(plan, first);
}

/* A request gives each setting one try, and waits only for what will soon allow that. */
static void serve_request(const Pass *pass, const Plan *plan, const Step *step)
{
    Subject *subject = step->member->subject;
    const Setting *setting = step->setting;
    bool late = setting->status == STATUS_PENDING && pass->now < request_patience(&subject->request);
    bool to_repeat = setting->remedy == REMEDY_REPEAT_LATER && link_is_retraining(&subject->link, pass->now);

    if (late)
        subject_wake_at(subject, request_patience(&subject->request));
    else if (to_repeat)
        request_await_repeat(&subject->request, setting->name);
    else if (!plan_queues(plan, step) && !follows_queued_write(plan, step) && !pass_is_stale(pass))
        request_settle(&subject->request, setting->name);
}

static void schedule_step(const Pass *pass, const Plan *plan, const Step *step)
{
    const Decision *decision = plan_decision(plan, step);
    Subject *subject = step->member->subject;
    if (decision->reason != REASON_NONE)
        log_debug("%s: %s is withheld: %s", subject_name(subject) ?: "host", step->setting->name,
                  strempty(step->setting->detail));

    if (decision->until > 0)
        subject_wake_at(subject, decision->until);
    subject->schedule.queued |= plan_queues(plan, step);
    /* A PF's pass covers its VFs. */
    subject->schedule.blocked |=
        decision->reason >= REASON_WAITS && pass->members.count > 1 && !subject->port->vf;
    /* With no other leg in the pass, one may still join. */
    subject->schedule.blocked |= decision->reason == REASON_LAST_LEG;

    const Episode *episode = step->history ? &step->history->episode : NULL;
    if (episode && episode->blame_until > 0)
        subject_wake_at(subject, episode->blame_until);
    if (episode && step->failed)
        subject_wake_at(subject, episode->backoff.retry_at);
}

/* On every port that the subject's traffic leaves through. */
static bool flow_control_is_as_declared(const Engine *engine, const Subject *subject)
{
    const Subject *pf = subject->port->parent ? subject->port->parent->userdata : subject;
    VEC_FOREACH(port, &engine->subjects)
        if (*port == pf || subjects_share_rdma_device(pf, *port))
            VEC_FOREACH(setting, &(*port)->settings)
                if (setting->key->on_path != PATH_NONE && !key_marks_traffic(setting->key) &&
                    setting->status > STATUS_SKIPPED && !path_lacks((*port)->port, setting))
                    return false;
    return true;
}

/* Applications are told the ToS in force. One that cannot be read is what was declared, once the port is. */
static void publish_tos(const Pass *pass, const Member *member)
{
    Subject *subject = member->subject;
    Path found = path_unknown(), declared = {.marking = {TOS_NONE, TOS_NONE}};
    bool any = false;
    VEC_FOREACH(step, &member->steps) {
        const Setting *setting = step->setting;
        if (!step_marks_traffic(step))
            continue;
        path_set_reading(&found, subject->port, setting);
        if (step->history && !setting->conflict)
            path_set(&declared, setting->key, &setting->want);
        any |= step->history != NULL;
    }

    int in_force = marking_tos(&found.marking), wanted = marking_tos(&declared.marking);
    if (!any)
        subject->published_tos = TOS_NONE;
    else if (in_force != TOS_UNKNOWN)
        /* 0 is also what a port has that nobody set, and some programs have a better default than that. */
        subject->published_tos = in_force > 0 || wanted == 0 ? in_force : TOS_NONE;
    else if (flow_control_is_as_declared(pass->engine, subject))
        subject->published_tos = wanted;
    else
        subject->schedule.unpublished = subject->published_tos != wanted;
}

/* A pass that finds a PF right does not cover the ports that wait for that. */
static void wake_unpublished(const Engine *engine, const Subject *pf)
{
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->schedule.unpublished && *subject != pf && (*subject)->port &&
            flow_control_is_as_declared(engine, *subject)) {
            (*subject)->schedule.unpublished = false;
            subject_nudge(*subject, "its ToS can be published now");
        }
}

static void conclude_member(const Pass *pass, const Plan *plan, const Member *member)
{
    Subject *subject = member->subject;
    VEC_FOREACH(step, &member->steps) {
        if (step->history) {
            step->history->memo = step->setting->memo;
            conclude_status(pass, plan_decision(plan, step), step);
            announce_status(pass, plan, step);
            serve_request(pass, plan, step);
        }
        schedule_step(pass, plan, step);
    }

    if (subject_state(subject) == STATE_IN_SYNC)
        arrival_end(&subject->arrival);

    subject_wake_at(subject, link_state_next_change(&subject->link, pass->now));
    if (subject->change.backoff.retry_at > pass->now)
        subject_wake_at(subject, subject->change.backoff.retry_at);
    if (pass_is_stale(pass))
        subject_wake_at(subject, pass->now + STALE_RETRY);
}

/* A write was refused, and what it did all the same may yet call for a put-back. */
static bool awaits_reading(const Member *member)
{
    VEC_FOREACH(step, &member->steps)
        if (step_is_on_path(step) && step->history && history_refusal_is_unread(step->history))
            return true;
    return false;
}

void record_verdicts(Pass *pass, const Plan *plan)
{
    MEMBER_FOREACH(member, pass)
        if (member->ours)
            conclude_member(pass, plan, member);

    MEMBER_FOREACH(member, pass) {
        Subject *subject = member->subject;
        if (!member->ours)
            continue;
        if (subject->port && member_covers_path(member))
            publish_tos(pass, member);
        if (plan->ends_change && !pass_is_stale(pass) && !awaits_reading(member))
            change_end(&subject->change);
        VEC_FOREACH(step, &member->steps)
            change_settle(&subject->change, step->setting);
        /* A failure must outlast a kill. The rest can wait until other ports have had their turn. */
        EngineMode mode = pass->engine->mode;
        if (mode == ENGINE_ONCE || (mode == ENGINE_DAEMON && subject_state(subject) == STATE_DEGRADED))
            engine_save(pass->engine, subject);
    }

    const Subject *first = pass->members.count > 0 ? pass->members.items[0]->subject : NULL;
    if (first && first->port && !first->port->vf)
        wake_unpublished(pass->engine, first);
}
