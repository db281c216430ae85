#include "roced/engine/subject.h"

#include "roced/settings/group.h"

/* A link that lost carrier this recently is probably retraining, with its jobs still alive. */
#define RETRAINING (10 * USEC_PER_SEC)
/* The driver reports the loss of carrier a little after the write that causes it. */
#define FLAP_SHOWS_WITHIN (2 * USEC_PER_SEC)
#define RECOVERY_PATIENCE (30 * USEC_PER_SEC)

Subject *subject_new(Port *port)
{
    Subject *subject = NEW(Subject);
    subject->port = port;
    subject->presence = port ? PORT_GONE : PORT_PRESENT;
    return subject;
}

Subject *subject_free(Subject *subject)
{
    if (subject) {
        settings_done(&subject->settings);
        VEC_FOREACH(history, &subject->histories)
            history_done(history);
        VEC_FREE(&subject->histories);
        free(subject->on_ready);
        free(subject->resolved_name);
    }
    free(subject);
    return NULL;
}

const char *subject_name(const Subject *subject)
{
    return subject->port ? subject->port->name : NULL;
}

bool subject_is_reachable(const Subject *subject)
{
    return !subject->port || subject->port->presence != PORT_GONE;
}

static State state_of(Status status)
{
    switch (status) {
    case STATUS_OK:
    case STATUS_SKIPPED:
        return STATE_IN_SYNC;
    case STATUS_PENDING:
        return STATE_PENDING;
    case STATUS_DEFERRED:
    case STATUS_DRIFTED:
        return STATE_DRIFTED;
    default:
        return STATE_DEGRADED;
    }
}

State subject_state(const Subject *subject)
{
    if (subject->port && !subject->managed)
        return STATE_UNMANAGED;
    if (!subject_is_reachable(subject))
        return STATE_MISSING;

    State state = STATE_IN_SYNC;
    VEC_FOREACH(setting, &subject->settings)
        state = MAX(state, state_of(setting->status));
    return state == STATE_IN_SYNC && subject->port && subject->port->presence == PORT_AWAY ? STATE_AWAY
                                                                                           : state;
}

const char *state_name(State state)
{
    static const char *const names[STATE_COUNT] = {
        [STATE_UNMANAGED] = "unmanaged", [STATE_AWAY] = "away",       [STATE_IN_SYNC] = "in-sync",
        [STATE_PENDING] = "pending",     [STATE_DRIFTED] = "drifted", [STATE_DEGRADED] = "degraded",
        [STATE_MISSING] = "missing",
    };
    return names[state];
}

History *subject_find_history(const Subject *subject, const char *name)
{
    VEC_FOREACH(history, &subject->histories)
        if (streq(history->name, name))
            return history;
    return NULL;
}

History *subject_history(Subject *subject, const Setting *setting)
{
    return subject_find_history(subject, setting->name)
               ?: VEC_PUSH(&subject->histories, (History){.name = xstrdup(setting->name),
                                                          .key = setting->key,
                                                          .want = value_copy(&setting->want)});
}

void subject_mark(Subject *subject, Urgency urgency)
{
    if (subject->managed)
        subject->urgency = MAX(subject->urgency, urgency);
}

void subject_wake_at(Subject *subject, usec_t time)
{
    if (subject->wake_at == 0 || time < subject->wake_at)
        subject->wake_at = time;
}

static void track_recovery(Subject *subject, usec_t now)
{
    const Link *link = &subject->port->link;
    bool flap_showed = link->carrier_losses != subject->losses_before_flap;
    bool back = link->carrier && (flap_showed || now >= subject->flapped_at + FLAP_SHOWS_WITHIN);

    if (back || !link->up) {
        subject->flapped_at = 0;
        subject->recovered_at = now;
        subject->memory_changed = true;
    } else if (link->carrier) {
        subject_wake_at(subject, subject->flapped_at + FLAP_SHOWS_WITHIN);
    } else if (now < subject->flapped_at + RECOVERY_PATIENCE) {
        subject_wake_at(subject, subject->flapped_at + RECOVERY_PATIENCE);
    }
}

void subject_track_carrier(Subject *subject, usec_t now)
{
    if (!subject->port)
        return;

    const Link *link = &subject->port->link;
    if (link->carrier || !link->up)
        subject->carrier_lost_at = 0;
    else if (subject->had_carrier)
        subject->carrier_lost_at = now;
    subject->had_carrier = link->carrier;

    if (!link->carrier && subject_is_running(subject, now))
        subject_wake_at(subject, subject->carrier_lost_at + RETRAINING);
    if (subject->flapped_at > 0)
        track_recovery(subject, now);
}

bool subject_is_running(const Subject *subject, usec_t now)
{
    return subject->port && (subject->port->link.carrier ||
                             (subject->carrier_lost_at > 0 && now < subject->carrier_lost_at + RETRAINING));
}

bool subject_is_settling(const Subject *subject, usec_t now)
{
    if (!subject->managed || !subject_is_reachable(subject))
        return false;
    if (subject->urgency == URGENCY_EVENT || subject->slow_due || subject->slow_running ||
        subject->waits_for_leg)
        return true;
    if (subject->flapped_at > 0 && now < subject->flapped_at + RECOVERY_PATIENCE)
        return true;

    VEC_FOREACH(setting, &subject->settings)
        if (setting->status == STATUS_PENDING)
            return true;
    return false;
}

bool subject_ready_due(const Subject *subject, usec_t now)
{
    return subject->on_ready && subject->ready_incarnation != subject->incarnation &&
           subject_state(subject) == STATE_IN_SYNC && !subject_is_settling(subject, now);
}
