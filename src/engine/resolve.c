#include "roced/engine/resolve.h"

#include "roced/settings/group.h"

void subject_want_worker(const Engine *engine, Subject *subject)
{
    if (engine->mode == ENGINE_DAEMON && subject_is_reachable(subject))
        VEC_FOREACH(setting, &subject->settings)
            subject->slow_due |= setting->group->slow;
}

static void announce_loss(const Engine *engine, const Subject *subject)
{
    engine_emit(engine, &(Event){.kind = EVENT_FAILED,
                                 .cause = CAUSE_HOTPLUG,
                                 .port = subject_name(subject),
                                 .detail = "the port has vanished"});
}

static void begin_life(Subject *subject, uint64_t incarnation, Cause cause, bool arrived)
{
    subject->incarnation = incarnation;
    subject->arrived_at = arrived ? now_monotonic() : 0;
    subject->had_carrier = subject->headroom_due = subject->waits_for_leg = false;
    subject->carrier_lost_at = subject->flapped_at = subject->ready_incarnation = 0;
    subject->slow_due = false;
    VEC_FOREACH(history, &subject->histories)
        history_begin_episode(history, cause);
}

/* Returns whether this is a port that was not here before, so that nothing read from it still holds. */
static bool follow_port(const Engine *engine, Subject *subject, Cause cause)
{
    const Port *port = subject->port;
    uint64_t rdma_generation = port->rdma.count > 0 ? port->rdma.items[0].generation : 0;
    uint64_t incarnation =
        port->presence == PORT_PRESENT ? (uint64_t)port->link.ifindex ?: rdma_generation : 0;

    if (port->presence == PORT_GONE && subject->presence != PORT_GONE && subject->managed && !port->vf)
        announce_loss(engine, subject);

    bool renewed = incarnation != subject->incarnation || port->presence != subject->presence;
    subject->presence = port->presence;
    if (incarnation != subject->incarnation)
        begin_life(subject, incarnation, cause, engine->started && incarnation > 0);

    /* A new RDMA device starts from its defaults, and so do the files that its driver makes. */
    if (rdma_generation != subject->rdma_generation)
        VEC_FOREACH(setting, &subject->settings) {
            History *history = subject_find_history(subject, setting->name);
            if (history && (setting->group->scope == SCOPE_RDMA || setting->status == STATUS_UNSUPPORTED))
                history_begin_episode(history, cause);
        }
    subject->rdma_generation = rdma_generation;
    return renewed;
}

/* The keys that steer the agent are not compared with anything. */
static void take_agent_keys(Subject *subject, Settings *settings)
{
    subject->policy = DRIFT_REPAIR;
    string_set(&subject->on_ready, NULL);

    for (size_t i = settings->count; i-- > 0;) {
        Setting *setting = &settings->items[i];
        if (setting->group->scope != SCOPE_AGENT)
            continue;
        /* Of two policies that contradict each other, the harmless one holds. */
        if (streq(setting->name, "on-drift"))
            subject->policy = setting->conflict ? DRIFT_REPORT : (DriftPolicy)setting->want.number;
        if (setting->conflict)
            continue;
        if (streq(setting->name, "on-ready"))
            subject->on_ready = TAKE(setting->want.text);
        setting_done(setting);
        VEC_REMOVE(settings, i);
    }
}

/* Until the next pass, a setting shows what was last read for it, or that nothing was. */
static void carry_over(Setting *setting, Setting *old)
{
    if (!old || !value_equal(setting->key, &setting->want, &old->want)) {
        setting->status = STATUS_PENDING;
        setting_explain(setting, "not read yet");
        return;
    }
    setting->have = TAKE(old->have);
    setting->detail = TAKE(old->detail);
    setting->known = old->known;
    setting->status = old->status;
    setting->disruptive = old->disruptive;
}

static void follow_want(Subject *subject, const Setting *setting, Cause cause)
{
    History *history = subject_history(subject, setting);
    if (!value_equal(setting->key, &history->want, &setting->want)) {
        value_done(&history->want);
        history->want = value_copy(&setting->want);
        history_begin_episode(history, cause);
    }
    if (history->episode.cause == CAUSE_NONE)
        history->episode.cause = cause;
}

static void close_dropped(const Engine *engine, Subject *subject)
{
    VEC_FOREACH(history, &subject->histories) {
        if (settings_find(&subject->settings, history->name))
            continue;
        if (history->drift_announced)
            engine_emit(engine, &(Event){.kind = EVENT_RESOLVED,
                                         .port = subject_name(subject),
                                         .key = history->name,
                                         .detail = "it is no longer managed"});
        history->drift_announced = false;
        history_begin_episode(history, CAUSE_NONE);
    }
}

static void flag_vfs(const Engine *engine, const Port *pf)
{
    VEC_FOREACH(port, &engine->inventory.ports)
        (*port)->changed |= (*port)->parent == pf;
}

void subject_resolve(Engine *engine, Subject *subject, Cause cause)
{
    Port *port = subject->port;
    bool was_managed = subject->managed, renewed = port && follow_port(engine, subject, cause);

    Settings settings = {0};
    if (!port) {
        config_resolve_host(engine->config, &settings);
        subject->managed = true;
    } else if (port->presence != PORT_GONE || (!port->vf && (was_managed || !engine->started))) {
        subject->managed = config_resolve_port(engine->config, port, &settings);
    } else {
        subject->managed = false;
    }
    take_agent_keys(subject, &settings);

    VEC_FOREACH(setting, &settings) {
        carry_over(setting, renewed ? NULL : settings_find(&subject->settings, setting->name));
        follow_want(subject, setting, cause);
    }
    settings_done(&subject->settings);
    subject->settings = settings;
    close_dropped(engine, subject);

    /* A VF can be matched by its PF's name, and follows the ToS of whatever rules match that. */
    if (port && !port->vf &&
        (!streq_ptr(subject->resolved_name, port->name) || subject->managed != was_managed))
        flag_vfs(engine, port);
    string_set(&subject->resolved_name, subject_name(subject));

    if (renewed && !port->vf)
        subject->next_portion = PORTION_ESSENTIAL;
    if (renewed || !was_managed || cause != CAUSE_HOTPLUG)
        subject_want_worker(engine, subject);
    if (!subject->managed || !subject_is_reachable(subject))
        subject->request.active = subject->slow_due = false;
    if (subject->managed || was_managed) {
        subject->memory_changed = true;
        subject->urgency = URGENCY_EVENT;
    }
}
