#include "roced/daemon/verdict.h"

#include "roced/base/digest.h"
#include "roced/base/file.h"
#include "roced/base/paths.h"
#include "roced/daemon/bus-manager.h"
#include "roced/daemon/outbox.h"
#include "roced/report/health.h"

#define FEATURES_PATH RUNTIME_DIR "/features"
/* The labels outlast two missed polls, and a restart of the daemon or of its pod. */
#define FEATURES_POLLS 3
#define FEATURES_GRACE (3 * USEC_PER_MINUTE)

void verdict_follow_link(Manager *manager, Subject *subject, bool thorough)
{
    if (health_watches(subject)) {
        LinkNews news = health_sense_link(&manager->health, &manager->engine, subject, thorough);
        link_log_add(manager, subject, &news);
    }
    link_log_tend(manager, subject, false);
}

/* While a link's changes wait for a summary, so do the findings that come and go with it. */
static bool is_held_back(const Manager *manager, const Finding *finding)
{
    if (finding->kind != FINDING_LINK_DOWN && finding->kind != FINDING_LINK_SLOW)
        return false;
    VEC_FOREACH(subject, &manager->engine.subjects) {
        const Tracking *tracking = (*subject)->userdata;
        if (tracking && tracking->link_log.held_since > 0 &&
            (!finding->port_id || streq((*subject)->port->id, finding->port_id)))
            return true;
    }
    return false;
}

static char *describe_age(const Finding *finding)
{
    usec_t now = now_realtime(), age = now - MIN(finding->since, now);
    usec_t unit = age < 2 * USEC_PER_MINUTE ? USEC_PER_SEC
                  : age < 5 * USEC_PER_HOUR ? USEC_PER_MINUTE
                                            : USEC_PER_HOUR;
    return duration_format(MAX((age + unit / 2) / unit, 1) * unit);
}

/* old or new is NULL where the finding begins or ends. */
static void announce(Manager *manager, const Finding *old, const Finding *new, const uid_t *caller)
{
    const Finding *finding = new ?: old;
    const char *name = finding_name(finding->kind);
    AUTO_FREE char *age = describe_age(finding);
    AUTO_FREE char *detail = new ? xasprintf("%s (%s): %s", name, severity_name(new->severity), new->detail)
                                 : xasprintf("%s %s after %s; it was: %s", name,
                                             caller ? "was cleared" : "is over", age, old->detail);
    outbox_add(manager, &(Event){.kind = EVENT_HEALTH,
                                 .cause = caller ? CAUSE_REQUEST : CAUSE_NONE,
                                 .port = finding->port,
                                 .finding = name,
                                 .old_value = old ? severity_name(old->severity) : "ok",
                                 .new_value = new ? severity_name(new->severity) : "ok",
                                 .detail = detail,
                                 .has_caller = caller,
                                 .caller = caller ? *caller : 0});
}

static void log_changes(Manager *manager, const uid_t *caller)
{
    Health *health = &manager->health;
    AUTO_FINDINGS before = TAKE(health->logged);

    VEC_FOREACH(old, &before)
        if (is_held_back(manager, old))
            VEC_PUSH(&health->logged, finding_copy(old));
        else if (!findings_find(&health->findings, old))
            announce(manager, old, NULL, caller);

    VEC_FOREACH(new, &health->findings) {
        const Finding *old = findings_find(&before, new);
        if (is_held_back(manager, new))
            continue;
        if (!old || old->severity != new->severity)
            announce(manager, old, new, NULL);
        VEC_PUSH(&health->logged, finding_copy(new));
    }
}

static void publish(Manager *manager)
{
    AUTO_JSON *description = describe_health(&manager->health, &manager->engine, NULL);
    const char *verdict = json_get_string(description, "health");
    uint64_t digest = digest_string(DIGEST_START, verdict);
    VEC_FOREACH(finding, &manager->health.findings)
        digest = digest_string(digest_number(digest_number(digest, finding->kind), finding->severity),
                               finding->port);

    bool changed = digest != manager->findings_digest, new_verdict = !streq_ptr(verdict, manager->verdict);
    manager->findings_digest = digest;
    string_set(&manager->verdict, verdict);
    if (changed)
        bus_manager_announce_health(manager, description, new_verdict);

    if (changed || manager->polled) {
        usec_t lifetime = FEATURES_POLLS * config_poll_interval(manager->engine.config) + FEATURES_GRACE;
        AUTO_FREE char *features = health_as_features(description, now_realtime() + lifetime);
        (void)file_replace(FEATURES_PATH, features, 0644, false);
    }
}

static void update(Manager *manager, const uid_t *caller)
{
    health_update(&manager->health, &manager->engine,
                  &(Enforcement){.config_refused = manager->config_refused});
    log_changes(manager, caller);
    outbox_flush(manager);
    /* The engine has said so if /run is full. */
    (void)health_save(&manager->health, false);
    publish(manager);
}

void verdict_update(Manager *manager)
{
    update(manager, NULL);
}

void verdict_clear(Manager *manager, const Strv *names, uid_t caller)
{
    update(manager, NULL);
    health_clear(&manager->health, &manager->engine, names);
    update(manager, &caller);
}

void verdict_stop(Manager *manager)
{
    if (!manager->verdict)
        return;
    VEC_FOREACH(subject, &manager->engine.subjects)
        link_log_tend(manager, *subject, true);
    log_changes(manager, NULL);
    (void)health_save(&manager->health, true);
}
