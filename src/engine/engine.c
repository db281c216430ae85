/* The subjects, and whose turn it is. */
#include "roced/engine/engine.h"

#include "roced/base/log.h"
#include "roced/engine/pass.h"
#include "roced/engine/resolve.h"
#include "roced/engine/saved-state.h"
#include "roced/host/name.h"
#include "roced/settings/stray.h"

Subject *engine_host(const Engine *engine)
{
    return engine->subjects.items[0];
}

void engine_emit(const Engine *engine, const Event *event)
{
    if (engine->hooks.on_event)
        engine->hooks.on_event(event, engine->hooks.userdata);
}

void engine_save(Engine *engine, Subject *subject)
{
    static int last_error;

    if (engine->mode == ENGINE_OBSERVE || engine->mode == ENGINE_BY_HAND || saved_state_is_current(subject))
        return;
    if (engine->hooks.before_save)
        engine->hooks.before_save(subject, engine->hooks.userdata);

    int r = saved_state_save(subject, engine->mode == ENGINE_WORKER ? SAVED_RECEIPT : SAVED_STATE);
    if (r < 0 && r != last_error)
        log_warning_errno(r, "Cannot save back-offs and original values, going on without");
    last_error = r;
}

void engine_note_ready(Engine *engine, Subject *subject)
{
    arrival_note_announced(&subject->arrival);
    engine_save(engine, subject);
}

static Subject *add_subject(Engine *engine, Port *port)
{
    Subject *subject = *VEC_PUSH(&engine->subjects, subject_new(port));
    if (port) {
        port->userdata = subject;
        known_names_recall(&engine->known_names, &engine->inventory, port);
    }
    saved_state_load(subject, SAVED_STATE);
    return subject;
}

/* What they wait for may be what has just changed. */
static void wake_blocked(const Engine *engine)
{
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->schedule.blocked)
            subject_mark(*subject, URGENCY_EVENT, "a port that it may be waiting for changed");
}

static void resolve_ports(Engine *engine, Cause cause)
{
    bool any = false, any_pf = false;
    VEC_FOREACH(port, &engine->inventory.ports) {
        if (!(*port)->userdata) {
            add_subject(engine, *port);
            (*port)->changed = true;
        }
        any_pf |= (*port)->changed && !(*port)->vf;
    }

    VEC_FOREACH(entry, &engine->inventory.ports) {
        Port *port = *entry;
        if (TAKE(port->changed) || (any_pf && port->vf && subject_inputs_changed(engine, port->userdata))) {
            subject_resolve(engine, port->userdata, cause);
            any = true;
        }
    }
    if (any)
        wake_blocked(engine);
    if (any && engine->mode != ENGINE_OBSERVE)
        known_names_save(&engine->known_names);
}

/* Also for the inputs that no event tells of. */
static void resolve_all(Engine *engine, Cause cause)
{
    host_name_refresh();
    VEC_FOREACH(entry, &engine->subjects) {
        Subject *subject = *entry;
        if (!subject_inputs_changed(engine, subject))
            continue;
        if (subject->port)
            subject->port->changed = true;
        else
            subject_resolve(engine, subject, cause);
    }
    resolve_ports(engine, cause);
}

void engine_sync(Engine *engine)
{
    resolve_ports(engine, CAUSE_HOTPLUG);
}

int engine_start(Engine *engine, Config *config)
{
    engine->config = config;
    holds_load(&engine->holds);
    known_names_load(&engine->known_names);
    add_subject(engine, NULL);
    /* An earlier daemon's worker may go by another configuration. */
    if (engine->mode != ENGINE_OBSERVE) {
        job_revoke_any();
        reading_cache_start(&engine->readings);
    }

    int r = inventory_scan(&engine->inventory);
    if (r < 0)
        return r;
    if (engine->mode == ENGINE_DAEMON)
        saved_state_restore_ports(&engine->inventory);
    resolve_all(engine, CAUSE_START);
    engine->started = true;
    return 0;
}

static void forget(Engine *engine, Subject *subject)
{
    /* A worker saves only before it writes. The rest is for whoever logs its result. */
    if (engine->started)
        engine_save(engine, subject);
    if (engine->hooks.on_forget)
        engine->hooks.on_forget(subject, engine->hooks.userdata);
}

void engine_done(Engine *engine)
{
    /* The owner may look at the other subjects while it forgets one. */
    VEC_FOREACH(subject, &engine->subjects)
        forget(engine, *subject);
    VEC_FOREACH(subject, &engine->subjects)
        subject_free(*subject);
    VEC_FREE(&engine->subjects);
    if (engine->mode == ENGINE_DAEMON)
        stray_forget();
    inventory_done(&engine->inventory);
    reading_cache_done(&engine->readings);
    known_names_done(&engine->known_names);
    holds_done(&engine->holds);
    engine->config = config_free(engine->config);
}

