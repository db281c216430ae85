/* Audit: the journal's "applied" entries, replayed, give the devices' write log. */
#include "oracle/oracle.h"

#define LOG_SIZE 1024
#define DETOUR (SECOND / 100)
#define READY_PATIENCE (30 * SECOND)

typedef struct Change {
    const Nic *nic;
    Key key;
    Val old, new;
    Time at;
    bool required; /* else it is a side effect, or a write that changed nothing */
    bool refused, logged, repeatable;
} Change;

static Change changes[LOG_SIZE];
static size_t change_count;
/* Someone else changed the card between the product's read and its entry, so the values may be either's. */
static Time blurred_at[CARDS];
/* By a rival within this pass. A write that restores what the daemon read changes nothing that it can see. */
static Keys moved_since_reading[NICS];
/* Their last write was refused, or could not be read back. Until it is, a rival's passes for its outcome. */
static Keys unread[NICS];
static Time worker_ended_at;
static Time read_failed_at[NICS];
static uint64_t listed_twice_in[NICS]; /* a dispatch */

#define FOR_CHANGES(change) for (Change *change = changes; change < changes + change_count; change++)

static void add_change(const Fact *write, Key key, Val old, Val new, bool required)
{
    /* After a kill, a bond's leg takes the other's write to their one device for its own unfinished one. */
    bool shared = oracle_watch.killed && write->nic->link.master && write->part >= PART_CNP_DSCP;
    if (change_count < LOG_SIZE)
        changes[change_count++] =
            (Change){write->nic, key, old, new, sim_now, required, write->error < 0, .repeatable = shared};
}

/* Where an entry cannot be replaced, moving the only one empties the table for a moment. That is a change
 * of the map, and none of trust. */
static bool ends_detour(const Fact *write)
{
    for (Change *change = changes + change_count; change-- > changes;)
        if (change->nic == write->nic && change->key == KEY_TRUST) {
            bool detour = write->nic->held.trusts_dscp && change->required && !change->logged &&
                          !change->refused && !change->repeatable && sim_now < change->at + DETOUR;
            change->required &= !detour;
            return detour;
        }
    return false;
}

static bool ends_where_it_began(const Fact *write)
{
    Val now = val_in(&write->nic->held, KEY_DSCP_MAP);
    for (Change *change = changes + change_count; change-- > changes;)
        if (change->nic == write->nic && change->key == KEY_DSCP_MAP)
            return val_equal(&change->old, &now);
    return false;
}

/* Then the map has no one value, and the journal gives the entry that is wrong. */
static bool lists_a_dscp_twice(const Held *held)
{
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (__builtin_popcount(held->listed[dscp]) > 1)
            return true;
    return false;
}

static void note_write(const Fact *write)
{
    const Held *before = write->before, *now = &write->nic->held;
    Keys aimed_at = val_keys_of_part(write->part), required = write->keys & aimed_at;
    Keys *unsure = &unread[write->nic->index];
    *unsure = write->error < 0 ? *unsure | aimed_at : *unsure & ~aimed_at;

    if (write->part == PART_APP && lists_a_dscp_twice(before)) {
        blurred_at[write->nic->card->index] = sim_now + 1;
        listed_twice_in[write->nic->index] = oracle_watch.dispatch;
    }
    if (listed_twice_in[write->nic->index] == oracle_watch.dispatch)
        required &= ~BIT(KEY_DSCP_MAP);

    /* A map of several writes is refused as one. */
    FOR_CHANGES(change)
        change->refused |= write->error < 0 && write->part == PART_APP && change->nic == write->nic &&
                           BIT(change->key) & aimed_at && change->at >= oracle_watch.dispatch_at;

    /* The map comes and goes with trust. */
    if (required & BIT(KEY_TRUST) || !(KNOWN(write->nic)->intents->declared & BIT(KEY_DSCP_MAP)))
        required &= ~BIT(KEY_DSCP_MAP);

    /* After a failure the hardware's trust and the table's can differ. It is the hardware's that counts. */
    bool trust_changed = before->trusts_dscp != now->trusts_dscp;
    bool detour = trust_changed && ends_detour(write);
    if (trust_changed)
        add_change(write, KEY_TRUST, (Val){{before->trusts_dscp}}, (Val){{now->trusts_dscp}},
                   !detour && !(moved_since_reading[write->nic->index] & BIT(KEY_TRUST)));
    else if (write->keys & BIT(KEY_TRUST))
        add_change(write, KEY_TRUST, (Val){{now->trusts_dscp}}, (Val){{now->trusts_dscp}}, false);
    if (detour && !ends_where_it_began(write))
        required |= write->keys & BIT(KEY_DSCP_MAP);
    required &= ~BIT(KEY_TRUST) & ~moved_since_reading[write->nic->index];

    FOR_KEYS(key, write->keys | (write->error < 0 ? 0 : oracle_keys_served(write)))
        if (key != KEY_TRUST || !trust_changed)
            add_change(write, key, val_in(before, key), val_in(now, key), required & BIT(key));
}

