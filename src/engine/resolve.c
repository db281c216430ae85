#include "roced/engine/resolve.h"

#include "roced/base/digest.h"
#include "roced/host/name.h"
#include "roced/settings/group.h"
#include "roced/settings/path.h"

static uint64_t inputs_of(const Engine *engine, const Subject *subject)
{
    const Port *port = subject->port;
    uint64_t digest = digest_number(digest_string(DIGEST_START, host_name()), engine->config_generation);
    digest = digest_number(digest, port ? port_digest(port) : 0);
    /* A VF can be matched by its PF's name, and follows the ToS of whatever rules match that. */
    return digest_number(digest, port && port->parent ? port_digest(port->parent) : 0);
}

bool subject_inputs_changed(const Engine *engine, const Subject *subject)
{
    return subject->inputs != inputs_of(engine, subject);
}

static void announce(const Engine *engine, const Subject *subject, Event event)
{
    event.port = subject_name(subject);
    engine_emit(engine, &event);
}

void subject_abandon_attempt(const Engine *engine, const Subject *subject, History *history, const char *why)
{
    if (history->attempt.state == ATTEMPT_BEGUN && engine->mode != ENGINE_OBSERVE) {
        AUTO_FREE char *old = value_format(history->key, &history->attempt.from),
                       *new = value_format(history->key, &history->attempt.to);
        AUTO_FREE char *detail = xasprintf("what came of the write was never read, and %s", why);
        announce(engine, subject,
                 (Event){.kind = EVENT_FAILED,
                         .cause = history->attempt.cause,
                         .key = history->name,
                         .old_value = old,
                         .new_value = new,
                         .detail = detail});
    }
    history_end_attempt(history);
}

/* The device starts from its defaults. */
static void start_afresh(const Engine *engine, Subject *subject, History *history, Cause cause)
{
    subject_abandon_attempt(engine, subject, history, "the device has been reset since");
    history_begin_episode(history, cause);
    change_forget(&subject->change, history->key);
}

static void forget_readings(Subject *subject, bool rdma_only)
{
    VEC_FOREACH(setting, &subject->settings)
        if (!rdma_only || setting->group->scope == SCOPE_RDMA) {
            value_done(&setting->have);
            setting->known = setting->disruptive = false;
            setting->status = STATUS_PENDING;
            setting_explain(setting, "not read yet");
        }
}

static ArrivalNews follow_port(const Engine *engine, Subject *subject, Cause cause)
{
    usec_t now = now_monotonic();
    const Port *port = subject->port;
    ArrivalNews news = arrival_follow(&subject->arrival, port, engine->started, now);

    if (news.vanished && subject->managed && !port->vf)
        announce(engine, subject,
                 (Event){.kind = EVENT_FAILED, .cause = CAUSE_HOTPLUG, .detail = "the port has vanished"});
    if (news.new_life) {
        link_state_reset(&subject->link);
        request_end(&subject->request);
        change_end(&subject->change);
    }
    link_state_follow(&subject->link, &port->link, now);

    VEC_FOREACH(entry, &subject->histories) {
        const Group *group = NULL;
        (void)key_find((*entry)->name, &group);
        /* The RDMA device's driver also makes files that belong to the interface. */
        bool awaited = (*entry)->episode.pending_since > 0;
        if (news.new_life || (news.new_rdma_device && (group->scope == SCOPE_RDMA || awaited)))
            start_afresh(engine, subject, *entry, cause);
        /* What the kernel keeps for the interface outlasts a reset, so the groups judge those themselves. */
        if (news.new_life && !news.reset)
            (*entry)->memo = (Memo){0};
    }
    if (news.moved || news.new_rdma_device) {
        forget_readings(subject, !news.moved);
        subject->path = path_unknown();
        subject->published_tos = engine->started ? TOS_NONE : subject->published_tos;
    }
    return news;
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
        agent_take(setting, &subject->policy, &subject->on_ready);
        if (setting->conflict)
            continue;
        setting_done(setting);
        VEC_REMOVE(settings, i);
    }
}

