/* The end of a pass: final statuses, histories and events. */
#include "roced/engine/pass.h"
#include "roced/settings/dcb/dcb.h"

#define PENDING_PATIENCE (60 * USEC_PER_SEC)
#define QUICKEST_RETRY (50 * USEC_PER_MSEC)
#define SLOWEST_RETRY (4 * USEC_PER_SEC)

static Cause cause_of(const Step *step)
{
    return step->requested ? CAUSE_REQUEST : step->history->episode.cause;
}

static void emit(const Pass *pass, const Step *step, EventKind kind, const Value *old, const Value *new,
                 const char *detail)
{
    const Setting *setting = step->setting;
    AUTO_FREE char *old_text = old ? value_format(setting->key, old) : NULL,
                   *new_text = value_format(setting->key, new);
    engine_emit(pass->engine, &(Event){
                                  .kind = kind,
                                  .cause = cause_of(step),
                                  .port = subject_name(pass->subject),
                                  .key = setting->name,
                                  .old_value = old_text,
                                  .new_value = new_text,
                                  .source = setting->source,
                                  .detail = detail,
                                  .has_caller = step->requested,
                                  .caller = pass->request.caller,
                              });
}

static void announce_drift(const Pass *pass, Step *step, const Value *have, const char *detail)
{
    if (!step->history->drift_announced)
        emit(pass, step, EVENT_DRIFT, have, &step->setting->want, detail);
    step->history->drift_announced = true;
}

static void count_write(Pass *pass, Step *step)
{
    step->history->writes[cause_of(step)]++;
    pass->engine->writes++;
}

static char *explain_failure(const Step *step)
{
    if (step->why)
        return xstrdup(step->why);
    if (step->error < 0)
        return xasprintf("the write was refused: %s", strerror(-step->error));
    if (!step->setting->known)
        return xasprintf("it was written, but cannot be read back: %s", strempty(step->setting->detail));

    AUTO_FREE char *have = value_format(step->setting->key, &step->setting->have);
    return xasprintf("the write was accepted, but it reads back as %s", have);
}

static void conclude_failure(Pass *pass, Step *step)
{
    Episode *episode = &step->history->episode;
    uint32_t losses = pass->subject->port ? pass->subject->port->link.carrier_losses : 0;
    if (episode->failures > 0 && losses != episode->losses_before_failure)
        episode->flapping_failures++;
    episode->losses_before_failure = losses;

    history_note_failure(step->history, explain_failure(step), pass->now);
    step->setting->status = STATUS_FAILED;
    setting_explain(step->setting, "%s", episode->failure);
    if (!step->setting->group->slow)
        subject_wake_at(pass->subject, episode->retry_at);
}

static void conclude_success(Pass *pass, Step *step)
{
    Episode *episode = &step->history->episode;
    bool interrupted = step->disruptive && pass->running;
    emit(pass, step, EVENT_APPLIED, &step->before, &step->setting->want, NULL);
    count_write(pass, step);
    history_clear_failure(step->history);

    if (step->requested)
        episode->contested_until = 0;
    else if (episode->cause == CAUSE_DRIFT && step->differed)
        history_note_repair(step->history, interrupted, pass->now);
    else if (interrupted)
        episode->first_interruption = pass->now;
}

static void conclude_write(Pass *pass, Step *step)
{
    Setting *setting = step->setting;
    pass->subject->memory_changed = true;

    if (step->put_back) {
        emit(pass, step, EVENT_APPLIED, &step->before, &setting->want, NULL);
        emit(pass, step, EVENT_APPLIED, &setting->want, &step->before,
             "put back, because the pfc change failed");
        count_write(pass, step);
        count_write(pass, step);
    } else if (setting->status == STATUS_OK && step->error == -ENOMEM &&
               step->history->episode.flaw != FLAW_NONE) {
        count_write(pass, step);
        setting->status = STATUS_FAILED;
        setting_explain(setting, "%s", strempty(step->history->episode.failure));
        /* The buffers may have changed later in this pass. */
        subject_mark(pass->subject, URGENCY_EVENT);
    } else if (setting->status == STATUS_OK) {
        conclude_success(pass, step);
    } else if (setting->status != STATUS_PENDING && !pass->target.stale) {
        conclude_failure(pass, step);
    } else if (step->error >= 0) {
        emit(pass, step, EVENT_APPLIED, &step->before, &setting->want,
             "not read back, because the device changed meanwhile");
        count_write(pass, step);
    }
}

