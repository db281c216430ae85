#include "roced/engine/change.h"

#include "roced/settings/path.h"

bool change_is_open(const Change *change)
{
    return change->undos.count > 0;
}

static void take_licence(Change *change, const Request *request)
{
    change->requested_until = request_expiry(request);
    change->caller = request->caller;
    change->safe = request->safe;
}

void change_adopt(Change *change, const Request *request)
{
    change->backoff.retry_at = 0;
    if (change_is_open(change))
        take_licence(change, request);
}

void change_add(Change *change, const Setting *setting, Cause cause, bool running, const Request *request)
{
    if (!change_is_open(change)) {
        change_end(change);
        change->cause = cause;
    }
    change->began_running |= running;
    if (request)
        take_licence(change, request);
    if (setting->known && !change_find(change, setting->key))
        VEC_PUSH(&change->undos, (Undo){setting->key, value_copy(&setting->have), path_hollow_part(setting)});
}

const Undo *change_find_undo(const Change *change, const Key *key)
{
    VEC_FOREACH(undo, &change->undos)
        if (undo->key == key)
            return undo;
    return NULL;
}

const Value *change_find(const Change *change, const Key *key)
{
    const Undo *undo = change_find_undo(change, key);
    return undo ? &undo->value : NULL;
}

void change_forget(Change *change, const Key *key)
{
    for (size_t i = change->undos.count; i-- > 0;)
        if (change->undos.items[i].key == key) {
            value_done(&change->undos.items[i].value);
            VEC_REMOVE(&change->undos, i);
        }
}

void change_end(Change *change)
{
    VEC_FOREACH(undo, &change->undos)
        value_done(&undo->value);
    VEC_FREE(&change->undos);
    *change = (Change){0};
}
