/* Slow and privileged settings are left to a short-lived process, one at a time. systemd starts it, outside
 * the daemon's sandbox, for each connection to roced-worker.socket. Without that it is a child. */
#pragma once

#include "roced/daemon/manager.h"

/* Starts the next job, unless one is running. */
void worker_kick(Manager *manager);
/* For a daemon that stops: takes a result that has come, and waits for none. */
void worker_leave(Manager *manager);
/* The whole life of "roced --worker". */
int worker_serve(void);
