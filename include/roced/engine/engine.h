/* Events only mark subjects; a pass reads, plans, writes and records. The owner supplies the event loop and
 * does the printing. */
#pragma once

#include "roced/config/config.h"
#include "roced/device/inventory.h"
#include "roced/engine/hold.h"
#include "roced/engine/known-names.h"
#include "roced/engine/subject.h"
#include "roced/settings/reading-cache.h"
#include "roced/settings/target.h"

typedef enum EngineMode {
    ENGINE_OBSERVE, /* writes to no device, and saves nothing but holds */
    ENGINE_ONCE,    /* runs the slow groups itself */
    ENGINE_DAEMON,  /* leaves them to a worker */
    ENGINE_WORKER,  /* has one subject, from a job */
    ENGINE_BY_HAND, /* has one subject, with values from the command line; holds are meant for it */
} EngineMode;

/* All optional. */
typedef struct EngineHooks {
    void (*on_event)(const Event *event, void *userdata);
    /* A pass has read the subject, and target still holds that: before its writes, and again after them. */
    void (*on_read)(Subject *subject, Target *target, bool after_writes, void *userdata);
    void (*on_pass)(Subject *subject, void *userdata); /* also when it was lost or is no longer managed */
    void (*on_forget)(Subject *subject, void *userdata);
    void (*on_progress)(void *userdata); /* between the steps of a pass, which a slow driver makes long */
    /* What is saved next counts the subject's events as logged, so any that were held back must go now. */
    void (*before_save)(const Subject *subject, void *userdata);
    /* Asked just before each write, where another process can take the licence away. */
    bool (*is_revoked)(const Subject *subject, void *userdata);
    void *userdata;
} EngineHooks;

/* The owner sets the first three, feeds the inventory, and may read the subjects. */
struct Engine {
    EngineMode mode;
    const Strv *only; /* if set, the names of the only ports to be written */
    EngineHooks hooks;

    Config *config;
    unsigned config_generation;
    Inventory inventory;
    ReadingCache readings;
    KnownNames known_names;
    VEC(Subject *) subjects; /* the host, then one for each of the inventory's ports */
    Holds holds;
    bool holds_unsaved;
    size_t cursor;
    bool started; /* a port that shows up from now on has arrived */
};

/* Takes over config, finds the ports and marks them all. */
int engine_start(Engine *engine, Config *config);
void engine_done(Engine *engine);
#define AUTO_ENGINE CLEANUP(engine_done) Engine

/* Takes over config. Missing ports are forgotten. */
void engine_reload(Engine *engine, Config *config);
/* Acts on the ports that the inventory has flagged as changed. */
void engine_sync(Engine *engine);
/* Looks at the host and its ports again, and marks every subject. why is for the debug log. */
int engine_rescan(Engine *engine, Urgency urgency, const char *why);
/* Every RDMA device's defaults have been reset, through no rival's doing. */
void engine_note_rdma_reset(Engine *engine);

/* Makes one pass over the most urgent subject. Returns false if none was due. */
bool engine_step(Engine *engine);
/* When engine_step() has work next: 0 for now, or USEC_NEVER. */
usec_t engine_next_work(const Engine *engine);

/* names select ports by what they are called; with none, every subject is selected. */

bool subject_is_selected(const Subject *subject, const Strv *names);
/* The first of the names that no port has, or NULL. */
const char *engine_unknown_name(const Engine *engine, const Strv *names);

/* Asks the subjects to converge, despite policy and back-off. */
void engine_request(Engine *engine, const Strv *names, bool safe, uid_t caller);
/* Has them read again, the slow settings too. */
void engine_recheck(Engine *engine, const Strv *names);
/* Whether an event has yet to get its pass. */
bool engine_has_urgent_work(const Engine *engine, const Strv *names);
/* Whether a request, a worker or a bond's change is under way. */
bool engine_is_serving(const Engine *engine, const Strv *names);
/* For an owner that hears no events: marks the subjects that engine_is_serving() waits for. */
void engine_look_again(Engine *engine);
/* Whether ports that have just arrived are waiting to be set. */
bool engine_has_fresh_ports(const Engine *engine);
/* Whether udev still has an interface that a rule may be for. */
bool engine_awaits_udev(const Engine *engine);

int engine_hold(Engine *engine, const Strv *names, usec_t duration, const char *reason, const char *who,
                uid_t caller);
/* -EBUSY if a named port is under a hold on all ports. Returns how many holds ended. */
int engine_release(Engine *engine, const Strv *names, uid_t caller);
#define HOLD_ON_ALL_MESSAGE "One hold covers all ports. Release it without naming a port."

/* Writes values that no configuration declares, with the same care and the same events. Takes over wanted,
 * and gives it back with the statuses. */
void engine_write_by_hand(Port *port, Settings *wanted, uid_t caller, const EngineHooks *hooks);

Subject *engine_host(const Engine *engine);
/* How many of the ports that are here the rule matches. */
unsigned engine_count_matches(const Engine *engine, const Rule *rule);
/* Saves the subject's state if that has changed. With ENGINE_DAEMON, the owner calls it after a pass. */
void engine_save(Engine *engine, Subject *subject);
/* Its on-ready unit has been started. */
void engine_note_ready(Engine *engine, Subject *subject);

/* For the engine's own files. */

/* Whether this engine is to look after the subject. */
bool engine_covers(const Engine *engine, const Subject *subject);
void engine_emit(const Engine *engine, const Event *event);
/* Writes only if they have changed, or the last try failed. */
int engine_save_holds(Engine *engine);
void engine_expire_holds(Engine *engine, usec_t now);