/* A map of few entries is spelled as those, and any other by what departs from DSCP/8. A declared
 * one leaves the other entries alone. */
static bool says(Key key, const char *text, const Val *value, bool is_declared)
{
    Val dense = val_default_map(), sparse;
    memset(&sparse, 0xff, sizeof(sparse));
    if (val_parse(key, text, &dense) && val_equal(&dense, value))
        return true;
    return key == KEY_DSCP_MAP && !strstr(text, "none") && val_parse(key, text, &sparse) &&
           (is_declared ? val_satisfies(key, value, &sparse) : val_equal(&sparse, value));
}

static bool is_open(const Change *change, const Nic *nic, Key key)
{
    /* The bond may be gone by the time of a duplicate. */
    bool duplicate =
        change->logged && change->nic->card == nic->card && key >= KEY_CNP_DSCP && !(BIT(key) & SLOW_KEYS);
    return change->key == key && (!change->logged || change->repeatable) &&
           (change->nic == nic || change->nic == val_holder(nic, key) || duplicate);
}

static bool only_restores(const Change *change, const Val *map)
{
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++) {
        unsigned old = val_priority(&change->old, dscp), new = val_priority(&change->new, dscp);
        if (old != new && (old != UNMAPPED || new != val_priority(map, dscp)))
            return false;
    }
    return true;
}

/* A map is put back in several writes, and the first may hold all the entries that its spelling names. A
 * table that had to be emptied gets its undeclared entries back last. */
static bool is_finished_by_next(const Change *first, const Change *change, const char *new)
{
    for (const Change *next = change + 1; next < changes + change_count; next++)
        if (next->nic == change->nic && next->key == KEY_DSCP_MAP && change->key == KEY_DSCP_MAP &&
            next->at < change->at + DETOUR &&
            (says(next->key, new, &next->new, false) || only_restores(next, &first->old)))
            return true;
    return false;
}

/* One entry may stand for several writes in a row. Returns how many of them needed one, or -1. */
static int account_from(Change *first, const Nic *nic, const char *new, bool for_real)
{
    Change *last = NULL;
    for (Change *change = first; change < changes + change_count; change++) {
        if (!is_open(change, nic, first->key))
            continue;
        if (!new || says(first->key, new, &change->new, true)) {
            last = change;
            /* Writing the same value again is another matter, unless it is the way there and back. */
            if (new && (change != first || !val_equal(&first->old, &first->new)) &&
                !is_finished_by_next(first, change, new))
                break;
        }
    }

    int count = last ? 0 : -1;
    for (Change *change = first; last && change <= last; change++)
        if (is_open(change, nic, first->key)) {
            count += change->required && !change->logged;
            change->logged |= for_real;
        }
    return count;
}

static bool account(const Nic *nic, Key key, const char *old, const char *new)
{
    Change *fallback = NULL;
    FOR_CHANGES(change) {
        if (!is_open(change, nic, key) || (old && !says(key, old, &change->old, false)))
            continue;
        int count = account_from(change, nic, new, false);
        if (count > 0)
            return account_from(change, nic, new, true) > 0;
        if (count == 0 && !fallback)
            fallback = change;
    }
    return fallback && account_from(fallback, nic, new, true) >= 0;
}

