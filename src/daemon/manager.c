#include "roced/daemon/manager.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "roced/base/log.h"
#include "roced/daemon/after-pass.h"
#include "roced/daemon/bus-calls.h"
#include "roced/daemon/bus-port.h"
#include "roced/daemon/connections.h"
#include "roced/daemon/env-files.h"
#include "roced/daemon/gids.h"
#include "roced/daemon/hotplug.h"
#include "roced/daemon/notifications.h"
#include "roced/daemon/outbox.h"
#include "roced/daemon/reload.h"
#include "roced/daemon/summary.h"
#include "roced/daemon/verdict.h"
#include "roced/daemon/volumes.h"
#include "roced/daemon/watches.h"
#include "roced/daemon/worker.h"

/* How long events may keep work waiting. */
#define GUARD_DELAY (5 * USEC_PER_MSEC)
/* How long urgent passes may keep what follows them waiting. */
#define FOLLOW_UP_PATIENCE USEC_PER_SEC
#define READY_PATIENCE (30 * USEC_PER_SEC)
#define READY_CHECK (50 * USEC_PER_MSEC)

Tracking *tracking_of(Subject *subject)
{
    if (!subject->userdata)
        subject->userdata = NEW(Tracking);
    return subject->userdata;
}

Subject *manager_find_subject(const Manager *manager, const char *name)
{
    VEC_FOREACH(subject, &manager->engine.subjects)
        if (streq_ptr(subject_name(*subject), name) && subject_is_reachable(*subject))
            return *subject;
    return NULL;
}

void manager_set_timer(Manager *manager, sd_event_source **timer, usec_t time,
                       sd_event_time_handler_t handler)
{
    int r = *timer ? sd_event_source_set_time(*timer, time)
                   : sd_event_add_time(manager->event, timer, CLOCK_MONOTONIC, time, USEC_PER_MSEC, handler,
                                       manager);
    if (r >= 0)
        r = sd_event_source_set_priority(*timer, PRIORITY_GUARD);
    if (r >= 0)
        r = sd_event_source_set_enabled(*timer, time == USEC_NEVER ? SD_EVENT_OFF : SD_EVENT_ONESHOT);
    /* Without its timers the daemon would look alive and do nothing. */
    if (r < 0)
        sd_event_exit(manager->event, log_error_errno(r, "Cannot set a timer"));
}

int manager_add_io(Manager *manager, int fd, sd_event_io_handler_t handler)
{
    return sd_event_add_io(manager->event, NULL, fd, EPOLLIN, handler, manager);
}

static bool has_urgent_work(const Manager *manager)
{
    return engine_has_urgent_work(&manager->engine, &(Strv){0});
}

/* One pass, or one thing that follows a pass, and then back to the loop, so that calls are answered in
 * between. */
static void work(Manager *manager)
{
    usec_t now = now_monotonic();
    if (after_pass_next_work(manager) > now)
        manager->follow_up_waits_since = 0;
    else if (manager->follow_up_waits_since == 0)
        manager->follow_up_waits_since = now;
    bool follow_up_overdue =
        manager->follow_up_waits_since > 0 && now > manager->follow_up_waits_since + FOLLOW_UP_PATIENCE;

    if ((follow_up_overdue || !engine_step(&manager->engine)) && after_pass_step(manager))
        manager->follow_up_waits_since = 0;
    manager->guard_at = 0;
    manager_schedule(manager);
}

static int on_work(UNUSED sd_event_source *source, void *userdata)
{
    work(userdata);
    return 0;
}

static int on_guard(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    work(userdata);
    return 0;
}

void manager_schedule(Manager *manager)
{
    if (manager->ready)
        worker_kick(manager);

    outbox_tend(manager, engine_has_fresh_ports(&manager->engine));
    usec_t next = calls_answer(manager), now = now_monotonic();
    usec_t engine_next = engine_next_work(&manager->engine), follow_up_next = after_pass_next_work(manager);
    next = MIN(next, MIN(engine_next, follow_up_next));
    sd_event_source_set_enabled(manager->work, next <= now ? SD_EVENT_ONESHOT : SD_EVENT_OFF);

    usec_t guard_at = next <= now ? now + GUARD_DELAY : next;
    if (manager->guard_at == 0 || guard_at < manager->guard_at) {
        manager->guard_at = guard_at;
        manager_set_timer(manager, &manager->guard, guard_at, on_guard);
    }
}

