/* What the engine looks after: a port, or the host. */
#pragma once

#include "roced/engine/arrival.h"
#include "roced/engine/change.h"
#include "roced/engine/job.h"
#include "roced/engine/link-state.h"
#include "roced/settings/agent.h"
#include "roced/settings/path.h"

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
typedef enum Stage {
    STAGE_ALL,
    STAGE_FAST,
    STAGE_ESSENTIAL, /* the fast ones that make the port lossless */
    STAGE_TUNING,    /* the other fast ones */
    STAGE_SLOW,
} Stage;

/* When the next pass is. */
typedef struct Schedule {
    Urgency urgency;  /* it is due */
    usec_t wake_at;   /* it will be due; 0 for never */
    Stage stage;      /* STAGE_ALL, unless the port is fresh */
    bool blocked;     /* the last one withheld a write because of another port */
    bool queued;      /* and that port is only taking its turn */
    bool unpublished; /* the last one kept its ToS from applications, until flow control is as declared */
} Schedule;

typedef struct Subject {
    Port *port; /* NULL for the host */

    /* What the configuration says of it. */
    uint64_t inputs; /* a digest of all that this was derived from */
    bool managed;
    char *undecided; /* why it is not known yet whether it is managed, or NULL */
    Settings settings;
    DriftPolicy policy;
    char *on_ready;

    /* Each of these is edited by its own file alone. */
    Histories histories;
    Arrival arrival;
    LinkState link;
    Request request;
    Change change;
    Job job;
    Schedule schedule;
    bool doubted; /* since its last pass, it may have changed in a way that the kernel does not announce */
    uint64_t saved, saved_text; /* digests of what was last saved: as it is in memory, and in the file */

    Path path;         /* as it was last read */
    int published_tos; /* what applications are to be told, or TOS_NONE */
    void *userdata;
} Subject;

NEVER_NULL Subject *subject_new(Port *port);
Subject *subject_free(Subject *subject);
DEFINE_CLEANUP(Subject *, subject_free)
#define AUTO_SUBJECT CLEANUP(subject_freep) Subject

/* NULL for the host. */
const char *subject_name(const Subject *subject);
/* Whether there is a device to read. */
bool subject_is_reachable(const Subject *subject);
/* Whether status has a line for it. */
bool subject_is_listed(const Subject *subject);
bool subject_has_slow_settings(const Subject *subject);
State subject_state(const Subject *subject);
/* The subject itself, or a VF's PF. NULL if that is out of sight. */
const Subject *subject_physical(const Subject *subject);
/* The way of its traffic, as it was last read; a VF's leads through its PF. */
Path subject_path(const Subject *subject);
const char *state_name(State state);

/* why is for the debug log. */
void subject_mark(Subject *subject, Urgency urgency, const char *why);
/* The same for an event that puts no reading in doubt. */
void subject_nudge(Subject *subject, const char *why);
/* USEC_NEVER is ignored. */
void subject_wake_at(Subject *subject, usec_t time);

/* Whether it is still expected to change by itself soon. */
bool subject_is_settling(const Subject *subject, usec_t now);
/* Whether its on-ready unit is to be started now. */
bool subject_ready_due(const Subject *subject, usec_t now);

bool subjects_share_bond(const Subject *a, const Subject *b);
/* Bonding in hardware leaves the legs with one RDMA device. */
bool subjects_share_rdma_device(const Subject *a, const Subject *b);
