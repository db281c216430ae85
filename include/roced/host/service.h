/* What systemd says of a unit. */
#pragma once

#include <sys/types.h>

#include "roced/base/macros.h"

/* The name under which systemd itself is asked, for its defaults. */
#define SERVICE_DEFAULTS ""

typedef struct Service {
    bool installed; /* it has a unit file, and is not masked */
    bool enabled;   /* another unit pulls it in at boot */
    bool active;
    pid_t main_pid;   /* or 0 */
    char cgroup[256]; /* empty while it has none */
    uint64_t memlock; /* the soft limit of the next process that it starts */
} Service;

/* A name without a suffix means NAME.service. -EOPNOTSUPP if systemd does not run here, and -EINPROGRESS
 * while the reader still waits for its first answer. */
int service_read(const char *name, Service *ret);

/* By default service_read() waits for systemd, which the daemon must not. NULL restores that. */
typedef int (*ServiceReader)(const char *unit, Service *ret, void *userdata);
void service_set_reader(ServiceReader reader, void *userdata);