static void judge_entry(const char *entry)
{
    const char *message = fake_entry_field(entry, "MESSAGE");
    const Nic *nic = nic_ever_called(fake_entry_field(entry, "INTERFACE"));
    Key key = val_key_called(fake_entry_field(entry, "ROCE_KEY"));
    if (!nic || key == KEY_COUNT) {
        sim_fail("audit", "an entry names no port or no key: %s", message);
        return;
    }

    /* After a kill, a map that is logged as empty stands for the trust that went with it. */
    if (key == KEY_DSCP_MAP && strstr(message, "dscp-map to empty"))
        FOR_CHANGES(change)
            change->required &= !(change->repeatable && is_open(change, nic, KEY_TRUST) && !change->new.n[0]);

    bool read_back = !strstr(message, "not read back");
    if (account(nic, key, fake_entry_field(entry, "ROCE_OLD"),
                read_back ? fake_entry_field(entry, "ROCE_NEW") : NULL))
        return;
    if (blurred_at[nic->card->index] == 0) {
        /* After a kill, the daemon cannot know whether a write that it cannot read back was made. */
        if (read_back || !oracle_watch.killed)
            sim_fail("audit", "the devices saw no such change: %s", message);
        return;
    }
    FOR_CHANGES(change)
        change->logged |= change->key == key && change->nic->card == nic->card;
}

/* The journal says that the write was begun, and that nothing is known of its outcome. */
static void take_unknown_outcome(const char *entry)
{
    const Nic *nic = nic_ever_called(fake_entry_field(entry, "INTERFACE"));
    Key key = val_key_called(fake_entry_field(entry, "ROCE_KEY"));
    FOR_CHANGES(change)
        if (nic && change->repeatable && is_open(change, nic, key))
            change->required = false;
}

/* A killed worker's write is logged through the next worker. */
static void put_off_workers_entries(Time until)
{
    FOR_CHANGES(change)
        if (change->repeatable && BIT(change->key) & SLOW_KEYS)
            change->at = later(change->at, until);
}

static void judge_rest(void)
{
    /* A daemon starts no worker until it is ready, and for that it waits for udev. */
    if (sim_now <= oracle_watch.started_at + READY_PATIENCE && oracle_udev_is_busy())
        put_off_workers_entries(sim_now);

    Time since = later(oracle_watch.attentive_at, worker_ended_at);
    if (machine.workers > 0 || sim_now < since + SLACK)
        return;

    size_t kept = 0;
    FOR_CHANGES(change)
        if (sim_now < change->at + SLACK)
            changes[kept++] = *change;
        else if (change->required && !change->logged)
            sim_fail("audit", "the change of %s on %s from %s to %s is not in the journal",
                     val_key_names[change->key], change->nic->label,
                     val_spell(change->key, &change->old).text, val_spell(change->key, &change->new).text);
    change_count = kept;

    for (size_t card = 0; card < CARDS; card++)
        if (sim_now > blurred_at[card] + SLACK)
            blurred_at[card] = 0;
}

static void follow_upset(const Fact *fact)
{
    const Card *card = fact->nic->card;
    if (oracle_watch.busy || oracle_watch.killed || machine.workers > 0 || sim_now <= worker_ended_at)
        blurred_at[card->index] = sim_now + 1;
    /* A write that is undone before it is read back, by a killed process or a live one, looks ignored. */
    FOR_CHANGES(change)
        change->required &=
            change->nic->card != card || !(change->repeatable || fact->keys & BIT(change->key));
    /* A refused write, or a map of several writes, whose port then vanishes was neither applied nor read. A
     * ToS is read back from the next device of that name. */
    FOR_CHANGES(change)
        if (fact->type == FACT_ARRIVAL && change->nic == fact->nic && oracle_watch.busy &&
            change->at >= oracle_watch.dispatch_at &&
            (change->refused || BIT(change->key) & (val_keys_of_part(PART_APP) | TOS_KEYS)))
            change->required = false;
    /* A duplicate after a kill waits for the files of the new device. */
    FOR_CHANGES(change)
        if (fact->type == FACT_DEVICE && change->nic->card == card && change->repeatable && change->logged)
            change->at = later(change->at, sim_now + model_loaded.poll);
    if (fact->type == FACT_RIVAL && oracle_watch.busy)
        moved_since_reading[fact->nic->index] |= fact->keys;
    if (fact->type == FACT_RIVAL && nic_has_faults(fact->nic))
        FOR_KEYS(key, fact->keys & unread[fact->nic->index])
            add_change(fact, key, val_in(fact->before, key), val_in(&fact->nic->held, key), false);
}

