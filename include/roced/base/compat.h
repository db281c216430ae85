/* All that differs on old systems: what systemd 239 and json-c 0.13 lack, under its later name.
 * tests/platforms/oldest builds and runs this. */
#pragma once

#include <json-c/json.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-event.h>

#include "roced/base/alloc.h"

#if JSON_C_VERSION_NUM < 0x000f00
#define json_object_new_array_ext(room) json_object_new_array()
#endif

#if JSON_C_VERSION_NUM < 0x000e00
/* Its integers are signed. A larger one is held as INT64_MAX, with its digits for printing. */
static inline json_object *json_object_new_uint64(uint64_t number)
{
    json_object *object = must(json_object_new_int64((int64_t)MIN(number, INT64_MAX)));
    if (number >= INT64_MAX)
        json_object_set_serializer(object, json_object_userdata_to_json_string,
                                   xasprintf("%llu", (unsigned long long)number), json_object_free_userdata);
    return object;
}

/* Its parser stops at INT64_MAX. Beyond that we store only UINT64_MAX, for "off" and "never". */
static inline uint64_t json_object_get_uint64(json_object *object)
{
    int64_t number = json_object_get_int64(object);
    if (number < INT64_MAX)
        return (uint64_t)MAX(number, 0);
    const char *digits = json_object_get_userdata(object);
    return digits ? strtoull(digits, NULL, 10) : UINT64_MAX;
}
#endif

/* Before 247. These are macros because RHEL has taken some of the functions back to its 239. */
#ifdef OLD_SYSTEMD
static inline sd_bus *compat_bus_close_unref(sd_bus *bus)
{
    if (bus)
        sd_bus_close(bus);
    return sd_bus_unref(bus);
}
DEFINE_CLEANUP(sd_bus *, compat_bus_close_unref)
#define sd_bus_close_unref compat_bus_close_unref
#define sd_bus_close_unrefp compat_bus_close_unrefp

static inline sd_event_source *compat_source_disable_unref(sd_event_source *source)
{
    if (source)
        (void)sd_event_source_set_enabled(source, SD_EVENT_OFF);
    return sd_event_source_unref(source);
}
DEFINE_CLEANUP(sd_event_source *, compat_source_disable_unref)
#define sd_event_source_disable_unref compat_source_disable_unref
#define sd_event_source_disable_unrefp compat_source_disable_unrefp

static inline bool compat_error_has_names(const sd_bus_error *error, const char *const *names)
{
    while (*names && !sd_bus_error_has_name(error, *names))
        names++;
    return *names;
}
#undef sd_bus_error_has_names
#define sd_bus_error_has_names(error, ...) compat_error_has_names(error, (const char *[]){__VA_ARGS__, NULL})

/* Introspection then shows the arguments' types, without their names. Up to six arguments. */
#undef SD_BUS_ARGS
#undef SD_BUS_RESULT
#undef SD_BUS_NO_ARGS
#undef SD_BUS_NO_RESULT
#undef SD_BUS_METHOD_WITH_ARGS
#undef SD_BUS_SIGNAL_WITH_ARGS
#define COMPAT_TYPES(a, A, b, B, c, C, d, D, e, E, f, F, ...) a b c d e f
#define SD_BUS_ARGS(...) COMPAT_TYPES(__VA_ARGS__, , , , , , , , , , , )
#define SD_BUS_RESULT SD_BUS_ARGS
#define SD_BUS_NO_ARGS ""
#define SD_BUS_NO_RESULT ""
#define SD_BUS_METHOD_WITH_ARGS SD_BUS_METHOD
#define SD_BUS_SIGNAL_WITH_ARGS SD_BUS_SIGNAL
#endif
