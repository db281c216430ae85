/* One run of a vendor's tool serves all of a group's keys in a pass, also when it fails. */
#pragma once

#include "roced/settings/group.h"

typedef struct CachedTool {
    const Group *group;
    size_t size; /* of the output, which starts as zeroes */
    int (*run)(Target *target, void *output, char **ret_error);
    void (*done)(void *output);
} CachedTool;

/* *ret is valid until target_forget(). A failure is explained in setting. */
int tool_cache_get(Target *target, const CachedTool *tool, Setting *setting, const void **ret);