/* What a refused write or a killed process did is known only once it is read. */
static void wait_for_reading(const Nic *nic)
{
    FOR_CHANGES(change)
        if (change->nic->card == nic->card &&
            (change->repeatable || (!change->logged && (change->refused || !change->required)))) {
            change->repeatable = true;
            unread[change->nic->index] |= BIT(change->key);
            change->at = sim_now + (BIT(change->key) & SLOW_KEYS ? LONGEST_BACK_OFF : model_loaded.poll);
        }
}

void check_audit(const Fact *fact)
{
    if (fact->type == FACT_DISPATCH || fact->type == FACT_IDLE || fact->type == FACT_RESET)
        memset(moved_since_reading, 0, sizeof(moved_since_reading));

    if (fact->type == FACT_RESET || fact->type == FACT_BOOT) {
        change_count = worker_ended_at = 0;
        memset(blurred_at, 0, sizeof(blurred_at));
        memset(unread, 0, sizeof(unread));
        memset(listed_twice_in, 0, sizeof(listed_twice_in));
        memset(read_failed_at, 0, sizeof(read_failed_at));
    } else if (fact->type == FACT_WRITE) {
        note_write(fact);
        /* The notification that serves as its read-back is made, and may fail, within the write. */
        if (read_failed_at[fact->nic->index] == sim_now + 1)
            wait_for_reading(fact->nic);
    } else if (fact->type == FACT_FILE_REFUSED && after(fact->text, "/run/")) {
        /* A worker needs a file there. */
        put_off_workers_entries(sim_now + LONGEST_BACK_OFF);
    } else if (fact->type == FACT_READ_FAILED) {
        read_failed_at[fact->nic->index] = sim_now + 1;
        wait_for_reading(fact->nic);
    } else if (fact->type == FACT_ENTRY && same(fake_entry_field(fact->text, "ROCE_EVENT"), "applied")) {
        judge_entry(fact->text);
    } else if (fact->type == FACT_ENTRY && strstr(fake_entry_field(fact->text, "MESSAGE"), "never read")) {
        take_unknown_outcome(fact->text);
    } else if (oracle_is_upset(fact)) {
        follow_upset(fact);
    } else if (fact->type == FACT_KILL || fact->type == FACT_WORKER_END) {
        worker_ended_at = fact->type == FACT_WORKER_END ? sim_now : worker_ended_at;
        FOR_CHANGES(change)
            if (fact->type == FACT_KILL || (fact->error < 0 && BIT(change->key) & SLOW_KEYS)) {
                /* After a second death in a row, the next worker waits for a back-off. It waits for udev too,
                 * and may then log once more what is logged already. */
                if ((change->repeatable && fact->type == FACT_WORKER_END) ||
                    (change->logged && BIT(change->key) & SLOW_KEYS))
                    change->at = sim_now + LONGEST_BACK_OFF;
                change->repeatable = true;
                change->required &= blurred_at[change->nic->card->index] == 0;
            }
    } else if (fact->type == FACT_START && oracle_watch.amnesia) {
        FOR_CHANGES(change)
            change->required = false;
        blurred_at[0] = blurred_at[1] = sim_now + 1;
    } else if (oracle_is_rest(fact)) {
        judge_rest();
    }
}
