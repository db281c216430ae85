#include "roced/engine/event.h"

const char *event_name(EventKind kind)
{
    static const char *const names[EVENT_COUNT] = {
        [EVENT_APPLIED] = "applied",     [EVENT_DRIFT] = "drift",
        [EVENT_RESOLVED] = "resolved",   [EVENT_FAILED] = "failed",
        [EVENT_CONTESTED] = "contested", [EVENT_CONFIG] = "config",
        [EVENT_HOLD] = "hold",           [EVENT_GID] = "gid",
    };
    return names[kind];
}

const char *cause_name(Cause cause)
{
    static const char *const names[CAUSE_COUNT] = {
        [CAUSE_NONE] = "",       [CAUSE_DRIFT] = "drift",   [CAUSE_HOTPLUG] = "hotplug",
        [CAUSE_START] = "start", [CAUSE_RELOAD] = "reload", [CAUSE_REQUEST] = "request",
    };
    return names[cause];
}
