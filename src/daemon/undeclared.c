#include "roced/daemon/undeclared.h"

#include "roced/daemon/outbox.h"

typedef unsigned Ways;
#define WAY(way) (1U << (way))

static void drop(Undeclared *undeclared, size_t index)
{
    Observed *observed = &undeclared->keys.items[index];
    free(observed->name);
    free(observed->value);
    free(observed->found);
    free(observed->left);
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

    char *text = value_format(key, &value);
    VEC_FOREACH(observed, &undeclared->keys)
        if (streq(observed->name, name)) {
            string_take(after_writes ? &observed->left : &observed->found, text);
            return;
        }
    VEC_PUSH(&undeclared->keys,
             (Observed){xstrdup(name), key, way, text, .left = after_writes ? xstrdup(text) : NULL});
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

static void announce(Manager *manager, const Subject *subject, const Observed *observed)
{
    AUTO_FREE char *detail = xasprintf("%s, which is not declared, changed from %s to %s", observed->name,
                                       key_in_words(observed->name, observed->value),
                                       key_in_words(observed->name, observed->found));
    outbox_add(manager, &(Event){.kind = EVENT_CHANGED,
                                 .port = subject_name(subject),
                                 .key = observed->name,
                                 .old_value = observed->value,
                                 .new_value = observed->found,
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
        if (observed->found && !target->stale && !streq(observed->found, observed->value) &&
            !streq_ptr(observed->left, observed->value))
            announce(manager, subject, observed);

        AUTO_FREE char *found = TAKE(observed->found), *left = TAKE(observed->left);
        if (target->stale ||
            (written && !left && observed->way != WAY_PRIV_FLAGS && observed->way != WAY_FILE))
            drop(undeclared, i--);
        else if (left || found)
            string_set(&observed->value, left ?: found);
    }
}
