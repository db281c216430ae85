/* No needless interruption, also across a kill. */
#include "oracle/oracle.h"

#define ARRIVAL (60 * SECOND)
/* A try, a repeat and a put-back of each of a part's keys are fewer. */
#define STORM 8

typedef struct Record {
    Time arrived_at, seen_running_at;
    Keys reached;                  /* since the arrival */
    Keys withheld, maybe_withheld; /* by apply --safe */
    Keys just_declared;            /* by the reload that comes with this call */
    uint32_t failed;               /* parts, each of which can have the others put back */
    bool lossy;
    unsigned tries[PART_COUNT]; /* interruptions, since there last was a new reason for one */
    uint64_t last_try[PART_COUNT];
    uint64_t flapped_in; /* a dispatch */

    /* Dispatches that wrote the part, since the daemon last came to rest. */
    unsigned rounds[PART_COUNT];
    uint64_t last_round[PART_COUNT];
} Record;

static Record records[NICS];

Keys interruption_maybe_withheld(const Nic *nic)
{
    return records[nic->index].maybe_withheld;
}

/* As far as the daemon can know. */
static bool is_running(const Nic *nic)
{
    Time changed_at = KNOWN(nic)->carrier_at;
    if (nic->link.carrier)
        return changed_at < oracle_watch.dispatch_at;
    return nic->link.up && records[nic->index].seen_running_at > oracle_watch.started_at &&
           sim_now + SLACK < changed_at + RETRAINING;
}

static bool is_last_live_leg(const Nic *nic, bool was_flapping)
{
    const Nic *other = nic_other_leg(nic);
    if (!other || !nic->link.carrier || was_flapping || KNOWN(nic)->changed_at >= oracle_watch.idle_at)
        return false;
    /* The carrier goes a moment after a write, of which only the saved state tells the next daemon. */
    if (oracle_watch.amnesia && KNOWN(other)->written_at <= oracle_watch.started_at &&
        (other->link.carrier || KNOWN(other)->carrier_at >= oracle_watch.dispatch_at))
        return false;
    if (other->link.carrier)
        return other->carrier_timer.armed;
    /* A cable can be pulled between a pass's reading and its write. */
    bool knowable = KNOWN(other)->carrier_at < oracle_watch.dispatch_at ||
                    records[other->index].flapped_in == oracle_watch.dispatch;
    return KNOWN(other)->carrier_at < oracle_watch.idle_at ||
           (KNOWN(other)->written_at > oracle_watch.idle_at && knowable);
}

static bool is_requested(const Nic *nic)
{
    const Appeal *request = licence_request(nic);
    return request && request->unsafe_at > 0 && sim_now < request->unsafe_at + REQUEST_LIFE + SLACK;
}

static bool policy_allows(const Nic *nic, Keys keys)
{
    const Record *record = &records[nic->index];
    bool just_arrived = record->arrived_at > 0 && keys & ~record->reached &&
                        sim_now < later(record->arrived_at, oracle_watch.attentive_at) + ARRIVAL + SLACK;
    FOR_INTENTS(intent, nic)
        if (intent->managed &&
            (intent->policy == POLICY_REPAIR || (intent->policy == POLICY_SAFE && just_arrived)))
            return true;
    return false;
}

static void count_try(const Fact *write, bool is_put_back)
{
    Record *record = &records[write->nic->index];
    bool is_forward = !(KNOWN(write->nic)->differing & val_keys_of_part(write->part));
    if (!oracle_intent(write->nic) || (is_put_back && !is_forward) ||
        record->last_try[write->part] == oracle_watch.dispatch)
        return;
    record->last_try[write->part] = oracle_watch.dispatch;
    if (++record->tries[write->part] > 1U + __builtin_popcount(record->failed))
        sim_fail("no needless interruption", "%s was interrupted %u times for one change of %s",
                 write->nic->label, record->tries[write->part], part_names[write->part]);
}

static void judge(const Fact *write)
{
    const Nic *nic = write->nic;
    const Record *record = &records[nic->index];
    const char *part = part_names[write->part];
    Keys keys = val_keys_of_part(write->part);
    bool is_put_back = undo_is_put_back(write);

    /* What a driver does when a write fails is not the daemon's choice. */
    if (write->injected || !is_running(nic))
        return;
    count_try(write, is_put_back);
    if (is_put_back || is_requested(nic))
        return;

    if (record->withheld & keys)
        sim_fail("no needless interruption", "%s was interrupted for %s after apply --safe", nic->label,
                 part);
    else if (!policy_allows(nic, keys))
        sim_fail("no needless interruption", "%s was interrupted for %s against its policy", nic->label,
                 part);
    else if (is_last_live_leg(nic, record->flapped_in == oracle_watch.dispatch) && !record->lossy)
        sim_fail("no needless interruption", "%s, the last live leg of its bond, was interrupted for %s",
                 nic->label, part);
}

/* Nothing excuses writes that undo each other without pause. */
static void count_round(const Fact *write)
{
    Record *record = &records[write->nic->index];
    record->rounds[write->part] += record->last_round[write->part] != oracle_watch.dispatch;
    record->last_round[write->part] = oracle_watch.dispatch;
    if (record->rounds[write->part] > STORM)
        sim_fail("no needless interruption", "%s of %s is written over and over", part_names[write->part],
                 write->nic->label);
}

static void give_new_reason(const Card *card)
{
    FOR_NICS(nic)
        if (nic->card == card)
            memset(records[nic->index].tries, 0, sizeof(records->tries));
}

