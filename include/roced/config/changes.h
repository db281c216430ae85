/* How one configuration differs from another, as written. */
#pragma once

#include "roced/config/config.h"

/* "rails.tos from 106 to 162", "added rails.mtu: 4200", "removed host.cpu-governor: performance". */
Strv config_list_changes(const Config *old, const Config *new);
