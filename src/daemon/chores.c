/* What follows a pass: watches, GIDs, bus properties, and the files and status that sum the host up. */
#include <systemd/sd-daemon.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/daemon/parts.h"
#include "roced/report/counter-metrics.h"
#include "roced/report/env.h"
#include "roced/report/metrics.h"

/* The kernel updates the GID table from a work queue, a little after the address event. */
#define GID_DELAY (200 * USEC_PER_MSEC)
/* A summary costs time for every port, so a busy host gets fewer. */
#define SUMMARY_GAP_PER_SUBJECT (2 * USEC_PER_MSEC)

void chores_expect_gid_change(Subject *subject)
{
    Attendant *attendant = attendant_of(subject);
    if (subject->port && subject->managed)
        attendant->gid_due_at = now_monotonic() + GID_DELAY;
}

static uint64_t declared(const Subject *subject, const char *name, uint64_t otherwise)
{
    const Setting *setting = settings_find(&subject->settings, name);
    return setting && !setting->conflict && setting->want.number != NUMBER_OFF ? setting->want.number
                                                                               : otherwise;
}

static void announce_gid(Manager *manager, const Subject *subject, const Gid *old, const Gid *new)
{
    AUTO_FREE char *old_index = old ? xasprintf("%u", old->index) : xstrdup("none");
    AUTO_FREE char *new_index = new ? xasprintf("%u", new->index) : xstrdup("none");
    AUTO_FREE char *description = new ? gid_describe(new) : xstrdup("none");
    AUTO_FREE char *detail = xasprintf("the best GID index is now %s, was %s", description, old_index);
    outbox_add(manager, &(Event){.kind = EVENT_GID,
                                 .port = subject_name(subject),
                                 .key = "gid-index",
                                 .old_value = old_index,
                                 .new_value = new_index,
                                 .detail = detail});
}

static void check_gid(Manager *manager, Subject *subject)
{
    Attendant *attendant = attendant_of(subject);
    attendant->gid_due_at = 0;
    Gid gid = {0};
    int r = port_best_gid(subject->port, (unsigned)declared(subject, "roce-version", 0), &gid);
    if (r == -ENOENT)
        return;

    bool has_gid = r >= 0;
    if (attendant->gid_seen && (has_gid != attendant->has_gid || gid.index != attendant->gid.index))
        announce_gid(manager, subject, attendant->has_gid ? &attendant->gid : NULL, has_gid ? &gid : NULL);
    attendant->gid_seen = true;
    attendant->has_gid = has_gid;
    attendant->gid = gid;
    manager->summary_due = true;
    if (settings_find(&subject->settings, "expect.gid-index"))
        subject_mark(subject, URGENCY_EVENT, "its GIDs may have changed");
}

static void follow_gids(const Manager *manager, Subject *subject)
{
    const Port *port = subject->port;
    Attendant *attendant = attendant_of(subject);
    uint64_t signature = ((subject->arrival.rdma_generation * 31 + (uint64_t)port->link.master) * 31 +
                          port->link.carrier_losses) *
                             31 +
                         manager->engine.config_generation;
    signature = signature * 8 + port->link.carrier * 4 + port->link.up * 2 + subject->managed;
    if (signature != attendant->gid_signature && port->rdma.count > 0)
        chores_expect_gid_change(subject);
    attendant->gid_signature = signature;
}

static void attend(Manager *manager, Subject *subject)
{
    attendant_of(subject)->chores_due = false;
    engine_save(&manager->engine, subject);
    watches_update(manager, subject);
    if (!subject->port)
        return;
    follow_gids(manager, subject);
    bus_port_publish(manager, subject);
    on_ready_start(manager, subject);
}

