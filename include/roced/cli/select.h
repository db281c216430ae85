/* Options that gids, env, counters and test share. Each function logs its own error. */
#pragma once

#include "roced/cli/common.h"
#include "roced/device/gid.h"

#define OPTION_SELECT_HELP \
    "Take the best GID that is all of: v1, v2, ipv4, ipv6, in a subnet, on an interface"
#define OPTION_SELECT_CHOICES "v2,ipv4 v2,ipv6 v1 v2 ipv4 ipv6"

/* From --select; accepts any GID without it. */
int option_gid_filter(const Invocation *invocation, GidFilter *ret);
/* Leaves *value alone if the option is absent. */
int option_in_range(const Invocation *invocation, const char *name, uint64_t min, uint64_t max,
                    uint64_t *value);
