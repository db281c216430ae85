/* How much memory others may lock, which bounds what they can register for RDMA. */
#pragma once

#include "roced/base/sysroot.h"

#define MEMLOCK_UNLIMITED UINT64_MAX
/* The subject that stands for interactive and SSH sessions. Any other is a service. */
#define MEMLOCK_LOGINS "logins"

/* The soft limit in bytes: for logins by the * lines of limits.conf; for a service that of its process, or
 * by its unit files while it has none. -ENOENT for a service that is not installed. */
int memlock_read(const char *root, const char *subject, uint64_t *ret);
/* How to lift it. */
NEVER_NULL char *memlock_mend(const char *subject);
