/* What the engine looks after: a port, or the host. */
#pragma once

#include "roced/device/port.h"
#include "roced/engine/history.h"
#include "roced/settings/agent.h"

/* From best to worst. */
typedef enum State {
    STATE_UNMANAGED,
    STATE_AWAY,
    STATE_IN_SYNC,
    STATE_PENDING,
    STATE_DRIFTED,
    STATE_DEGRADED,
    STATE_MISSING,
    STATE_COUNT,
} State;

typedef enum Urgency {
    URGENCY_NONE,
    URGENCY_POLL,
    URGENCY_EVENT,
} Urgency;

/* Which settings a pass covers. */
typedef enum Portion {
    PORTION_ALL,
    PORTION_FAST,
    PORTION_ESSENTIAL, /* the fast ones that make the port lossless */
    PORTION_TUNING,    /* the other fast ones */
    PORTION_SLOW,
} Portion;

/* Someone asked for the subject to converge now. */
typedef struct Request {
    bool active;
    bool safe;
    uid_t caller;
    usec_t expires_at;
} Request;

typedef struct Subject {
    Port *port; /* NULL for the host */
    bool managed;
    Settings settings;
    DriftPolicy policy;
    char *on_ready;
    VEC(History) histories;

    Urgency urgency; /* a pass is due */
    usec_t wake_at;  /* a pass will be due; 0 for never */
    Request request;
    Portion next_portion; /* for a fresh port */
    bool cautious;        /* the next pass follows an apply --safe for other ports */
    bool slow_due;        /* the slow settings need a worker */
    bool slow_running;
    Request slow_request;

    /* What the port was when it was last looked at. */
    char *resolved_name;
    Presence presence;
    uint64_t incarnation; /* differs after each arrival */
    uint64_t rdma_generation;
    bool had_carrier;

    usec_t arrived_at;      /* 0 once it has converged */
    usec_t carrier_lost_at; /* 0 while it has carrier */
    usec_t flapped_at;      /* 0 once the link is back from our flap */
    usec_t recovered_at;
    uint32_t losses_before_flap;
    uint64_t flaps;
    bool headroom_due;
    bool waits_for_leg; /* another leg of its bond is not back yet */
    bool waits_for_pfc; /* of another leg, or of its PF */

    uint64_t ready_incarnation; /* the one that on-ready was started for */
    bool memory_changed;
    void *userdata;
} Subject;

NEVER_NULL Subject *subject_new(Port *port);
Subject *subject_free(Subject *subject);

/* NULL for the host. */
const char *subject_name(const Subject *subject);
/* Whether there is a device to read. */
bool subject_is_reachable(const Subject *subject);
State subject_state(const Subject *subject);
const char *state_name(State state);

/* NULL if there is none. The pointer lasts until the next subject_history(). */
History *subject_find_history(const Subject *subject, const char *name);
NEVER_NULL History *subject_history(Subject *subject, const Setting *setting);

void subject_mark(Subject *subject, Urgency urgency);
void subject_wake_at(Subject *subject, usec_t time);

/* Follows the link's carrier, and the return of the link after a flap of ours. */
void subject_track_carrier(Subject *subject, usec_t now);
/* Whether the port may be carrying traffic. */
bool subject_is_running(const Subject *subject, usec_t now);
/* Whether it is still expected to change by itself soon. */
bool subject_is_settling(const Subject *subject, usec_t now);
/* Whether its on-ready unit is to be started now. */
bool subject_ready_due(const Subject *subject, usec_t now);
