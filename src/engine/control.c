/* What people ask of the engine, about the ports that they name. */
#include "roced/engine/pass.h"

/* A port that is gone keeps its names only while it is missed. */
static bool is_called(const Port *port, const char *name)
{
    const Subject *subject = port->userdata;
    return (port->presence != PORT_GONE || (subject && subject->managed)) && port_is_called(port, name);
}

bool subject_is_selected(const Subject *subject, const Strv *names)
{
    VEC_FOREACH(name, names)
        if (subject->port && is_called(subject->port, *name))
            return true;
    return names->count == 0;
}

bool engine_covers(const Engine *engine, const Subject *subject)
{
    return !engine->only || subject_is_selected(subject, engine->only);
}

const char *engine_unknown_name(const Engine *engine, const Strv *names)
{
    VEC_FOREACH(name, names) {
        bool found = false;
        VEC_FOREACH(port, &engine->inventory.ports)
            found |= is_called(*port, *name);
        if (!found)
            return *name;
    }
    return NULL;
}

static void withhold_interruptions(Subject *subject, bool withheld)
{
    VEC_FOREACH(history, &subject->histories)
        (*history)->episode.withheld = withheld && settings_find(&subject->settings, (*history)->name);
}

static void begin_request(Subject *subject, bool safe, uid_t caller, usec_t now)
{
    request_begin(&subject->request, &subject->settings, safe, caller, now);
    change_adopt(&subject->change, &subject->request);
    VEC_FOREACH(history, &subject->histories) {
        Episode *episode = &(*history)->episode;
        episode->backoff.retry_at = episode->put_backs.retry_at = 0;
        episode->costly_failures = 0;
    }
    withhold_interruptions(subject, safe);
    subject_mark(subject, URGENCY_EVENT, "a request");
}

void engine_request(Engine *engine, const Strv *names, bool safe, uid_t caller)
{
    usec_t now = now_monotonic();
    VEC_FOREACH(entry, &engine->subjects) {
        Subject *subject = *entry;
        if (!subject->managed || !subject_is_reachable(subject))
            continue;

        /* The reload that comes with a request reaches the other ports too, and those that are held. */
        bool selected = subject_is_selected(subject, names);
        if (safe && (selected || subject->schedule.urgency != URGENCY_NONE))
            withhold_interruptions(subject, true);

        if (selected && !holds_find(&engine->holds, subject->port, now))
            begin_request(subject, safe, caller, now);
        engine_save(engine, subject);
    }
    engine_recheck(engine, names);
}

void engine_recheck(Engine *engine, const Strv *names)
{
    VEC_FOREACH(subject, &engine->subjects)
        if (subject_is_selected(*subject, names)) {
            job_want(engine, *subject);
            subject_mark(*subject, URGENCY_EVENT, "a request");
        }
}

bool engine_has_urgent_work(const Engine *engine, const Strv *names)
{
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->schedule.urgency == URGENCY_EVENT && subject_is_selected(*subject, names))
            return true;
    return false;
}

static bool is_served(const Subject *subject, usec_t now)
{
    bool putting_back = subject->schedule.queued && now < subject->change.requested_until;
    return request_is_open(&subject->request, now) || putting_back || subject->job.due ||
           subject->job.running;
}

bool engine_is_serving(const Engine *engine, const Strv *names)
{
    usec_t now = now_monotonic();
    VEC_FOREACH(subject, &engine->subjects)
        if (is_served(*subject, now) && subject_is_selected(*subject, names))
            return true;
    return false;
}

void engine_look_again(Engine *engine)
{
    usec_t now = now_monotonic();
    VEC_FOREACH(subject, &engine->subjects)
        if (is_served(*subject, now) || link_is_retraining(&(*subject)->link, now))
            subject_mark(*subject, URGENCY_EVENT, "it is being waited for");
}

void engine_write_by_hand(Port *port, Settings *wanted, uid_t caller, const EngineHooks *hooks)
{
    usec_t now = now_monotonic();
    AUTO_ENGINE engine = {.mode = ENGINE_BY_HAND, .hooks = *hooks};
    Subject *subject = *VEC_PUSH(&engine.subjects, subject_new(port));
    subject->managed = true;
    subject->policy = DRIFT_REPORT;
    subject->settings = TAKE(*wanted);
    link_state_follow(&subject->link, &port->link, now);
    begin_request(subject, false, caller, now);

    pass_run(&engine, subject, STAGE_ALL);
    *wanted = TAKE(subject->settings);
}
