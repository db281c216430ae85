#include "roced/engine/event.h"

const char *event_name(EventKind kind)
{
    static const char *const names[EVENT_COUNT] = {
        [EVENT_APPLIED] = "applied",     [EVENT_DRIFT] = "drift",
        [EVENT_RESOLVED] = "resolved",   [EVENT_FAILED] = "failed",
        [EVENT_CONTESTED] = "contested", [EVENT_CONFIG] = "config",
        [EVENT_HOLD] = "hold",           [EVENT_GID] = "gid",
        [EVENT_HEALTH] = "health",       [EVENT_LINK] = "link",
        [EVENT_CHANGED] = "changed",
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

json_object *event_pack(const Event *event)
{
    json_object *packed = json_new_object();
    json_set_number(packed, "kind", event->kind);
    json_set_number(packed, "cause", event->cause);
    json_set_string(packed, "port", event->port);
    json_set_string(packed, "key", event->key);
    json_set_string(packed, "old", event->old_value);
    json_set_string(packed, "new", event->new_value);
    json_set_string(packed, "source", event->source);
    json_set_string(packed, "detail", event->detail);
    if (event->has_caller)
        json_set_number(packed, "caller", event->caller);
    return packed;
}

static const char *optional_string(json_object *object, const char *name)
{
    return json_get(object, name) ? json_get_string(object, name) : NULL;
}

Event event_unpack(json_object *packed)
{
    return (Event){
        .kind = json_get_number(packed, "kind") % EVENT_COUNT,
        .cause = json_get_number(packed, "cause") % CAUSE_COUNT,
        .port = optional_string(packed, "port"),
        .key = optional_string(packed, "key"),
        .old_value = optional_string(packed, "old"),
        .new_value = optional_string(packed, "new"),
        .source = optional_string(packed, "source"),
        .detail = optional_string(packed, "detail"),
        .has_caller = json_get(packed, "caller"),
        .caller = (uid_t)json_get_number(packed, "caller"),
    };
}
