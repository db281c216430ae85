#include "roced/engine/engine.h"

#include "roced/base/log.h"
#include "roced/engine/pass.h"
#include "roced/engine/resolve.h"
#include "roced/engine/saved-state.h"

/* How long a request waits for a late file, or for the other leg of a bond. */
#define REQUEST_PATIENCE (30 * USEC_PER_SEC)

Subject *engine_host(const Engine *engine)
{
    return engine->subjects.items[0];
}

void engine_emit(const Engine *engine, const Event *event)
{
    if (engine->on_event)
        engine->on_event(event, engine->userdata);
}

void engine_remember(const Engine *engine, Subject *subject)
{
    static int last_error;

    /* A worker's engine is never started. It knows a part of the subject, and must not save that. */
    if (!subject->memory_changed || engine->mode == ENGINE_OBSERVE || !engine->started)
        return;
    int r = memory_save(subject);
    if (r < 0 && r != last_error)
        log_warning_errno(r, "Cannot save back-offs and original values, going on without");
    last_error = r;
}

static Subject *add_subject(Engine *engine, Port *port)
{
    Subject *subject = *VEC_PUSH(&engine->subjects, subject_new(port));
    if (port)
        port->userdata = subject;
    memory_load(subject);
    return subject;
}

static void sync_ports(Engine *engine, Cause cause)
{
    /* A PF's change flags its VFs, which may come earlier in the list. */
    for (bool again = true; again;) {
        again = false;
        VEC_FOREACH(entry, &engine->inventory.ports) {
            Port *port = *entry;
            if (!port->changed && port->userdata)
                continue;
            port->changed = false;
            subject_resolve(engine, port->userdata ?: add_subject(engine, port), cause);
            again = true;
        }
    }
}

void engine_sync(Engine *engine)
{
    sync_ports(engine, CAUSE_HOTPLUG);
}

int engine_start(Engine *engine, Config *config)
{
    engine->config = config;
    holds_load(&engine->holds);
    subject_resolve(engine, add_subject(engine, NULL), CAUSE_START);

    int r = inventory_scan(&engine->inventory);
    if (r < 0)
        return r;
    if (engine->mode == ENGINE_DAEMON)
        memory_restore_ports(&engine->inventory);
    sync_ports(engine, CAUSE_START);
    engine->started = true;
    return 0;
}

void engine_done(Engine *engine)
{
    /* The owner may look at the other subjects while it forgets one. */
    VEC_FOREACH(subject, &engine->subjects) {
        engine_remember(engine, *subject);
        if (engine->on_forget)
            engine->on_forget(*subject, engine->userdata);
    }
    VEC_FOREACH(subject, &engine->subjects)
        subject_free(*subject);
    VEC_FREE(&engine->subjects);
    inventory_done(&engine->inventory);
    holds_done(&engine->holds);
    engine->config = config_free(engine->config);
}

static void forget_missing(Engine *engine)
{
    for (size_t i = engine->subjects.count; i-- > 0;) {
        Subject *subject = engine->subjects.items[i];
        if (subject_is_reachable(subject))
            continue;

        subject->memory_changed = subject->managed;
        subject->managed = false;
        engine_remember(engine, subject);
        if (engine->on_forget)
            engine->on_forget(subject, engine->userdata);
        subject->port->userdata = subject_free(subject);
        VEC_REMOVE(&engine->subjects, i);
    }
    inventory_forget(&engine->inventory);
}

void engine_reload(Engine *engine, Config *config)
{
    engine_sync(engine);
    config_free(engine->config);
    engine->config = config;
    forget_missing(engine);

    VEC_FOREACH(port, &engine->inventory.ports)
        (*port)->changed = true;
    subject_resolve(engine, engine_host(engine), CAUSE_RELOAD);
    sync_ports(engine, CAUSE_RELOAD);
}

int engine_rescan(Engine *engine, Urgency urgency)
{
    int r = inventory_scan(&engine->inventory);
    engine_sync(engine);
    VEC_FOREACH(subject, &engine->subjects)
        subject_mark(*subject, urgency);
    return r;
}

/* In turn among equals, so that a port in a storm of events cannot starve the others. */
static Subject *most_urgent(Engine *engine, usec_t now)
{
    Subject *best = NULL;
    size_t start = engine->cursor;
    for (size_t i = 1; i <= engine->subjects.count; i++) {
        size_t index = (start + i) % engine->subjects.count;
        Subject *subject = engine->subjects.items[index];
        if (subject->wake_at > 0 && subject->wake_at <= now) {
            subject->wake_at = 0;
            subject_mark(subject, URGENCY_EVENT);
        }
        if (subject->urgency > (best ? best->urgency : URGENCY_NONE)) {
            best = subject;
            engine->cursor = index;
        }
    }
    return best;
}

bool engine_step(Engine *engine)
{
    usec_t now = now_monotonic();
    engine_expire_holds(engine, now);
    Subject *subject = most_urgent(engine, now);
    if (!subject)
        return false;

    if (subject->port) {
        (void)inventory_refresh_port(&engine->inventory, subject->port);
        engine_sync(engine);
    }
    subject->urgency = URGENCY_NONE;
    subject->wake_at = 0;
    /* A write may depend on another port's state, so then the others are read too. */
    bool wanted = engine->mode != ENGINE_OBSERVE || engine_covers(engine, subject);
    if (wanted && subject->managed && subject_is_reachable(subject))
        pass_run(engine, subject);
    if (engine->on_pass)
        engine->on_pass(subject, engine->userdata);
    return true;
}

usec_t engine_next_work(const Engine *engine)
{
    usec_t next = USEC_NEVER;
    VEC_FOREACH(subject, &engine->subjects) {
        if ((*subject)->urgency != URGENCY_NONE)
            return 0;
        if ((*subject)->wake_at > 0)
            next = MIN(next, (*subject)->wake_at);
    }
    VEC_FOREACH(hold, &engine->holds)
        next = MIN(next, hold->until);
    return next;
}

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

bool subject_is_listed(const Subject *subject)
{
    return subject->port &&
           (subject->managed || (subject_is_reachable(subject) && port_is_rdma_capable(subject->port)));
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

void engine_request(Engine *engine, const Strv *names, bool safe, uid_t caller)
{
    VEC_FOREACH(entry, &engine->subjects) {
        Subject *subject = *entry;
        /* The reload that comes with a request reaches the other ports too. */
        subject->cautious = safe && subject->urgency != URGENCY_NONE;
        if (!subject->managed || !subject_is_reachable(subject) || !subject_is_selected(subject, names))
            continue;
        subject->request = subject->slow_request = (Request){
            .active = true, .safe = safe, .caller = caller, .expires_at = now_monotonic() + REQUEST_PATIENCE};
        subject_want_worker(engine, subject);
        subject_mark(subject, URGENCY_EVENT);

        VEC_FOREACH(history, &subject->histories) {
            history->requested = true;
            history->episode.retry_at = 0;
            history->episode.flapping_failures = 0;
            history->episode.withheld = false;
        }
    }
}

unsigned engine_count_matches(const Engine *engine, const Rule *rule)
{
    unsigned count = 0;
    VEC_FOREACH(port, &engine->inventory.ports)
        count += (*port)->presence != PORT_GONE && rule_matches(rule, *port);
    return count;
}