static void conclude_pending(Pass *pass, Step *step)
{
    Episode *episode = &step->history->episode;
    if (episode->pending_since == 0)
        episode->pending_since = pass->now;
    /* Whatever comes back starts from its default, which is no drift. */
    if (episode->cause == CAUSE_DRIFT)
        episode->cause = CAUSE_HOTPLUG;

    usec_t waited = pass->now - episode->pending_since;
    if (waited >= PENDING_PATIENCE || step->setting->group->slow)
        step->setting->status = STATUS_UNSUPPORTED;
    else
        subject_wake_at(pass->subject, pass->now + MIN(MAX(waited / 4, QUICKEST_RETRY), SLOWEST_RETRY));
}

static void conclude_ok(Pass *pass, Step *step)
{
    History *history = step->history;
    if (history->drift_announced)
        emit(pass, step, EVENT_RESOLVED, step->differed ? &step->before : NULL, &step->setting->want, NULL);
    history->drift_announced = false;

    pass->subject->memory_changed |= history->episode.failures > 0 || history->episode.withheld;
    history_clear_failure(history);
    history->episode.withheld = false;
    history->episode.cause = CAUSE_DRIFT;
    string_set(&history->episode.fault_logged, NULL);
}

/* A lasting fault is logged once. */
static void log_fault(const Pass *pass, Step *step)
{
    const Setting *setting = step->setting;
    Episode *episode = &step->history->episode;
    const char *fault =
        setting->status == STATUS_FAILED && episode->failure ? episode->failure : strempty(setting->detail);
    if (streq_ptr(episode->fault_logged, fault) && !(step->requested && step->written))
        return;

    string_set(&episode->fault_logged, fault);
    emit(pass, step, EVENT_FAILED, setting->known ? &setting->have : NULL, &setting->want, setting->detail);
}

static void conclude_step(Pass *pass, Step *step)
{
    Setting *setting = step->setting;
    if (step->written && step->differed && step->history->episode.cause == CAUSE_DRIFT)
        announce_drift(pass, step, &step->before, NULL);
    if (step->written)
        conclude_write(pass, step);

    if (setting->status == STATUS_DRIFTED && step->verdict != STATUS_OK) {
        setting->status = step->verdict;
        setting_explain(setting, "%s", strempty(step->why));
    }
    if (setting->status == STATUS_PENDING)
        conclude_pending(pass, step);
    else
        step->history->episode.pending_since = 0;

    switch (setting->status) {
    case STATUS_OK:
        conclude_ok(pass, step);
        break;
    case STATUS_DRIFTED:
    case STATUS_DEFERRED:
    case STATUS_CONTESTED:
        if (!pass->target.stale)
            announce_drift(pass, step, &setting->have, setting->detail);
        break;
    case STATUS_FAILED:
    case STATUS_UNSUPPORTED:
    case STATUS_UNKNOWN:
        log_fault(pass, step);
        break;
    default:
        break;
    }

    /* A request that has to wait for one setting is no licence to keep rewriting the others. */
    if (setting->status != STATUS_PENDING && !step->waiting && !pass->target.stale)
        step->history->requested = false;

    if (step->newly_contested) {
        emit(pass, step, EVENT_CONTESTED, &setting->have, &setting->want, setting->detail);
        pass->subject->memory_changed = true;
    }
}

/* Other interruptions rebuild queues and keep the link. */
static bool took_link_down(const Pass *pass, const Step *step)
{
    if (!step->written || !step->disruptive || !pass->running)
        return false;
    bool took_effect = step->setting->status == STATUS_OK || step->put_back;
    return took_effect && (step->setting->group == &group_pfc || pass->target.quirks->app_interrupts);
}

void pass_conclude(Pass *pass)
{
    Subject *subject = pass->subject;
    bool flapped = false, interrupted = false;
    VEC_FOREACH(step, &pass->steps) {
        flapped |= took_link_down(pass, step);
        interrupted |= step->written && step->disruptive && pass->running;
        conclude_step(pass, step);
    }

    subject->flaps += flapped;
    if (flapped || (interrupted && subject->port->link.bond_member)) {
        subject->flapped_at = now_monotonic();
        subject->losses_before_flap = subject->port->link.carrier_losses;
        subject_mark(subject, URGENCY_EVENT);
    }
    if (subject_state(subject) == STATE_IN_SYNC)
        subject->arrived_at = 0;
    /* A failure must outlast a kill. The rest can wait until other ports have had their turn. */
    if (pass->engine->mode != ENGINE_DAEMON || subject_state(subject) == STATE_DEGRADED)
        engine_remember(pass->engine, subject);
}
