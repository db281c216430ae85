/* The daemon: an engine in an event loop. */
#pragma once

#include <systemd/sd-event.h>

#include "roced/bus/names.h"
#include "roced/daemon/access.h"
#include "roced/daemon/link-log.h"
#include "roced/daemon/service-cache.h"
#include "roced/daemon/undeclared.h"
#include "roced/daemon/witness.h"
#include "roced/health/health.h"
#include "roced/report/describe.h"
#include "roced/report/env.h"

struct nl_sock;
struct udev;
struct udev_device;
struct udev_monitor;

/* Events are read before work is done, so that one pass answers many; the guard timer ranks above both, so
 * that a flood of events or calls cannot hold work up for ever. */
enum {
    PRIORITY_GUARD = SD_EVENT_PRIORITY_IMPORTANT,
    PRIORITY_UDEV = SD_EVENT_PRIORITY_NORMAL - 1, /* its event spares asking its database */
    PRIORITY_EVENTS = SD_EVENT_PRIORITY_NORMAL,
    PRIORITY_WORK = SD_EVENT_PRIORITY_IDLE,
};

typedef struct Watch {
    int id;
    bool declared;
} Watch;

typedef VEC(Watch) Watches;

/* What the daemon keeps for each subject, in Subject.userdata. */
typedef struct Tracking {
    bool follow_up_due;

    Watches watches;
    uint64_t watched_signature;
    uint64_t priv_flags_signature;

    usec_t gid_due_at; /* 0 for never */
    uint64_t gid_signature;
    bool gid_seen;
    EnvPort env; /* its origin and role, as of the last look at its GIDs */

    LinkLog link_log;
    Undeclared undeclared;
    Testimony testimony;
    char *login; /* of whoever last asked for it to be applied */

    char *published; /* the properties that the bus last heard; NULL while it has no object */
} Tracking;

/* A method call that is answered when the work that it caused is done. */
typedef struct WaitingCall {
    sd_bus_message *message;
    Strv names;
    json_object *changes; /* NULL if the answer is empty */
    bool thorough;        /* it also waits for workers and bond legs */
    usec_t deadline;
} WaitingCall;

typedef struct WorkerRun {
    Subject *subject; /* NULL if it was forgotten meanwhile */
    bool running;
    pid_t pid; /* 0 if systemd started it */
    sd_event_source *output, *timeout;
    Text result;
} WorkerRun;

/* What an env file should hold. */
typedef struct EnvText {
    char *text;
    uint64_t inputs; /* a digest of what it was made from */
} EnvText;

typedef VEC(EnvText) EnvTexts;

typedef struct Manager {
    sd_event *event;
    Engine engine;
    ConfigSearch search;
    char *config_refused;

    sd_event_source *work, *guard, *poll, *readiness;
    usec_t guard_at;
    bool ready;
    usec_t started_at;
    usec_t watchdog_interval, last_ping;

    struct udev *udev;
    struct udev_monitor *udev_monitor;
    sd_event_source *udev_source;
    struct udev_device *udev_event; /* of an interface, while it is being handled */
    sd_event_source *newcomer_timer;
    bool newcomer_timer_set;
    sd_event_source *leaver_timer;
    usec_t leaver_wait;
    struct nl_sock *route_socket, *ethtool_socket;
    int inotify_fd, hostname_fd;

    Access access;
    sd_bus *system_bus;
    sd_event_source *reconnect;
    VEC(sd_bus *) private_buses;
    VEC(WaitingCall) waiting_calls;
    State published_state;

    ServiceCache services;
    WorkerRun worker;
    VEC(Event) outbox; /* these own their strings */
    usec_t outbox_since;

    Health health;
    char *verdict; /* as last published */
    uint64_t findings_digest;
    Witness witness;

    bool summary_due;
    bool polled, counters_due;    /* since the last summary */
    usec_t follow_up_waits_since; /* behind passes; else 0 */
    usec_t last_summary, last_pass;
    char *status, *counter_metrics, *metrics_trouble;
    EnvTexts env_texts; /* that of all ports, then one for each rule */
    int env_error;
} Manager;

/* Takes over search. Logs its errors. */
int manager_start(Manager *manager, ConfigSearch *search);
void manager_done(Manager *manager);

/* To be called after anything that may have given the engine work. */
void manager_schedule(Manager *manager);
/* why is for the debug log. */
void manager_rescan(Manager *manager, const char *why);
/* Arms or moves a timer, which is made on first use. */
void manager_set_timer(Manager *manager, sd_event_source **timer, usec_t time,
                       sd_event_time_handler_t handler);
int manager_add_io(Manager *manager, int fd, sd_event_io_handler_t handler);
/* What is left to the poll becomes due, and its interval starts again. */
void manager_note_poll(Manager *manager);
/* The one that an event names; the host has no name. NULL if it is gone. */
Subject *manager_find_subject(const Manager *manager, const char *name);
NEVER_NULL Tracking *tracking_of(Subject *subject);