static void rescan(Manager *manager, Urgency urgency, const char *why)
{
    int r = engine_rescan(&manager->engine, urgency, why);
    if (r < 0)
        log_warning_errno(r, "Cannot list the network interfaces");
    manager_schedule(manager);
}

void manager_rescan(Manager *manager, const char *why)
{
    VEC_FOREACH(subject, &manager->engine.subjects)
        gids_expect_change(*subject);
    rescan(manager, URGENCY_EVENT, why);
}

static int on_poll(sd_event_source *source, uint64_t time, void *userdata);

static void restart_poll(Manager *manager)
{
    manager_set_timer(manager, &manager->poll, now_monotonic() + config_poll_interval(manager->engine.config),
                      on_poll);
}

void manager_note_poll(Manager *manager)
{
    manager->polled = manager->counters_due = true;
    VEC_FOREACH(subject, &manager->engine.subjects)
        undeclared_settle(*subject);
    restart_poll(manager);
}

static int on_poll(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    Manager *manager = userdata;
    manager_note_poll(manager);
    rescan(manager, URGENCY_POLL, "the poll");
    return 0;
}

/* At boot this holds the network back until the ports are set, so that their links come up only once. */
static int on_readiness(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    Manager *manager = userdata;
    usec_t now = now_monotonic();
    if (now < manager->started_at + READY_PATIENCE) {
        bool idle = hotplug_is_idle(manager) && !has_urgent_work(manager);
        /* udev's last events may not have been read yet. */
        if (idle && inventory_scan(&manager->engine.inventory) >= 0)
            engine_sync(&manager->engine);
        if (!idle || has_urgent_work(manager)) {
            manager_set_timer(manager, &manager->readiness, now + READY_CHECK, on_readiness);
            manager_schedule(manager);
            return 0;
        }
    }

    manager->ready = true;
    summary_send_status(manager);
    sd_notify(false, "READY=1");
    witness_start(manager);
    manager_schedule(manager);
    return 0;
}

static void on_event(const Event *event, void *userdata)
{
    Manager *manager = userdata;
    Subject *subject = manager_find_subject(manager, event->port);
    const Group *group = NULL;
    if ((event->kind == EVENT_APPLIED || event->kind == EVENT_FAILED) && event->key && subject &&
        key_find(event->key, &group)) {
        tracking_of(subject)->undeclared.written = true;
        if (group->interrupts && health_watches(subject))
            vitals_note_interruption(health_vitals(&manager->health, subject), now_monotonic());
    }
    if (!subject || !link_log_covers(&tracking_of(subject)->link_log, event))
        outbox_add(manager, event);
}

static void on_read(Subject *subject, Target *target, bool after_writes, void *userdata)
{
    Manager *manager = userdata;
    bool here = subject->port && subject->port->presence == PORT_PRESENT;
    if (!after_writes) {
        if (here)
            undeclared_before_writes(subject, target);
        witness_before_writes(manager, subject, target);
        return;
    }

    if (here)
        undeclared_after_writes(manager, subject, target);
    if (health_watches(subject) && target->dcb_cached)
        health_sense_pfc(&manager->health, subject, target);
    witness_after_writes(subject);
}

static void on_pass(Subject *subject, void *userdata)
{
    Manager *manager = userdata;
    tracking_of(subject)->follow_up_due = true;
    manager->summary_due = true;
    manager->last_pass = now_realtime();
}

static void on_forget(Subject *subject, void *userdata)
{
    Manager *manager = userdata;
    if (manager->worker.subject == subject)
        manager->worker.subject = NULL;
    if (!subject->userdata)
        return;

    bus_port_withdraw(manager, subject);
    watches_drop(manager, subject);
    Tracking *tracking = TAKE(subject->userdata);
    undeclared_done(&tracking->undeclared);
    testimony_done(&tracking->testimony);
    free(tracking->login);
    free(tracking);
}

