#include "roced/daemon/summary.h"

#include <systemd/sd-daemon.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/daemon/bus-manager.h"
#include "roced/daemon/env-files.h"
#include "roced/daemon/verdict.h"
#include "roced/report/counter-metrics.h"
#include "roced/report/metrics.h"

/* A summary costs time for every port, so a busy host gets fewer. */
#define GAP_PER_SUBJECT (2 * USEC_PER_MSEC)

/* One reading serves health and the metrics. */
static void read_counters(Manager *manager, Port *const *ports, size_t count)
{
    bool exported = config_metrics_file(manager->engine.config) && count > 0;
    AUTO_FREE Counters *counters = exported ? xcalloc(count, sizeof(Counters)) : NULL;

    for (size_t i = 0; i < count; i++) {
        Subject *subject = ports[i]->userdata;
        verdict_follow_link(manager, subject, true);
        if (exported ? ports[i]->presence == PORT_PRESENT : health_watches(subject))
            health_sense_counters(&manager->health, &manager->engine, subject,
                                  exported ? counter_metrics_kinds() : 0, exported ? &counters[i] : NULL);
        manager->engine.hooks.on_progress(manager);
    }

    Text text = {0};
    if (exported)
        counter_metrics_format(&text, (const Port *const *)ports, counters, count);
    string_take(&manager->counter_metrics, text_take(&text));
}

static void write_metrics(Manager *manager)
{
    const char *path = config_metrics_file(manager->engine.config);
    if (!path) {
        string_set(&manager->metrics_trouble, NULL);
        return;
    }

    AUTO_TEXT text = {0};
    metrics_add(&text, &manager->engine, !manager->config_refused, manager->last_pass);
    metrics_add_health(&text, &manager->engine, &manager->health, manager->verdict);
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

void summary_send_status(Manager *manager)
{
    AUTO_JSON *description =
        describe(&manager->engine,
                 &(DescribeOptions){.config_refused = manager->config_refused, .troubles_only = true});
    AUTO_FREE char *status = describe_briefly(description);
    if (!streq_ptr(status, manager->status))
        sd_notifyf(false, "STATUS=%s", status);
    string_take(&manager->status, TAKE(status));
}

void summary_publish(Manager *manager)
{
    AUTO_FREE Port **ports = xcalloc(manager->engine.subjects.count, sizeof(Port *));
    size_t count = 0;
    VEC_FOREACH(subject, &manager->engine.subjects)
        if ((*subject)->port && (*subject)->managed)
            ports[count++] = (*subject)->port;
    qsort(ports, count, sizeof(Port *), port_compare_names);

    bus_manager_publish(manager);
    summary_send_status(manager);
    env_files_write(manager, ports, count);
    witness_mark_files(manager);
    if (TAKE(manager->counters_due))
        read_counters(manager, ports, count);
    verdict_update(manager);
    write_metrics(manager);
    manager->summary_due = manager->polled = false;
    manager->last_summary = now_monotonic();
}

usec_t summary_due_at(const Manager *manager)
{
    return manager->summary_due ? manager->last_summary + manager->engine.subjects.count * GAP_PER_SUBJECT
                                : USEC_NEVER;
}
