/* Progress: when faults stop, a port that has a licence converges, and its on-ready unit starts once. */
#include "oracle/oracle.h"

#define PATIENCE (20 * SECOND)
#define BUDGET_WINDOW (10 * MINUTE)
/* A loss of carrier so close to a failure may be its doing, for all that the daemon can tell. */
#define BLAME_WINDOW (3 * SECOND)

typedef struct Pace {
    Time calm_at; /* nothing has stood in its way since */
    Keys owed;
    Time rival_at, unit_at, classes_at;
    unsigned failures;
    unsigned costs;          /* losses of the link that go with them; two may leave a write to apply */
    Time failed_at, lost_at; /* lost_at is 0 once that loss is counted */
    bool refused;            /* by the driver itself, which may never take it */
    bool unfit;              /* the declared buffers cannot fit, so the daemon fails them without a write */
    unsigned units;
    bool unit_in_doubt;
    bool classes_in_doubt; /* a kill hid whether bnxt got the PFC write that its new classes need */
} Pace;

static Pace paces[NICS];

static void delay(const Card *card, Time until)
{
    FOR_NICS(nic)
        if (!card || nic->card == card)
            paces[nic->index].calm_at = later(paces[nic->index].calm_at, until);
}

static bool may_be_running(const Nic *nic)
{
    return nic->link.carrier || sim_now < KNOWN(nic)->carrier_at + RETRAINING;
}

/* The keys that the daemon must write if they differ, as far as this port's own licence goes. */
static Keys licensed_keys(const Nic *nic, bool interrupts)
{
    const Intent *intent = oracle_intent(nic);
    const Appeal *request = licence_request(nic);
    if (!intent || nic->with_udev || intent->contradictory || licence_may_be_held(nic) || nic_has_faults(nic))
        return 0;

    /* --safe judges the link once, when it is asked. */
    bool is_unsafe = interrupts && request && request->safe;
    interrupts &= may_be_running(nic);
    const Nic *other = nic_other_leg(nic);
    const Pace *pace = &paces[nic->index];
    if (interrupts &&
        (pace->costs >= 2 || interruption_maybe_withheld(nic) || (other && !other->link.carrier)))
        return 0;
    if (intent->policy == POLICY_REPAIR || (intent->policy == POLICY_SAFE && !interrupts))
        return ALL_KEYS;
    bool is_live = request && request->intact && sim_now + SLACK < request->at + REQUEST_LIFE;
    return is_live && !is_unsafe ? request->keys : 0;
}

static Keys disputed_keys(const Nic *nic)
{
    const Nic *other = nic_other_leg(nic);
    Keys shared = 0, disputed = 0;
    FOR_KEYS(key, other ? ALL_KEYS : 0)
        shared |= val_holder(nic, key) == val_holder(other, key) ? BIT(key) : 0;
    if (!other || !oracle_intent(other) || licence_may_be_held(other) || nic_has_faults(other))
        return shared;
    FOR_KEYS(key, shared & oracle_intent(other)->declared)
        disputed |=
            val_equal(&oracle_intent(other)->want[key], &KNOWN(nic)->intents->want[key]) ? 0 : BIT(key);
    return disputed;
}

/* The path is one change for the whole family, and what cannot be finished need not be begun. */
static bool path_is_free(const Nic *nic)
{
    Keys behind = 0;
    FOR_FAMILY(member, nic)
        behind |= KNOWN(member)->differing & PATH_KEYS;

    FOR_FAMILY(member, nic) {
        const Intent *intent = oracle_intent(member);
        Keys differing = KNOWN(member)->differing & PATH_KEYS;
        if (!intent || member->with_udev || nic_has_faults(member) || intent->contradictory ||
            paces[member->index].refused || differing & ~licensed_keys(member, behind & ~TOS_KEYS) ||
            disputed_keys(member) & intent->declared & PATH_KEYS || KNOWN(member)->unreachable & DCB_KEYS ||
            !protection_buffers_fit(member, intent) ||
            (member->driver == DRIVER_ICE && member->link.master && differing & DCB_KEYS))
            return false;
    }
    return true;
}

static Keys owed_keys(const Nic *nic)
{
    const Known *known = KNOWN(nic);
    Keys others = known->differing & ~PATH_KEYS & ~disputed_keys(nic) & ~(known->slow_unseen ? SLOW_KEYS : 0);
    Keys owed = others & ~BIT(KEY_MTU) & licensed_keys(nic, false);
    if (!nic->link.master && !paces[nic->index].refused)
        owed |= others & BIT(KEY_MTU) & licensed_keys(nic, true);
    return known->differing & PATH_KEYS && path_is_free(nic) ? owed | (known->differing & PATH_KEYS) : owed;
}

static bool is_unit_owed(const Nic *nic)
{
    const Intent *intent = oracle_intent(nic);
    const Known *known = KNOWN(nic);
    const Pace *pace = &paces[nic->index];
    /* bnxt's repeat of the PFC write interrupts the port, and so needs more of a licence. */
    if (oracle_may_owe_headroom(nic) || (intent && intent->policy != POLICY_REPAIR && pace->classes_in_doubt))
        return false;
    return intent && intent->on_ready && pace->units == 0 && !pace->unit_in_doubt && !pace->refused &&
           !intent->unsupported && !intent->contradictory && !known->differing && !known->unreachable &&
           !known->slow_unseen && !nic->with_udev && !nic_has_faults(nic) && !licence_may_be_held(nic) &&
           !(disputed_keys(nic) & intent->declared) && protection_buffers_fit(nic, intent);
}

