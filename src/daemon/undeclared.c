#include "roced/daemon/undeclared.h"

#include "roced/daemon/outbox.h"

typedef unsigned Ways;
#define WAY(way) (1U << (way))

static void drop(Undeclared *undeclared, size_t index)
{
    Observed *observed = &undeclared->keys.items[index];
    free(observed->name);
    value_done(&observed->value);
    value_done(&observed->found);
    value_done(&observed->left);
    VEC_REMOVE(&undeclared->keys, index);
}

void undeclared_done(Undeclared *undeclared)
{
    while (undeclared->keys.count > 0)
        drop(undeclared, undeclared->keys.count - 1);
    VEC_FREE(&undeclared->keys);
    *undeclared = (Undeclared){0};
}

static Undeclared *of_present_life(Subject *subject)
{
    Undeclared *undeclared = &tracking_of(subject)->undeclared;
    if (undeclared->incarnation != subject->arrival.incarnation) {
        undeclared_done(undeclared);
        undeclared->incarnation = subject->arrival.incarnation;
    }
    return undeclared;
}

void undeclared_settle(Subject *subject)
{
    if (!health_watches(subject))
        return;
    Undeclared *undeclared = of_present_life(subject);
    undeclared->files_written |= !undeclared->settled;
    undeclared->settled = true;
}

static bool declares(const Subject *subject, Way way)
{
    VEC_FOREACH(setting, &subject->settings)
        if (setting->group->way == way)
            return true;
    return false;
}

/* Those whose keys can be moved by a write of another. */
static Ways coupled_ways(const Undeclared *undeclared, const Subject *subject, const Target *target)
{
    bool dcb = target->dcb_cached || (undeclared->settled && !declares(subject, WAY_DCB));
    return WAY(WAY_MTU) | (dcb ? WAY(WAY_DCB) : 0) | (undeclared->settled ? WAY(WAY_PAUSE) : 0);
}

static void read_key(Undeclared *undeclared, Target *target, const char *name, const Key *key, Way way,
                     bool after_writes)
{
    AUTO_VALUE value = {0};
    if (target_setting(target, name))
        return;
    /* The pass began with this, and each question about a link has mlx5 fetch its statistics. */
    if (way == WAY_MTU)
        value.number = target->port->link.mtu;
    if (way == WAY_MTU ? value.number == 0 : target_read(target, name, &value) < 0)
        return;

    Observed *observed = NULL;
    VEC_FOREACH(known, &undeclared->keys)
        if (known->key == key && streq(known->name, name))
            observed = known;
    if (!observed) {
        observed = VEC_PUSH(&undeclared->keys, (Observed){xstrdup(name), key, way, value_copy(&value)});
        if (!after_writes)
            return;
    }

    Value *slot = after_writes ? &observed->left : &observed->found;
    value_done(slot);
    *slot = TAKE(value);
    *(after_writes ? &observed->has_left : &observed->has_found) = true;
}

static void read_keys(Undeclared *undeclared, Target *target, Ways ways, bool after_writes)
{
    GROUP_FOREACH(entry) {
        const Group *group = *entry;
        Way way = group->way;
        if (!(ways & WAY(way)))
            continue;
        KEY_FOREACH(key, group) {
            if (group->lacks && group->lacks(target->port, key))
                continue;

            AUTO_STRV members = {0};
            if (!key->family)
                read_key(undeclared, target, key->name, key, way, after_writes);
            else if (group->members)
                group->members(target, &members);
            VEC_FOREACH(member, &members) {
                AUTO_FREE char *name = xasprintf("%s.%s", key->name, *member);
                read_key(undeclared, target, name, key, way, after_writes);
            }
        }
    }
}

void undeclared_before_writes(Subject *subject, Target *target)
{
    Undeclared *undeclared = of_present_life(subject);
    for (size_t i = undeclared->keys.count; i-- > 0;)
        if (target_setting(target, undeclared->keys.items[i].name))
            drop(undeclared, i);

    undeclared->written = false;
    if (undeclared->keys.count > 0)
        read_keys(undeclared, target, coupled_ways(undeclared, subject, target), false);
}

/* A state that no file can spell equals nothing, but is no change while it lasts. */
static bool is_as_before(const Observed *observed, const Value *value)
{
    return value->text ? streq_ptr(value->text, observed->value.text)
                       : value_equal(observed->key, value, &observed->value);
}

static void announce(Manager *manager, const Subject *subject, const Observed *observed)
{
    AUTO_FREE char *old = value_format(observed->key, &observed->value),
                   *new = value_format(observed->key, &observed->found);
    AUTO_FREE char *detail = xasprintf("%s, which is not declared, changed from %s to %s", observed->name,
                                       key_in_words(observed->name, old), key_in_words(observed->name, new));
    outbox_add(manager, &(Event){.kind = EVENT_CHANGED,
                                 .port = subject_name(subject),
                                 .key = observed->name,
                                 .old_value = old,
                                 .new_value = new,
                                 .detail = detail});
}

/* A write to one key can move others, as one of PFC does the buffers. That is no change where the write was
 * roced's, or where its repair has moved them back. */
void undeclared_after_writes(Manager *manager, Subject *subject, Target *target)
{
    Undeclared *undeclared = of_present_life(subject);
    /* Other fresh ports are waiting. */
    if (subject->schedule.stage != STAGE_ALL && undeclared->keys.count == 0)
        return;

    bool written = undeclared->written;
    if (written || undeclared->keys.count == 0)
        read_keys(undeclared, target, coupled_ways(undeclared, subject, target), true);
    /* No repair has waited for these. */
    if (undeclared->settled)
        read_keys(undeclared, target,
                  WAY(WAY_PRIV_FLAGS) | (TAKE(undeclared->files_written) ? WAY(WAY_FILE) : 0), false);
    witness_catch_up(manager, subject);

    for (size_t i = 0; i < undeclared->keys.count; i++) {
        Observed *observed = &undeclared->keys.items[i];
        bool found = TAKE(observed->has_found), left = TAKE(observed->has_left);
        if (found && !target->stale && !is_as_before(observed, &observed->found) &&
            !(left && is_as_before(observed, &observed->left)))
            announce(manager, subject, observed);

        if (target->stale ||
            (written && !left && observed->way != WAY_PRIV_FLAGS && observed->way != WAY_FILE)) {
            drop(undeclared, i--);
        } else if (left || found) {
            value_done(&observed->value);
            observed->value = left ? TAKE(observed->left) : TAKE(observed->found);
        }
    }
}
