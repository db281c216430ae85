/* The slow settings of one subject, as a job for a worker process. That is the same program, and makes the
 * same pass. Its licence is a file that the daemon can take away. It saves a receipt before it writes, so
 * that the write is accounted for whichever of the two dies. */
#pragma once

#include "roced/base/json.h"
#include "roced/engine/history.h"

typedef struct Engine Engine;
typedef struct Subject Subject;

typedef struct Job {
    bool due;
    bool running;
    bool left_receipt; /* the last one died after it had begun a write */
    Backoff backoff;
} Job;

/* In the daemon. */

/* Asks for a job if the subject has slow settings, or a receipt that no daemon has seen. One that is running
 * loses its licence. */
void job_want(const Engine *engine, Subject *subject);
/* Takes the licence from whichever worker has one. */
void job_revoke_any(void);
/* The next subject that needs a worker, or NULL. */
Subject *job_next(const Engine *engine);
/* job_finish() must follow, also if this fails. */
int job_begin(Engine *engine, Subject *subject, json_object **ret);
/* Without a result, the settings become unknown, with trouble as the cause. */
/* subject is NULL if it has been forgotten meanwhile. */
void job_finish(Engine *engine, Subject *subject, json_object *result, const char *trouble);

/* In the worker. */

/* Reads, writes what the job allows, and reads back. NULL if the port is gone. */
json_object *job_do(json_object *job);
/* The daemon is gone. Passes the result's writes to log, and notes in the receipt that they were logged. */
void job_account_alone(json_object *result, void (*log)(const Event *event));