static void write_env(Manager *manager, Port *const *ports, size_t count)
{
    AUTO_ENV_PORTS entries = {0};
    for (size_t i = 0; i < count; i++) {
        Subject *subject = ports[i]->userdata;
        const Attendant *attendant = attendant_of(subject);
        VEC_PUSH(&entries, (EnvPort){ports[i], subject->published_tos, attendant->has_gid, attendant->gid});
    }

    AUTO_FREE char *text = env_file_format(&entries);
    if (streq_ptr(text, manager->env))
        return;
    int r = file_replace(ENV_PATH, text, 0644, false);
    if (r < 0 && r != manager->env_error)
        log_warning_errno(r, "Cannot write " ENV_PATH);
    manager->env_error = r;
    /* After a failure the next summary tries again. */
    if (r >= 0)
        string_take(&manager->env, TAKE(text));
}

static void write_metrics(Manager *manager, Port *const *ports, size_t count)
{
    const char *path = config_metrics_file(manager->engine.config);
    if (!path) {
        string_set(&manager->metrics_trouble, NULL);
        return;
    }

    if (TAKE(manager->counters_due)) {
        Text counters = {0};
        counter_metrics_add(&counters, (const Port *const *)ports, count);
        string_take(&manager->counter_metrics, text_take(&counters));
    }

    AUTO_TEXT text = {0};
    metrics_add(&text, &manager->engine, !manager->config_refused, manager->last_pass);
    text_add(&text, strempty(manager->counter_metrics));

    int r = file_replace(path, text_string(&text), 0644, false);
    AUTO_FREE char *trouble =
        r < 0 ? xasprintf("cannot write the metrics to %s: %s%s", path, strerror(-r),
                          r == -EROFS ? "; roced.service may need its folder in ReadWritePaths=" : "")
              : NULL;
    if (trouble && !streq_ptr(trouble, manager->metrics_trouble))
        log_warning("%s", trouble);
    string_take(&manager->metrics_trouble, TAKE(trouble));
}

void chores_send_status(Manager *manager)
{
    AUTO_JSON *description = describe(
        &manager->engine, &(Circumstances){.config_refused = manager->config_refused, .troubles_only = true});
    AUTO_FREE char *status = describe_briefly(description);
    if (!streq_ptr(status, manager->status))
        sd_notifyf(false, "STATUS=%s", status);
    string_take(&manager->status, TAKE(status));
}

static void sum_up(Manager *manager)
{
    AUTO_FREE Port **ports = xcalloc(manager->engine.subjects.count, sizeof(Port *));
    size_t count = 0;
    VEC_FOREACH(subject, &manager->engine.subjects)
        if ((*subject)->port && (*subject)->managed)
            ports[count++] = (*subject)->port;
    qsort(ports, count, sizeof(Port *), port_compare_names);

    manager->summary_due = false;
    bus_manager_publish(manager);
    chores_send_status(manager);
    write_env(manager, ports, count);
    write_metrics(manager, ports, count);
    manager->last_summary = now_monotonic();
}

static usec_t summary_time(const Manager *manager)
{
    return manager->summary_due
               ? manager->last_summary + manager->engine.subjects.count * SUMMARY_GAP_PER_SUBJECT
               : USEC_NEVER;
}

bool chores_step(Manager *manager)
{
    usec_t now = now_monotonic();
    /* Once a second the summary goes first, so that it does not wait for a host that never rests. */
    bool summary_overdue = manager->summary_due && now > summary_time(manager) + USEC_PER_SEC &&
                           engine_next_work(&manager->engine) == 0;

    VEC_FOREACH(entry, &manager->engine.subjects) {
        const Attendant *attendant = (*entry)->userdata;
        if (summary_overdue || !attendant)
            continue;
        if (attendant->chores_due) {
            attend(manager, *entry);
            return true;
        }
        if (attendant->gid_due_at > 0 && attendant->gid_due_at <= now) {
            check_gid(manager, *entry);
            return true;
        }
    }

    if (summary_time(manager) > now)
        return false;
    sum_up(manager);
    return true;
}

usec_t chores_next_work(const Manager *manager)
{
    usec_t next = summary_time(manager);
    VEC_FOREACH(subject, &manager->engine.subjects) {
        const Attendant *attendant = (*subject)->userdata;
        if (attendant && attendant->chores_due)
            return 0;
        if (attendant && attendant->gid_due_at > 0)
            next = MIN(next, attendant->gid_due_at);
    }
    return next;
}