/* Until the next pass, a setting shows what was last read for it, or that nothing was. */
static void carry_over(Setting *setting, Setting *old)
{
    if (!old || !value_equal(setting->key, &setting->want, &old->want) ||
        !setting->conflict != !old->conflict) {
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

/* Ask before the histories follow. At a start there are no old settings, and they alone can tell. */
static bool is_redeclared(const Subject *subject, const Settings *old)
{
    VEC_FOREACH(setting, &subject->settings) {
        const History *history = histories_find(&subject->histories, setting->name);
        if (!history || !value_equal(setting->key, &setting->want, &history->want) ||
            (old->count > 0 && !settings_find(old, setting->name)))
            return true;
    }
    VEC_FOREACH(history, &subject->histories)
        if (!settings_find(&subject->settings, (*history)->name) &&
            ((*history)->episode.failure || settings_find(old, (*history)->name)))
            return true;
    return false;
}

static void follow_want(Subject *subject, const Setting *setting, Cause cause)
{
    History *history = histories_get(&subject->histories, setting);
    if (!value_equal(setting->key, &history->want, &setting->want)) {
        value_done(&history->want);
        history->want = value_copy(&setting->want);
        history_begin_episode(history, cause);
        request_settle(&subject->request, setting->name);
    }
    if (history->episode.cause == CAUSE_NONE)
        history->episode.cause = cause;
}

/* A worker has the slow keys, and no others. */
static bool is_left_to_another(const Engine *engine, const Group *group)
{
    return group->slow != (engine->mode == ENGINE_WORKER);
}

void subject_settle_dropped(const Engine *engine, const Subject *subject, History *history)
{
    const Attempt *attempt = &history->attempt;
    const Group *group = NULL;
    if (!attempt_is_unlogged(attempt) || engine->mode == ENGINE_OBSERVE || !subject_is_reachable(subject) ||
        !key_find(history->name, &group) || is_left_to_another(engine, group))
        return;

    AUTO_TARGET target = {0};
    AUTO_VALUE have = {0};
    target_init(&target, subject->port, NULL);
    if (target_read(&target, history->name, &have) < 0) {
        subject_abandon_attempt(engine, subject, history, "it is no longer managed");
        return;
    }

    bool ours = value_is_on_the_way(history->key, &have, &attempt->from, &attempt->to);
    if (ours && !value_equal(history->key, &have, &attempt->from)) {
        AUTO_FREE char *old = value_format(history->key, &attempt->from),
                       *new = value_format(history->key, &have);
        announce(engine, subject,
                 (Event){.kind = EVENT_APPLIED,
                         .cause = attempt->cause,
                         .key = history->name,
                         .old_value = old,
                         .new_value = new,
                         .detail = "logged late, and no longer managed"});
        history->writes[attempt->cause]++;
    }
    history_end_attempt(history);
}

/* What an open change has done to a dropped key can still be put back. */
static void close_dropped(const Engine *engine, Subject *subject)
{
    VEC_FOREACH(entry, &subject->histories) {
        History *history = *entry;
        if (settings_find(&subject->settings, history->name))
            continue;
        subject_settle_dropped(engine, subject, history);
        if (history->drift_announced)
            announce(
                engine, subject,
                (Event){.kind = EVENT_RESOLVED, .key = history->name, .detail = "it is no longer managed"});
        history->drift_announced = false;
        history_begin_episode(history, CAUSE_NONE);
        request_settle(&subject->request, history->name);
    }
}

static char *find_doubt(const Engine *engine, const Port *port)
{
    const Rule *rule = port->presence == PORT_GONE ? NULL : config_undecided_rule(engine->config, port);
    if (!rule)
        return NULL;
    const char *awaited = port->name_pending     ? "udev has named its interface"
                          : port->parent_pending ? "udev has finished with its PF"
                                                 : "its RDMA device is there and has its name";
    return xasprintf("whether rule %s is for it cannot be known until %s", rule_name(rule), awaited);
}

static Settings declare(const Engine *engine, Subject *subject)
{
    const Port *port = subject->port;
    Settings settings = {0};
    if (!port) {
        config_resolve_host(engine->config, &settings);
        subject->managed = true;
        return settings;
    }

    /* A PF that was managed is missed. VFs come and go. */
    bool counts = port->presence != PORT_GONE || (!port->vf && (subject->managed || !engine->started));
    string_take(&subject->undecided, find_doubt(engine, port));
    subject->managed = counts && !subject->undecided && config_resolve_port(engine->config, port, &settings);
    return settings;
}

static void derive(const Engine *engine, Subject *subject, Cause cause)
{
    DriftPolicy old_policy = subject->policy;
    AUTO_SETTINGS old = subject->settings;
    subject->inputs = inputs_of(engine, subject);
    subject->settings = declare(engine, subject);
    take_agent_keys(subject, &subject->settings);

    /* A write may have failed only for the sake of another key. */
    if (is_redeclared(subject, &old))
        VEC_FOREACH(history, &subject->histories)
            (*history)->episode.backoff.retry_at = 0;

    VEC_FOREACH(setting, &subject->settings) {
        carry_over(setting, settings_find(&old, setting->name));
        follow_want(subject, setting, cause);
    }
    close_dropped(engine, subject);

    if (old.count > 0 && subject->policy != old_policy)
        arrival_end(&subject->arrival);
    if (!subject->managed)
        change_end(&subject->change);
}

void subject_resolve(Engine *engine, Subject *subject, Cause cause)
{
    Port *port = subject->port;
    bool was_listed = subject->managed || subject->undecided;
    bool lost_carrier = port && subject->link.carrier && !port->link.carrier;
    bool in_own_flap = link_is_retraining(&subject->link, now_monotonic());
    ArrivalNews news = port ? follow_port(engine, subject, cause) : (ArrivalNews){0};

    bool changed = subject_inputs_changed(engine, subject);
    if (changed)
        derive(engine, subject, cause);
    /* No pass will save what was settled for it. */
    if (changed && !subject->managed)
        engine_save(engine, subject);
    if (port && (changed || port->upper_names.count > 0))
        known_names_note(&engine->known_names, port);
    if (changed || news.moved)
        job_want(engine, subject);

    if (news.moved && !port->vf)
        subject->schedule.stage = STAGE_ESSENTIAL;
    /* A link that comes up for any other reason may be the end of a reset. */
    if ((lost_carrier || in_own_flap) && !changed && !news.moved && !news.new_rdma_device)
        subject_nudge(subject, "its carrier changed");
    else
        subject_mark(subject, URGENCY_EVENT,
                     changed ? "its rules were looked up again" : "its interface changed");
    /* It gets no pass, but the owner has to hear of it. */
    if (!subject->managed && (was_listed || subject->undecided))
        subject->schedule.urgency = URGENCY_EVENT;
}