/* The loop cannot ping the watchdog while a slow driver keeps a pass going. */
static void on_progress(void *userdata)
{
    Manager *manager = userdata;
    usec_t now = now_monotonic();
    outbox_tend(manager, true);
    if (manager->watchdog_interval > 0 && now > manager->last_ping + manager->watchdog_interval / 4) {
        sd_notify(false, "WATCHDOG=1");
        manager->last_ping = now;
    }
}

static void before_save(const Subject *subject, void *userdata)
{
    outbox_flush_for(userdata, subject_name(subject));
}

static int on_hangup(UNUSED sd_event_source *source, UNUSED const struct signalfd_siginfo *info,
                     void *userdata)
{
    AUTO_FREE char *errors = NULL;
    (void)reload_now(userdata, NULL, &errors);
    manager_schedule(userdata);
    return 0;
}

static int start_loop(Manager *manager)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    int r = sd_event_default(&manager->event);
    if (r >= 0)
        r = sd_event_add_signal(manager->event, NULL, SIGTERM, NULL, NULL);
    if (r >= 0)
        r = sd_event_add_signal(manager->event, NULL, SIGINT, NULL, NULL);
    if (r >= 0)
        r = sd_event_add_signal(manager->event, NULL, SIGHUP, on_hangup, manager);
    if (r >= 0)
        r = sd_event_add_defer(manager->event, &manager->work, on_work, manager);
    if (r >= 0)
        r = sd_event_source_set_priority(manager->work, PRIORITY_WORK);
    if (r >= 0)
        r = sd_event_set_watchdog(manager->event, true);
    if (r < 0)
        return log_error_errno(r, "Cannot set up the event loop");

    (void)sd_watchdog_enabled(false, &manager->watchdog_interval);
    return 0;
}

static void on_service_answers(bool changed, void *userdata)
{
    Manager *manager = userdata;
    if (changed)
        subject_mark(engine_host(&manager->engine), URGENCY_EVENT, "an answer of systemd");
    manager_schedule(manager);
}

int manager_start(Manager *manager, ConfigSearch *search)
{
    manager->search = TAKE(*search);
    manager->started_at = manager->last_ping = now_monotonic();
    manager->engine = (Engine){
        .mode = ENGINE_DAEMON,
        .hooks = {.on_event = on_event,
                  .on_read = on_read,
                  .on_pass = on_pass,
                  .on_forget = on_forget,
                  .on_progress = on_progress,
                  .before_save = before_save,
                  .userdata = manager},
    };

    /* Listening comes before looking, so that nothing falls in between. */
    static int (*const starts[])(Manager *) = {start_loop,          connections_start, hotplug_start,
                                               notifications_start, watches_start,     volumes_start};
    for (size_t i = 0; i < ELEMENTSOF(starts); i++) {
        int r = starts[i](manager);
        if (r < 0)
            return r;
    }

    manager->services = (ServiceCache){manager->event, on_service_answers, manager};
    service_cache_start(&manager->services);
    int r = engine_start(&manager->engine, reload_initial(manager));
    if (r < 0)
        return log_error_errno(r, "Cannot list the network interfaces");

    health_load(&manager->health);
    /* Health can wait for the first poll, which leaves the firmware to the ports that are being set. */
    manager->counters_due = config_metrics_file(manager->engine.config);
    restart_poll(manager);
    manager_set_timer(manager, &manager->readiness, 0, on_readiness);
    manager_schedule(manager);
    return 0;
}

void manager_done(Manager *manager)
{
    worker_leave(manager);
    verdict_stop(manager);
    outbox_flush(manager);
    witness_done(&manager->witness);
    service_cache_done(&manager->services);
    calls_done(manager);
    connections_done(manager);
    engine_done(&manager->engine);
    hotplug_done(manager);
    notifications_done(manager);

    sd_event_source_unref(manager->work);
    sd_event_source_unref(manager->guard);
    sd_event_source_unref(manager->poll);
    sd_event_source_unref(manager->readiness);
    sd_event_unref(manager->event);
    closep(&manager->inotify_fd);
    if (manager->hostname_fd > 0)
        close(manager->hostname_fd);

    strv_done(&manager->search.paths);
    free(manager->config_refused);
    env_files_done(manager);
    health_done(&manager->health);
    free(manager->verdict);
    free(manager->status);
    free(manager->counter_metrics);
    free(manager->metrics_trouble);
}
