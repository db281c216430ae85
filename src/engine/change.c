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
    VEC_FOREACH(undo, &change->undos)
        undo->settled = false;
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
        VEC_PUSH(&change->undos, (Undo){.key = setting->key,
                                        .value = value_copy(&setting->have),
                                        .hollow = path_hollow_part(setting)});
}

static Undo *find_undo(const Change *change, const Key *key)
{
    VEC_FOREACH(undo, &change->undos)
        if (undo->key == key)
            return undo;
    return NULL;
}

const Undo *change_find_undo(const Change *change, const Key *key)
{
    return find_undo(change, key);
}

const Value *change_find(const Change *change, const Key *key)
{
    const Undo *undo = change_find_undo(change, key);
    return undo ? &undo->value : NULL;
}

static void undo_done(Undo *undo)
{
    value_done(&undo->value);
    value_done(&undo->left);
}

void change_forget(Change *change, const Key *key)
{
    for (size_t i = change->undos.count; i-- > 0;)
        if (change->undos.items[i].key == key) {
            undo_done(&change->undos.items[i]);
            VEC_REMOVE(&change->undos, i);
        }
}

void change_unsettle(Change *change, const Setting *setting)
{
    Undo *undo = find_undo(change, setting->key);
    if (undo)
        undo->settled = false;
}

void change_settle(Change *change, const Setting *setting)
{
    Undo *undo = setting->known ? find_undo(change, setting->key) : NULL;
    if (undo && value_equal(setting->key, &undo->value, &setting->have)) {
        change_forget(change, setting->key);
    } else if (undo && !undo->settled) {
        value_done(&undo->left);
        undo->left = value_copy(&setting->have);
        undo->settled = true;
    }
}

bool change_is_overwritten(const Change *change, const Setting *setting)
{
    const Undo *undo = setting->known ? change_find_undo(change, setting->key) : NULL;
    return undo && undo->settled && !value_equal(setting->key, &undo->left, &setting->have);
}

void change_end(Change *change)
{
    VEC_FOREACH(undo, &change->undos)
        undo_done(undo);
    VEC_FREE(&change->undos);
    *change = (Change){0};
}
