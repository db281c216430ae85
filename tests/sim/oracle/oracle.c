/* Keeps what the checks share up to date, and passes each fact on to them. */
#include "oracle/oracle.h"

#define LAST_GOOD "/var/lib/roced/last-good.yaml"
#define DEFAULT_POLL (30 * SECOND)

Known oracle_known[NICS];
Watch oracle_watch;

static Files last_good;
static bool loading, in_call, run_is_stale;

static void (*const checks[])(const Fact *) = {
    check_licence, check_interruption, check_protection, check_publication, check_audit,
    check_noise,   check_progress,     check_green,      undo_follow,
};

static void pass_on(const Fact *fact)
{
    for (size_t i = 0; i < LENGTH(checks); i++)
        checks[i](fact);
}

bool oracle_are_family(const Nic *a, const Nic *b)
{
    return a == b || (a->card == b->card && a->present && b->present &&
                      (a->card->ports[0]->link.master || a->pf == b || b->pf == a));
}

const Nic *oracle_next_of_family(const Nic *nic, const Nic *last)
{
    for (const Nic *next = last ? last + 1 : machine.nics; next < machine.nics + NICS; next++)
        if (oracle_are_family(next, nic))
            return next;
    return NULL;
}

const Intent *oracle_intent(const Nic *nic)
{
    const Known *known = KNOWN(nic);
    return nic->present && known->intent_count == 1 && !known->in_doubt ? known->intents : NULL;
}

bool oracle_has_seen(const Nic *nic, Time slack)
{
    return sim_now >= later(KNOWN(nic)->unseen_until, oracle_watch.attentive_at) + slack;
}

bool oracle_udev_is_busy(void)
{
    FOR_NICS(nic)
        if (nic->present && (nic->with_udev || nic->rdma.with_udev))
            return true;
    return false;
}

bool oracle_may_owe_headroom(const Nic *nic)
{
    const Intent *intent = oracle_intent(nic);
    return intent && (intent->policy == POLICY_REPORT || licence_may_be_held(nic)) &&
           intent->declared & val_keys_of_part(PART_BUFFER);
}

bool oracle_is_rest(const Fact *fact)
{
    return fact->type == FACT_IDLE || (fact->type == FACT_STEP && fake_daemon_is_idle());
}

bool oracle_is_upset(const Fact *fact)
{
    return fact->type == FACT_RIVAL || fact->type == FACT_DEVICE || fact->type == FACT_ARRIVAL;
}

Keys oracle_keys_served(const Fact *write)
{
    bool repeats = write->part == PART_PFC && write->keys == 0;
    return val_keys_of_part(write->part) | (!repeats                            ? 0
                                            : write->nic->driver == DRIVER_BNXT ? ETS_KEYS
                                                                                : BUFFER_KEYS);
}

Keys oracle_keys_touched(const Fact *fact)
{
    /* Without the entries, the kernel gives none of the DCB state. */
    return fact->type == FACT_READ_FAILED && fact->part == PART_APP ? DCB_KEYS : val_keys_of_part(fact->part);
}

bool oracle_is_failure(const Fact *fact)
{
    return fact->type == FACT_READ_FAILED || (fact->type == FACT_WRITE && fact->error != 0);
}

static void compare(const Nic *nic)
{
    Known *known = KNOWN(nic);
    Keys reachable = val_reachable_keys(nic);
    known->unreachable = known->intents->declared & ~reachable;
    known->differing = 0;
    FOR_KEYS(key, known->intents->declared & reachable) {
        Val have = val_of(nic, key);
        if (!val_satisfies(key, &have, &known->intents->want[key]))
            known->differing |= BIT(key);
    }
}

static void compare_card(const Card *card)
{
    FOR_NICS(nic)
        if (nic->card == card && nic->present)
            compare(nic);
}

static void resolve(const Card *card, bool reloaded)
{
    FOR_NICS(nic) {
        if (card && nic->card != card)
            continue;
        Known *known = KNOWN(nic);
        Intent old = known->intents[0];
        bool was_certain = oracle_intent(nic);
        matching_resolve(nic, reloaded);
        compare(nic);

        Fact fact = {FACT_DECLARED, nic, .keys = old.declared ^ known->intents->declared};
        FOR_KEYS(key, old.declared & known->intents->declared)
            fact.keys |= val_equal(&old.want[key], &known->intents->want[key]) ? 0 : BIT(key);
        if (!was_certain || !oracle_intent(nic))
            fact.keys = ALL_KEYS;
        if (nic->present &&
            (fact.keys || old.unsupported != known->intents->unsupported ||
             old.policy != known->intents->policy || old.on_ready != known->intents->on_ready))
            pass_on(&fact);
    }
}

static bool has_files(const Files *files)
{
    for (size_t i = 0; i < RULES; i++)
        if (files->rules[i].intent.managed)
            return true;
    return files->has_poll_file || files->has_bulk_file;
}

