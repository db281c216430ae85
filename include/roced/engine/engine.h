/* Desired + actual -> plan -> result. Events only mark subjects; a pass reads, compares and writes one.
 * The owner supplies the event loop and does the printing. */
#pragma once

#include "roced/config/config.h"
#include "roced/device/inventory.h"
#include "roced/engine/hold.h"
#include "roced/engine/subject.h"

typedef enum EngineMode {
    ENGINE_OBSERVE, /* never writes, to a device or to a file */
    ENGINE_ONCE,    /* runs the slow groups itself */
    ENGINE_DAEMON,  /* leaves them to a worker */
} EngineMode;

typedef struct Engine {
    EngineMode mode;
    const Strv *only; /* if set, the names of the only ports to be written */
    Config *config;
    Inventory inventory;
    VEC(Subject *) subjects; /* the host, then one for each of the inventory's ports */
    Holds holds;
    size_t cursor;
    bool started; /* a port that shows up from now on has arrived */
    uint64_t writes;

    /* All optional. */
    void (*on_event)(const Event *event, void *userdata);
    void (*on_pass)(Subject *subject, void *userdata); /* also when it was lost or is no longer managed */
    void (*on_forget)(Subject *subject, void *userdata);
    void (*on_progress)(void *userdata); /* between the steps of a pass, which a slow driver makes long */
    void *userdata;
} Engine;

/* Takes over config, finds the ports and marks them all. The mode and the callbacks must be set. */
int engine_start(Engine *engine, Config *config);
void engine_done(Engine *engine);
#define AUTO_ENGINE CLEANUP(engine_done) Engine

/* Takes over config. Missing ports are forgotten. */
void engine_reload(Engine *engine, Config *config);
/* Acts on the ports that the inventory has flagged as changed. */
void engine_sync(Engine *engine);
/* Looks for ports again, and marks every subject. */
int engine_rescan(Engine *engine, Urgency urgency);

/* Makes one pass over the most urgent subject. Returns false if none was due. */
bool engine_step(Engine *engine);
/* When engine_step() has work next: 0 for now, or USEC_NEVER. */
usec_t engine_next_work(const Engine *engine);

/* With no names, every subject is selected; else the ports that are called so. */
bool subject_is_selected(const Subject *subject, const Strv *names);
bool engine_covers(const Engine *engine, const Subject *subject);
/* The first of the names that no port has, or NULL. */
const char *engine_unknown_name(const Engine *engine, const Strv *names);
/* Asks the selected subjects to converge, despite policy and back-off. */
void engine_request(Engine *engine, const Strv *names, bool safe, uid_t caller);

int engine_hold(Engine *engine, const Strv *names, usec_t duration, const char *reason, const char *who,
                uid_t caller);
/* -EBUSY if a named port is under a hold on all ports. Returns how many holds ended. */
int engine_release(Engine *engine, const Strv *names, uid_t caller);
#define HOLD_ON_ALL_MESSAGE "One hold covers all ports. Release it without naming a port."
void engine_expire_holds(Engine *engine, usec_t now);

/* Asks for a worker if the subject has slow settings and the engine does not run them itself. */
void subject_want_worker(const Engine *engine, Subject *subject);

Subject *engine_host(const Engine *engine);
/* Whether status has a line for it. */
bool subject_is_listed(const Subject *subject);
/* How many of the ports that are here the rule matches. */
unsigned engine_count_matches(const Engine *engine, const Rule *rule);
void engine_emit(const Engine *engine, const Event *event);
/* Saves the subject's memory if that has changed. With ENGINE_DAEMON, the owner calls it after a pass. */
void engine_remember(const Engine *engine, Subject *subject);
