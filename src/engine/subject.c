#include "roced/engine/subject.h"

#include "roced/base/log.h"
#include "roced/settings/group.h"
#include "roced/settings/path.h"

Subject *subject_new(Port *port)
{
    Subject *subject = NEW(Subject);
    subject->port = port;
    subject->arrival.presence = port ? PORT_GONE : PORT_PRESENT;
    subject->path = path_unknown();
    subject->published_tos = TOS_NONE;
    return subject;
}

Subject *subject_free(Subject *subject)
{
    if (subject) {
        settings_done(&subject->settings);
        histories_done(&subject->histories);
        request_end(&subject->request);
        change_end(&subject->change);
        free(subject->undecided);
        free(subject->on_ready);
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

bool subject_is_listed(const Subject *subject)
{
    return subject->port && (subject->managed || subject->undecided ||
                             (subject_is_reachable(subject) && port_is_rdma_capable(subject->port)));
}

bool subject_has_slow_settings(const Subject *subject)
{
    VEC_FOREACH(setting, &subject->settings)
        if (setting->group->slow)
            return true;
    return false;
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
    if (subject->undecided)
        return STATE_PENDING;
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

const Subject *subject_physical(const Subject *subject)
{
    if (!subject->port || !subject->port->vf)
        return subject;
    return subject->port->parent ? subject->port->parent->userdata : NULL;
}

Path subject_path(const Subject *subject)
{
    const Subject *pf = subject_physical(subject);
    if (!subject->managed || !subject_is_reachable(subject) || !pf || !pf->managed)
        return path_unknown();

    Path path = {.flow_control = pf->path.flow_control, .marking = subject->path.marking};
    /* This also knows of a forced ToS that is not declared. */
    if (subject->published_tos >= 0 && subject->published_tos != marking_tos(&path.marking))
        path.marking = (Marking){.tos = subject->published_tos, .forced_tos = TOS_NONE};
    return path;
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

static void raise_urgency(Subject *subject, Urgency urgency, const char *why)
{
    if (!subject->managed || urgency <= subject->schedule.urgency)
        return;
    log_debug("%s: a pass is due: %s", subject_name(subject) ?: "host", why);
    subject->schedule.urgency = urgency;
}

void subject_mark(Subject *subject, Urgency urgency, const char *why)
{
    subject->doubted = true;
    raise_urgency(subject, urgency, why);
}

void subject_nudge(Subject *subject, const char *why)
{
    raise_urgency(subject, URGENCY_EVENT, why);
}

void subject_wake_at(Subject *subject, usec_t time)
{
    usec_t *wake_at = &subject->schedule.wake_at;
    if (time != USEC_NEVER && (*wake_at == 0 || time < *wake_at))
        *wake_at = time;
}

bool subject_is_settling(const Subject *subject, usec_t now)
{
    if (!subject->managed || !subject_is_reachable(subject))
        return subject->undecided;
    if (subject->schedule.urgency == URGENCY_EVENT || subject->schedule.queued || subject->job.due ||
        subject->job.running || link_is_retraining(&subject->link, now))
        return true;

    VEC_FOREACH(setting, &subject->settings)
        if (setting->status == STATUS_PENDING)
            return true;
    return false;
}

bool subject_ready_due(const Subject *subject, usec_t now)
{
    return subject->on_ready && !arrival_is_announced(&subject->arrival) &&
           subject_state(subject) == STATE_IN_SYNC && !subject_is_settling(subject, now);
}

bool subjects_share_bond(const Subject *a, const Subject *b)
{
    return a != b && a->port && b->port && a->port->link.bond_member &&
           a->port->link.master == b->port->link.master;
}

bool subjects_share_rdma_device(const Subject *a, const Subject *b)
{
    if (!subjects_share_bond(a, b))
        return false;
    VEC_FOREACH(x, &a->port->rdma)
        VEC_FOREACH(y, &b->port->rdma)
            if (x->number == y->number && streq(x->device, y->device))
                return true;
    return false;
}
