/* Loading the configuration, and keeping the last good one. */
#pragma once

#include "roced/daemon/manager.h"

/* The files, else the last good configuration, else an empty one. */
NEVER_NULL Config *reload_initial(Manager *manager);
/* caller is NULL for a signal. On -EINVAL the old configuration stays, and ret_errors has the text. */
int reload_now(Manager *manager, const uid_t *caller, char **ret_errors);