static void forget_missing(Engine *engine)
{
    for (size_t i = engine->subjects.count; i-- > 0;) {
        Subject *subject = engine->subjects.items[i];
        if (subject_is_reachable(subject))
            continue;

        subject->managed = false;
        job_want(engine, subject);
        forget(engine, subject);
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
    engine->config_generation++;
    forget_missing(engine);
    resolve_all(engine, CAUSE_RELOAD);
}

int engine_rescan(Engine *engine, Urgency urgency, const char *why)
{
    int r = inventory_scan(&engine->inventory);
    resolve_all(engine, CAUSE_HOTPLUG);
    if (engine->mode != ENGINE_OBSERVE) {
        known_names_save(&engine->known_names);
        (void)engine_save_holds(engine);
    }
    VEC_FOREACH(subject, &engine->subjects)
        subject_mark(*subject, urgency, why);
    return r;
}

void engine_note_rdma_reset(Engine *engine)
{
    VEC_FOREACH(entry, &engine->subjects) {
        Subject *subject = *entry;
        VEC_FOREACH(setting, &subject->settings) {
            if (setting->group->scope != SCOPE_RDMA)
                continue;
            History *history = histories_get(&subject->histories, setting);
            history->episode.excused = true;
            /* A default that is the declared value would pass for the outcome. */
            if (history->attempt.state == ATTEMPT_BEGUN)
                subject_abandon_attempt(engine, subject, history, "the RDMA defaults have been reset since");
        }
        subject_mark(subject, URGENCY_EVENT, "the RDMA defaults were reset");
    }
}

static void notice_timers(const Engine *engine, Subject *subject, usec_t now)
{
    if (subject->schedule.wake_at > 0 && subject->schedule.wake_at <= now) {
        subject->schedule.wake_at = 0;
        subject_mark(subject, URGENCY_EVENT, "its timer ran out");
    }
    if (subject->job.backoff.retry_at > 0 && subject->job.backoff.retry_at <= now)
        job_want(engine, subject);
}

/* In turn among equals, so that a port in a storm of events cannot starve the others. */
static Subject *most_urgent(Engine *engine, usec_t now)
{
    Subject *best = NULL;
    size_t start = engine->cursor;
    for (size_t i = 1; i <= engine->subjects.count; i++) {
        size_t index = (start + i) % engine->subjects.count;
        Subject *subject = engine->subjects.items[index];
        notice_timers(engine, subject, now);
        if (subject->schedule.urgency > (best ? best->schedule.urgency : URGENCY_NONE)) {
            best = subject;
            engine->cursor = index;
        }
    }
    return best;
}

static bool others_are_fresh(const Engine *engine, const Subject *subject)
{
    VEC_FOREACH(other, &engine->subjects)
        if (*other != subject && (*other)->managed && (*other)->schedule.stage == STAGE_ESSENTIAL &&
            (*other)->schedule.urgency != URGENCY_NONE)
            return true;
    return false;
}

/* When several ports arrive together, each is made lossless before any gets its tuning. */
static Stage take_stage(const Engine *engine, Subject *subject, usec_t now)
{
    Stage stage = TAKE(subject->schedule.stage);
    if (engine->mode != ENGINE_DAEMON)
        return STAGE_ALL;
    if (stage == STAGE_ALL || request_is_open(&subject->request, now) ||
        (stage == STAGE_ESSENTIAL && !others_are_fresh(engine, subject)))
        return STAGE_FAST;

    if (stage == STAGE_ESSENTIAL)
        subject->schedule.stage = STAGE_TUNING;
    return stage;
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
    if (subject->managed && subject_is_reachable(subject) && engine_covers(engine, subject)) {
        Stage stage = take_stage(engine, subject, now);
        pass_run(engine, subject, stage);
        if (stage == STAGE_ESSENTIAL || stage == STAGE_TUNING)
            subject_nudge(subject, "it has had only a part of its first pass");
        return true;
    }

    subject->schedule = (Schedule){.stage = subject->schedule.stage};
    if (engine->hooks.on_pass)
        engine->hooks.on_pass(subject, engine->hooks.userdata);
    return true;
}

usec_t engine_next_work(const Engine *engine)
{
    usec_t next = USEC_NEVER;
    VEC_FOREACH(entry, &engine->subjects) {
        const Subject *subject = *entry;
        if (subject->schedule.urgency != URGENCY_NONE)
            return 0;
        if (subject->schedule.wake_at > 0)
            next = MIN(next, subject->schedule.wake_at);
        if (subject->job.backoff.retry_at > 0)
            next = MIN(next, subject->job.backoff.retry_at);
    }
    VEC_FOREACH(hold, &engine->holds)
        next = MIN(next, hold->until);
    return next;
}

bool engine_has_fresh_ports(const Engine *engine)
{
    VEC_FOREACH(subject, &engine->subjects)
        if ((*subject)->schedule.stage != STAGE_ALL && (*subject)->schedule.urgency == URGENCY_EVENT &&
            subject_is_reachable(*subject))
            return true;
    return false;
}

bool engine_awaits_udev(const Engine *engine)
{
    return engine->inventory.newcomers.count > 0 && config_rule_count(engine->config) > 0;
}

unsigned engine_count_matches(const Engine *engine, const Rule *rule)
{
    unsigned count = 0;
    VEC_FOREACH(port, &engine->inventory.ports)
        count += (*port)->presence != PORT_GONE && rule_matches(rule, *port);
    return count;
}
