/* How much memory others may lock, which bounds what they can register for RDMA. */
#pragma once

#include "roced/base/sysroot.h"

#define MEMLOCK_UNLIMITED UINT64_MAX
/* The subject that stands for interactive and SSH sessions. Any other is a service. */
#define MEMLOCK_LOGINS "logins"

/* The soft limit in bytes. For a service it is that of its process, or of its unit while it has none; -ESRCH
 * if it is not installed. For logins it is that of the * lines of limits.conf, else systemd's default, which
 * is the least that they get: Debian 12's PAM hands out an eighth of the memory. May fail as service_read().
 */
int memlock_read(const char *root, const char *subject, uint64_t *ret);
/* How to lift it. */
NEVER_NULL char *memlock_fix(const char *subject);