static void load(void)
{
    loading = false;
    if (model_on_disk.unacceptable && in_call)
        return;
    Files files = model_on_disk.unacceptable ? last_good : model_on_disk;
    if (files.poll == 0)
        files.poll = DEFAULT_POLL;
    if (in_call || files.edition != model_loaded.edition)
        matching_follow(&(Fact){FACT_FILES_READ});
    model_loaded = files;
    oracle_watch.loaded_at = sim_now;
    FOR_NICS(nic)
        KNOWN(nic)->slow_unseen = false;
    resolve(NULL, true);
}

static bool is_load(const Call *call)
{
    return call->uid == 0 && (same(call->method, "Reload") || same(call->method, "Apply"));
}

/* Returns false for a fact that tells nothing. */
static bool follow_daemon(const Fact *fact)
{
    Watch *watch = &oracle_watch;
    switch (fact->type) {
    case FACT_RESET:
        memset(oracle_known, 0, sizeof(oracle_known));
        *watch = (Watch){0};
        last_good = model_on_disk = model_loaded = (Files){0};
        __attribute__((fallthrough));
    case FACT_BOOT:
        watch->killed = run_is_stale = false;
        break;
    case FACT_START:
        watch->running = watch->busy = loading = true;
        watch->amnesia = run_is_stale;
        watch->started_at = watch->attentive_at = watch->dispatch_at = sim_now;
        in_call = false;
        break;
    case FACT_KILL:
    case FACT_STOP:
        watch->running = watch->busy = false;
        watch->killed |= fact->type == FACT_KILL;
        break;
    case FACT_FREEZE:
        watch->attentive_at = fact->until;
        break;
    case FACT_DISPATCH:
        watch->busy = true;
        watch->dispatch_at = sim_now;
        watch->dispatch++;
        loading = false;
        break;
    case FACT_IDLE:
        watch->busy = watch->killed = false;
        watch->idle_at = sim_now;
        break;
    case FACT_CALL:
        in_call = true;
        loading = is_load(fact->call);
        break;
    case FACT_FILES_READ:
        if (loading && task_current == &fake_daemon)
            load();
        return false;
    case FACT_FILE:
        if (same(fact->text, LAST_GOOD) && has_files(&model_loaded))
            last_good = model_loaded;
        break;
    case FACT_FILE_REFUSED:
        run_is_stale |= after(fact->text, "/run/") != NULL;
        break;
    case FACT_FOREIGN_STATE:
        run_is_stale = true;
        break;
    default:
        break;
    }
    return true;
}

static bool sends_an_event(const Fact *fact)
{
    if (fact->type != FACT_RIVAL)
        return fact->type != FACT_FAULTS && fact->type != FACT_HOST_NAME;
    /* Only what is declared is watched. */
    bool is_file = sysfs_file_of(fact->nic, fact->part);
    return is_file ? KNOWN(fact->nic)->intents->declared & val_keys_of_part(fact->part)
                   : fact->part > PART_DCBX && fact->part <= PART_MTU;
}

static void note_change(const Fact *fact)
{
    Time until = sim_now + (sends_an_event(fact) ? 0 : model_loaded.poll);
    FOR_NICS(nic) {
        Known *known = KNOWN(nic);
        if (fact->nic && nic->card != fact->nic->card)
            continue;
        known->changed_at = sim_now;
        if (fact->type == FACT_ARRIVAL || fact->type == FACT_DEVICE)
            known->replaced_at = sim_now;
        known->unseen_until = later(known->unseen_until, until);
        known->slow_unseen |=
            fact->keys & SLOW_KEYS || (fact->type == FACT_FAULTS && fact->part == PART_READ_REQUEST);
    }
}

static void trace_write(const Fact *fact)
{
    const char *who = fact->type == FACT_WRITE ? task_current->name : "rival";
    if (fact->error != 0 || fact->keys == 0)
        sim_print("  %s: the %s writes %s: %s", fact->nic->label, who, part_names[fact->part],
                  fact->error < 0 ? strerror(-fact->error) : "no effect");
    FOR_KEYS(key, fact->keys) {
        Val old = val_in(fact->before, key), new = val_in(&fact->nic->held, key);
        sim_print("  %s: the %s changes %s from %s to %s%s", fact->nic->label, who, val_key_names[key],
                  val_spell(key, &old).text, val_spell(key, &new).text,
                  fact->interrupted ? " (interrupts)" : "");
    }
}

void oracle_observe(const Fact *told)
{
    Fact fact = *told;
    if (!follow_daemon(&fact) || (sim_verdict.invariant && fact.type != FACT_RESET))
        return;

    if (fact.before) {
        fact.keys = val_changes(fact.before, &fact.nic->held);
        compare_card(fact.nic->card);
        if (sim_tracing)
            trace_write(&fact);
    }
    if (fact.type == FACT_WRITE)
        KNOWN(fact.nic)->written_at = sim_now;
    if (fact.type == FACT_CARRIER)
        KNOWN(fact.nic)->carrier_at = sim_now;
    if (fact.type >= FACT_ARRIVAL && fact.type <= FACT_FAULTS && fact.type != FACT_CARRIER)
        note_change(&fact);
    if (matching_follow(&fact))
        resolve(fact.nic ? fact.nic->card : NULL, false);
    pass_on(&fact);
}
