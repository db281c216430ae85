#include "roced/engine/hold.h"

#include <time.h>

#include "roced/base/file.h"
#include "roced/base/json.h"
#include "roced/base/paths.h"

#define HOLDS_PATH RUNTIME_DIR "/holds.json"
#define FORMAT_VERSION 1

static void hold_done(Hold *hold)
{
    free(hold->port_id);
    free(hold->who);
    free(hold->reason);
}

void holds_done(Holds *holds)
{
    VEC_FOREACH(hold, holds)
        hold_done(hold);
    VEC_FREE(holds);
}

void holds_remove(Holds *holds, size_t index)
{
    hold_done(&holds->items[index]);
    VEC_REMOVE(holds, index);
}

void holds_put(Holds *holds, Hold hold)
{
    for (size_t i = holds->count; i-- > 0;)
        if (streq_ptr(holds->items[i].port_id, hold.port_id))
            holds_remove(holds, i);
    VEC_PUSH(holds, hold);
}

const Hold *holds_find(const Holds *holds, const Port *port, usec_t now)
{
    const Hold *longest = NULL;
    VEC_FOREACH(hold, holds)
        if (hold->until > now && (!hold->port_id || (port && streq(hold->port_id, port->id))) &&
            (!longest || hold->until > longest->until))
            longest = hold;
    return longest;
}

void holds_unpack(json_object *file, Holds *ret)
{
    JSON_FOREACH(entry, json_get(file, "holds")) {
        const char *id = json_get_string(entry, "port");
        VEC_PUSH(ret, (Hold){
                          .port_id = id[0] ? xstrdup(id) : NULL,
                          .until = json_get_number(entry, "until"),
                          .caller = (uid_t)json_get_number(entry, "uid"),
                          .who = xstrdup(json_get_string(entry, "who")),
                          .reason = xstrdup(json_get_string(entry, "reason")),
                      });
    }
}

void holds_load(Holds *ret)
{
    AUTO_JSON *file = json_read_file(HOLDS_PATH);
    holds_unpack(file, ret);
}

json_object *holds_pack(const Holds *holds)
{
    json_object *file = json_new_object();
    json_set_number(file, "version", FORMAT_VERSION);
    json_object *entries = json_set(file, "holds", json_new_array());
    VEC_FOREACH(hold, holds) {
        json_object *entry = json_push(entries, json_new_object());
        json_set_string(entry, "port", hold->port_id);
        json_set_number(entry, "until", hold->until);
        json_set_number(entry, "uid", hold->caller);
        json_set_string(entry, "who", hold->who);
        json_set_string(entry, "reason", hold->reason);
    }
    return file;
}

int holds_save(const Holds *holds)
{
    AUTO_JSON *file = holds_pack(holds);
    return file_replace(HOLDS_PATH, json_compact(file), 0644, false);
}

usec_t hold_until_realtime(const Hold *hold)
{
    return now_realtime() + hold->until - now_monotonic();
}

char *hold_describe(const Hold *hold)
{
    time_t until = (time_t)(hold_until_realtime(hold) / USEC_PER_SEC);
    struct tm local;
    char when[64] = "";
    if (localtime_r(&until, &local))
        strftime(when, sizeof(when), "%Y-%m-%d %H:%M:%S %Z", &local);
    return xasprintf("held by %s until %s%s%s", hold->who, when, isempty(hold->reason) ? "" : ": ",
                     strempty(hold->reason));
}
