/* The ways in which a port's settings are written. The kernel tells of a write by its way, not by its key. */
#pragma once

#include "roced/settings/group.h"

typedef enum Way {
    WAY_UNHEARD, /* nothing tells of such a write */
    WAY_MTU,
    WAY_DCB,
    WAY_PAUSE,
    WAY_PRIV_FLAGS,
    WAY_FILE,
} Way;

Way way_of(const Group *group, const Key *key);
