/* Other people's processes. */
#pragma once

#include "roced/base/macros.h"

/* Whether a process or a systemd service of this name runs. root is "" for the running system. */
bool daemon_is_running(const char *root, const char *name);