static void judge(const Nic *nic)
{
    Pace *pace = &paces[nic->index];
    Keys owed = KNOWN(nic)->differing ? owed_keys(nic) : 0;
    if (machine.workers > 0 || (owed & ~pace->owed) || (!owed && !is_unit_owed(nic)))
        pace->calm_at = later(pace->calm_at, sim_now);
    pace->owed = owed;
    pace->unfit = KNOWN(nic)->differing & BUFFER_KEYS && !protection_buffers_fit(nic, KNOWN(nic)->intents);

    Time patience = model_loaded.poll + PATIENCE + 2 * machine.delays[DELAY_LINK];
    if (sim_now < later(pace->calm_at, oracle_watch.attentive_at) + patience ||
        !oracle_has_seen(nic, PATIENCE))
        return;
    if (owed)
        sim_fail("progress", "nothing stands in the way of %s on %s, and it is not written",
                 val_key_names[__builtin_ctz(owed)], nic->label);
    else
        sim_fail("progress", "%s has converged, and its on-ready unit is not started", nic->label);
}

static void follow_unit(const Nic *nic)
{
    Pace *pace = &paces[nic->index];
    const Known *known = KNOWN(nic);
    Keys differing = known->differing & ~(known->slow_unseen ? SLOW_KEYS : 0);
    if (known->replaced_at >= oracle_watch.idle_at) {
        pace->unit_in_doubt = true;
        return;
    }
    if (++pace->units > 1 && !pace->unit_in_doubt)
        sim_fail("restart", "the on-ready unit of %s was started twice for one arrival", nic->label);
    if (oracle_intent(nic) && differing && oracle_has_seen(nic, SLACK))
        sim_fail("no false green", "the on-ready unit of %s was started while %s differs", nic->label,
                 val_key_names[__builtin_ctz(differing)]);
    pace->unit_at = sim_now;
}

static void follow_cost(const Fact *fact)
{
    FOR_FAMILY(member, fact->nic) {
        Pace *pace = &paces[member->index];
        if (oracle_is_failure(fact)) {
            pace->failures++;
            pace->failed_at = sim_now;
        }
        if (fact->type == FACT_CARRIER && !fact->nic->link.carrier)
            pace->lost_at = sim_now;
        if (pace->failures == 0)
            continue;

        /* The daemon takes every change of trust for an interruption, though not every driver makes one. */
        pace->costs += fact->type == FACT_WRITE && (fact->interrupted || fact->keys & BIT(KEY_TRUST));
        if (pace->lost_at > 0 && pace->lost_at < pace->failed_at + BLAME_WINDOW &&
            pace->failed_at < pace->lost_at + BLAME_WINDOW) {
            pace->costs++;
            pace->lost_at = 0;
        }
    }
}

static void follow_port(const Fact *fact)
{
    Pace *pace = &paces[fact->nic->index];
    delay(fact->nic->card, sim_now);
    follow_cost(fact);
    if (fact->type == FACT_WRITE && fact->keys & BIT(KEY_PRIO_TC) && fact->nic->driver == DRIVER_BNXT)
        pace->classes_at = sim_now;
    if (fact->type == FACT_RIVAL && pace->unfit)
        delay(fact->nic->card, sim_now + LONGEST_BACK_OFF);

    if (oracle_is_failure(fact)) {
        delay(fact->nic->card, sim_now + LONGEST_BACK_OFF);
        pace->refused |= fact->type == FACT_WRITE && !fact->injected;
    } else if (fact->type == FACT_RIVAL && !licence_is_surely_held(fact->nic)) {
        /* The pause may begin as late as the window ends. */
        if (pace->rival_at > 0 && sim_now < pace->rival_at + BUDGET_WINDOW + model_loaded.poll)
            delay(fact->nic->card, sim_now + BUDGET_WINDOW + LONGEST_BACK_OFF);
        pace->rival_at = sim_now + 1;
    } else if (fact->type == FACT_ARRIVAL) {
        *pace = (Pace){.calm_at = pace->calm_at};
    } else if (fact->type == FACT_UNIT) {
        follow_unit(fact->nic);
    }
}

void check_progress(const Fact *fact)
{
    if (fact->nic) {
        follow_port(fact);
    } else if (fact->type == FACT_RESET) {
        memset(paces, 0, sizeof(paces));
    } else if ((fact->type == FACT_WORKER_END && fact->error < 0) || fact->type == FACT_FILE_REFUSED) {
        delay(NULL, sim_now + LONGEST_BACK_OFF);
    } else if (fact->type == FACT_KILL || (fact->type == FACT_START && oracle_watch.amnesia)) {
        FOR_NICS(nic) {
            Pace *pace = &paces[nic->index];
            /* Starting a unit and saving that cannot be one step. */
            pace->unit_in_doubt |= fact->type == FACT_START || pace->unit_at >= oracle_watch.dispatch_at;
            pace->classes_in_doubt |= fact->type == FACT_KILL && pace->classes_at >= oracle_watch.dispatch_at;
        }
    } else if (fact->type == FACT_CALL_TAKEN && same(fact->call->method, "Apply") &&
               fact->call->port == EVERY_PORT && !fact->call->safe && fact->error == 0) {
        FOR_NICS(nic)
            if (licence_request(nic) && licence_request(nic)->intact && !nic->link.master &&
                !nic->card->vf->present)
                paces[nic->index].failures = paces[nic->index].costs = 0;
    } else if (oracle_is_rest(fact)) {
        FOR_NICS(nic)
            if (nic->present)
                judge(nic);
    }
}
