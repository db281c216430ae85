/* What the engine tells its owner about. */
#pragma once

#include <sys/types.h>

#include "roced/base/json.h"

typedef enum EventKind {
    EVENT_APPLIED,
    EVENT_DRIFT,
    EVENT_RESOLVED,
    EVENT_FAILED,
    EVENT_CONTESTED,
    EVENT_CONFIG,
    EVENT_HOLD,
    EVENT_GID,
    EVENT_HEALTH,
    EVENT_LINK,
    EVENT_CHANGED,
    EVENT_COUNT,
} EventKind;

typedef enum Cause {
    CAUSE_NONE,
    CAUSE_DRIFT,
    CAUSE_HOTPLUG,
    CAUSE_START,
    CAUSE_RELOAD,
    CAUSE_REQUEST,
    CAUSE_COUNT,
} Cause;

/* Any string may be NULL. */
typedef struct Event {
    EventKind kind;
    Cause cause;
    const char *port; /* NULL for the host */
    const char *key;
    const char *old_value; /* what the device had */
    const char *new_value; /* what is declared */
    const char *source;
    const char *detail; /* for config and hold, the whole message */
    bool trouble;       /* for config and hold: it was refused */
    bool has_caller;
    uid_t caller;

    /* These are the owner's to fill in. */
    const char *login;      /* the person behind the caller */
    const char *finding;    /* for health */
    const struct Actor *by; /* who else made the change */
} Event;

const char *event_name(EventKind kind);
const char *cause_name(Cause cause);

/* Between the worker and the daemon. The event's strings belong to the object. */
json_object *event_pack(const Event *event);
Event event_unpack(json_object *packed);
