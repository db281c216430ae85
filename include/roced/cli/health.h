/* Getting the verdict on the host: from the daemon, or from the devices. */
#pragma once

#include "roced/cli/verb.h"
#include "roced/report/health.h"

/* For the ports that the invocation names. Logs its error, and returns an exit status.
 * measure: without a daemon, watch the counters for a moment. */
int health_get(const Invocation *invocation, bool measure, json_object **ret);
/* The same, after forgetting what the counters have shown. */
int health_clear_and_get(const Invocation *invocation, json_object **ret);

int health_exit_status(json_object *health);
