/* What systemd's files say of a service. The daemon asks on every poll and must never wait for the bus,
 * so nothing here uses it. A name without a suffix means NAME.service. */
#pragma once

#include "roced/base/sysroot.h"

bool systemd_is_running(const char *root);

/* Whether it has a unit file, and is not masked. */
bool service_is_installed(const char *root, const char *name);
/* Whether another unit pulls it in at boot. */
bool service_is_enabled(const char *root, const char *name);
bool service_is_active(const char *root, const char *name);
/* The oldest process in its control group; -ESRCH if it has none. */
int service_pid(const char *root, const char *name, pid_t *ret);

/* The last assignment of a directive in the unit and its drop-ins; NULL if there is none. */
char *service_directive(const char *root, const char *name, const char *directive);
/* The same in system.conf and its drop-ins. */
char *manager_directive(const char *root, const char *directive);