static void take_request(const Call *call)
{
    FOR_NICS(nic) {
        Record *record = &records[nic->index];
        bool selected = call->port == EVERY_PORT || call->port == (int)nic->index;
        if (selected)
            give_new_reason(nic->card);
        if (call->safe) {
            record->maybe_withheld = ALL_KEYS;
            if (oracle_intent(nic) && !nic->with_udev && !task_is_dead() && oracle_has_seen(nic, 0))
                record->withheld |= KNOWN(nic)->differing & (selected ? ALL_KEYS : record->just_declared);
        } else if (selected) {
            record->withheld = 0;
            if (licence_request(nic) && !licence_request(nic)->in_doubt)
                record->maybe_withheld = 0;
        }
    }
}

static void follow_rest(const Nic *nic)
{
    Record *record = &records[nic->index];
    const Known *known = KNOWN(nic);
    memset(record->rounds, 0, sizeof(record->rounds));
    if (nic->link.carrier)
        record->seen_running_at = sim_now;
    else if (!nic->link.up || sim_now > known->carrier_at + RETRAINING)
        record->seen_running_at = 0;
    if (!oracle_intent(nic) || nic->with_udev || nic_has_faults(nic) || record->failed ||
        !oracle_has_seen(nic, SLACK))
        return;
    if (!known->differing && !known->unreachable) {
        record->reached |= known->intents->declared;
        record->maybe_withheld = 0;
    }
}

/* A map takes several writes, and a kill or a rename between two leaves the rest to another pass. */
static void allow_rest_of_map(const Nic *nic)
{
    if (KNOWN(nic)->differing & BIT(KEY_DSCP_MAP))
        records[nic->index].tries[PART_APP] = 0;
}

static void follow_port(const Fact *fact)
{
    Record *record = &records[fact->nic->index];
    if (fact->type == FACT_NAMES && oracle_watch.busy)
        allow_rest_of_map(fact->nic);
    if (fact->type == FACT_ARRIVAL)
        *record = (Record){.arrived_at = sim_now + 1, .maybe_withheld = record->maybe_withheld};
    if (fact->type == FACT_CARRIER && !fact->nic->link.up)
        record->seen_running_at = 0;
    /* A new RDMA device just after a lost link is all that shows of a reset which keeps the interface. */
    if (fact->type == FACT_DEVICE)
        FOR_NICS(nic)
            if (nic->card == fact->nic->card && !nic->link.carrier && nic->link.up &&
                sim_now < KNOWN(nic)->carrier_at + RETRAINING) {
                records[nic->index].arrived_at = sim_now + 1;
                records[nic->index].reached = 0;
            }
    if (fact->type == FACT_DECLARED) {
        record->just_declared |= fact->keys;
        record->withheld &= ~fact->keys;
        record->reached &= ~fact->keys;
    }
    if (oracle_is_upset(fact) || fact->type == FACT_DECLARED)
        give_new_reason(fact->nic->card);
    /* The rest of this pass was planned before the rival wrote, so it is no try at what that calls for. */
    if (fact->type == FACT_RIVAL && oracle_watch.busy)
        for (Part part = 0; part < PART_COUNT; part++)
            record->last_try[part] = oracle_watch.dispatch;
    if (oracle_is_failure(fact))
        FOR_FAMILY(member, fact->nic)
            records[member->index].failed |= BIT(fact->part);

    if (fact->type == FACT_WRITE)
        count_round(fact);
    if (fact->type == FACT_WRITE && fact->interrupted) {
        judge(fact);
        record->flapped_in = oracle_watch.dispatch;
    }
    if (fact->before)
        record->withheld &= KNOWN(fact->nic)->differing;
}

static bool carries_lossy_traffic(const Nic *nic)
{
    const Nic *vf = nic->card->vf;
    /* A daemon that has lost the published ToS goes by the declared one. */
    if (publication_may_be_forgotten(nic) && protection_tos(nic) < 0)
        return true;
    /* A VF's traffic leaves through either leg of a bond that has one RDMA device. */
    return !protection_holds(nic) ||
           (vf->present && (KNOWN(vf)->intents->managed || !oracle_intent(vf)) &&
            !protection_holds_on(vf, nic_rdma_owner(nic) == nic_rdma_owner(vf->pf) ? nic : vf->pf));
}

void check_interruption(const Fact *fact)
{
    if (fact->nic) {
        follow_port(fact);
    } else if (fact->type == FACT_RESET || fact->type == FACT_BOOT) {
        memset(records, 0, sizeof(records));
    } else if (fact->type == FACT_CALL_TAKEN) {
        if (same(fact->call->method, "Apply") && fact->call->uid == 0 && (fact->error == 0 || task_is_dead()))
            take_request(fact->call);
        /* A change that a hold has had put back is begun again after it. */
        FOR_NICS(nic)
            if (same(fact->call->method, "Hold") && licence_may_be_held(nic))
                give_new_reason(nic->card);
    } else if (fact->type == FACT_KILL) {
        FOR_NICS(nic)
            allow_rest_of_map(nic);
    } else if (fact->type == FACT_DISPATCH) {
        FOR_NICS(nic) {
            records[nic->index].just_declared = 0;
            records[nic->index].lossy = nic->link.master && carries_lossy_traffic(nic);
        }
    } else if (fact->type == FACT_START && oracle_watch.amnesia) {
        FOR_NICS(nic) {
            give_new_reason(nic->card);
            records[nic->index].withheld = records[nic->index].reached = 0;
            records[nic->index].maybe_withheld = ALL_KEYS;
        }
    } else if (oracle_is_rest(fact)) {
        FOR_NICS(nic)
            if (nic->present)
                follow_rest(nic);
    }
}
