/* The slow settings of one subject, as a job for another process. Both ends are the same program. */
#pragma once

#include "roced/engine/engine.h"

/* In the daemon. */
json_object *worker_job_new(Engine *engine, Subject *subject);
/* Without a result, the settings become unknown, with trouble as the cause. */
void worker_job_finish(Engine *engine, Subject *subject, json_object *job, json_object *result,
                       const char *trouble);

/* In the worker: reads, writes what the job allows, and reads back. NULL if the port is gone. */
json_object *worker_job_do(json_object *job);
