#include "roced/engine/request.h"

#define LATE_PATIENCE (30 * USEC_PER_SEC)

void request_begin(Request *request, const Settings *settings, bool safe, uid_t caller, usec_t now)
{
    request_end(request);
    *request = (Request){.safe = safe, .caller = caller, .made_at = now};
    VEC_FOREACH(setting, settings)
        strv_add(&request->keys, setting->name);
}

void request_settle(Request *request, const char *name)
{
    for (size_t i = request->keys.count; i-- > 0;)
        if (streq(request->keys.items[i], name)) {
            free(request->keys.items[i]);
            VEC_REMOVE(&request->keys, i);
        }
}

void request_await_repeat(Request *request, const char *name)
{
    if (strv_contains(&request->keys, name))
        strv_add_unique(&request->repeats, name);
}

void request_note_difference(Request *request, const char *name)
{
    if (strv_contains(&request->repeats, name))
        request_settle(request, name);
}

void request_end(Request *request)
{
    strv_done(&request->keys);
    strv_done(&request->repeats);
    *request = (Request){0};
}

usec_t request_expiry(const Request *request)
{
    return request->made_at + REQUEST_LIFETIME;
}

bool request_is_open(const Request *request, usec_t now)
{
    return request->keys.count > 0 && now < request_expiry(request);
}

bool request_covers(const Request *request, const char *name, usec_t now)
{
    return request_is_open(request, now) && strv_contains(&request->keys, name);
}

usec_t request_patience(const Request *request)
{
    return request->made_at + LATE_PATIENCE;
}
