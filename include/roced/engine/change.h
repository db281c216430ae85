/* A change to the traffic's path that has begun and not ended, and how to put it back. A bond's takes
 * several passes, so it is saved. */
#pragma once

#include "roced/engine/history.h"
#include "roced/engine/request.h"

typedef struct Undo {
    const Key *key;
    Value value;     /* from before the change */
    uint32_t hollow; /* what path_hollow_part() said of it */
    bool settled;    /* it has been read since it was last written */
    Value left;      /* what that reading gave */
} Undo;

typedef struct Change {
    VEC(Undo) undos;
    Cause cause;
    /* Putting back has the licence that the change had. */
    bool safe;              /* the last request for it was apply --safe */
    bool began_running;     /* the port was running when it began, or when it was interrupted for it */
    usec_t requested_until; /* 0 unless a request began it */
    uid_t caller;
    Backoff backoff; /* of putting back */
} Change;

bool change_is_open(const Change *change);
/* Notes what a setting has now, unless the change has touched it before. request may be NULL. */
void change_add(Change *change, const Setting *setting, Cause cause, bool running, const Request *request);
/* NULL if the change has not touched the key. */
const Undo *change_find_undo(const Change *change, const Key *key);
/* What the key had before the change, or NULL. */
const Value *change_find(const Change *change, const Key *key);
/* The key is no longer ours to put back. */
void change_forget(Change *change, const Key *key);
/* The setting is about to be written, or may be moved by a write of another. */
void change_unsettle(Change *change, const Setting *setting);
/* Notes what the writes have left a setting at. If it has what it had before, it is forgotten. */
void change_settle(Change *change, const Setting *setting);
/* Whether someone else has moved the setting since it settled. Only the policy can license its put-back. */
bool change_is_overwritten(const Change *change, const Setting *setting);
void change_end(Change *change);
/* A request also answers for a change that it finds open. */
void change_adopt(Change *change, const Request *request);
