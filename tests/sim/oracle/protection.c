/* Never worse: traffic that was protected still is when a change ends. Each port has one flow, which is its
 * RDMA traffic at the ToS in force. A VF's leaves through its PF. */
#include "oracle/oracle.h"

/* For a bond to take a leg back into use. */
#define BOND_SETTLES (5 * SECOND)

typedef struct Flow {
    bool owed; /* it was protected, and only the product has touched it since */
    bool put_back_failed;
    Time judged_at; /* if it is still harmed then; 0 while it is not */
} Flow;

static Flow flows[NICS];
static Keys ignored[NICS];             /* their last write was accepted, and had no effect */
static uint64_t pause_unread_in[NICS]; /* a dispatch */
static bool udev_was_busy_at_start;

static const Nic *wire_of(const Nic *nic)
{
    return nic->pf ? nic->pf : nic;
}

int protection_tos(const Nic *nic)
{
    const Nic *owner = nic_rdma_owner(nic);
    if (!owner->rdma.present)
        return -1;
    if (owner->held.forced_tos != NOT_FORCED)
        return (int)owner->held.forced_tos;
    return machine.has_rdma_cm ? (int)owner->held.tos : -1;
}

static bool protects(const Nic *wire, const Held *held, int tos)
{
    unsigned priority = held->trusts_dscp ? held->priority[tos / 4] : 0;
    return held->pause ||
           (held->pfc & BIT(priority) && (wire->driver != DRIVER_MLX5 ||
                                          held->lossless_buffers & BIT(held->buffers.prio2buffer[priority])));
}

static int declared_tos(const Nic *nic, const Intent *intent)
{
    const Held *held = &nic_rdma_owner(nic)->held;
    uint32_t forced =
        intent->declared & BIT(KEY_FORCE_TOS) ? intent->want[KEY_FORCE_TOS].n[0] : held->forced_tos;
    if (forced != NOT_FORCED)
        return (int)forced;
    return (int)(intent->declared & BIT(KEY_TOS) ? intent->want[KEY_TOS].n[0] : held->tos);
}

/* While no ToS is in force, traffic has the published one, or will have the declared one. */
bool protection_holds_on(const Nic *nic, const Nic *wire)
{
    int tos = protection_tos(nic);
    if (tos < 0 && nic_rdma_owner(nic)->rdma.present)
        tos = publication_tos(nic);
    if (!nic->present || (tos < 0 && nic->pf))
        return false;
    return protects(wire, &wire->held, tos >= 0 ? tos : declared_tos(nic, KNOWN(nic)->intents));
}

bool protection_holds(const Nic *nic)
{
    return protection_holds_on(nic, wire_of(nic));
}

static Held declared_state(const Nic *wire, const Intent *intent)
{
    Held held = wire->held;
    const Val *want = intent->want;
    Keys declared = intent->declared;

    if (declared & BIT(KEY_TRUST))
        held.trusts_dscp = want[KEY_TRUST].n[0];
    for (unsigned dscp = 0; declared & BIT(KEY_DSCP_MAP) && dscp < DSCP_COUNT; dscp++)
        if (val_priority(&want[KEY_DSCP_MAP], dscp) != UNMAPPED)
            held.priority[dscp] = val_priority(&want[KEY_DSCP_MAP], dscp);
    if (declared & BIT(KEY_PFC)) {
        held.pause &= wire->driver != DRIVER_MLX5 || held.pfc == want[KEY_PFC].n[0];
        held.pfc = want[KEY_PFC].n[0];
    }
    if (declared & BIT(KEY_PAUSE))
        held.pause = want[KEY_PAUSE].n[0];
    if (declared & BIT(KEY_MTU))
        held.mtu = later(held.mtu, want[KEY_MTU].n[0]);

    held.host_owns_buffers |= (declared & val_keys_of_part(PART_BUFFER)) != 0;
    held.lossless_buffers = 0;
    for (unsigned i = 0; i < 8; i++) {
        if (declared & BIT(KEY_PRIO_BUFFER))
            held.buffers.prio2buffer[i] = want[KEY_PRIO_BUFFER].n[i];
        if (declared & BIT(KEY_BUFFER_SIZE))
            held.buffers.buffer_size[i] = want[KEY_BUFFER_SIZE].n[i];
        if (!held.host_owns_buffers || held.buffers.buffer_size[i] >= nic_buffer_minimum(held.mtu, true))
            held.lossless_buffers |= BIT(i);
    }
    return held;
}

bool protection_buffers_fit(const Nic *nic, const Intent *intent)
{
    Held held = declared_state(nic, intent);
    for (unsigned priority = 0; priority < 8 && nic->driver == DRIVER_MLX5; priority++)
        if ((held.pfc & BIT(priority) || (held.pause && intent->declared & BIT(KEY_PRIO_BUFFER))) &&
            !(held.lossless_buffers & BIT(held.buffers.prio2buffer[priority])))
            return false;
    return true;
}

static bool configuration_asks_otherwise(const Nic *nic)
{
    const Nic *wire = wire_of(nic);
    FOR_INTENTS(of_wire, wire) {
        Held held = declared_state(wire, of_wire);
        bool declared = false;
        FOR_NICS(sharer) {
            if (!sharer->present || nic_rdma_owner(sharer) != nic_rdma_owner(nic))
                continue;
            FOR_INTENTS(intent, sharer) {
                declared |= intent->declared & TOS_KEYS && KNOWN(sharer)->intent_count == 1;
                if (intent->declared & TOS_KEYS && !protects(wire, &held, declared_tos(nic, intent)))
                    return true;
            }
        }
        if (!declared && !protects(wire, &held, declared_tos(nic, &(Intent){0})))
            return true;
    }
    return false;
}

static bool bond_waits(const Nic *nic)
{
    const Nic *legs[] = {wire_of(nic), nic_other_leg(wire_of(nic))};
    if (!legs[1])
        return false;
    for (size_t i = 0; i < LENGTH(legs); i++)
        if (sim_now < later(KNOWN(legs[i])->carrier_at + (legs[i]->link.carrier ? 0 : RETRAINING),
                            later(KNOWN(legs[i])->written_at, oracle_watch.attentive_at)) +
                          BOND_SETTLES)
            return true;
    return legs[0]->link.carrier != legs[1]->link.carrier;
}

bool protection_is_harmed(const Nic *nic)
{
    return flows[nic->index].judged_at > 0;
}

/* Then neither is asked for, and a put-back goes by the ToS in force. */
static bool legs_dispute_tos(const Nic *nic)
{
    const Nic *other = nic_other_leg(nic);
    return other && nic_rdma_owner(other) == nic_rdma_owner(nic) &&
           declared_tos(nic, KNOWN(nic)->intents) != declared_tos(other, KNOWN(other)->intents);
}

bool protection_change_is_open(const Nic *nic)
{
    /* What only an env file protected is not owed, and yet a put-back may serve it. */
    bool has_traffic = !nic->pf || (protection_tos(nic) < 0 && publication_tos(nic) >= 0);
    return bond_waits(nic) || flows[nic->index].judged_at > 0 ||
           (has_traffic && !protection_holds(nic) &&
            (!configuration_asks_otherwise(nic) || legs_dispute_tos(nic) ||
             !protection_buffers_fit(nic, KNOWN(nic)->intents)));
}

/* A PF does not wait for its VF's rules. RDMA names that a daemon finds while udev is busy count from its
 * next poll. */
static bool rules_may_be_unknown(const Nic *nic)
{
    return nic->with_udev || (nic->pf && udev_was_busy_at_start &&
                              sim_now < oracle_watch.started_at + model_loaded.poll + SLACK);
}

/* A change ends with the management of its port: whoever has it now may build on what it holds. */
static bool change_was_abandoned(const Nic *wire)
{
    return undo_keys(wire) && oracle_intent(wire) && !oracle_intent(wire)->managed;
}

/* Neither apply --safe nor repair-safe allows the interruption of a port that has come up since the change
 * began. */
static bool put_back_may_be_unsafe(const Nic *nic)
{
    return undo_began_idle(nic) && nic->link.carrier &&
           (interruption_maybe_withheld(nic) ||
            (KNOWN(nic)->intents->policy == POLICY_SAFE && !licence_is_surely_requested(nic)));
}

/* dcbnl does not show that a failed write has dropped trust, so only the saved state can tell. */
static bool lost_trust_is_forgotten(const Nic *wire)
{
    return oracle_watch.amnesia && val_trust_is_hollow(&wire->held);
}

/* With no ToS in force, an env file that is about to be replaced, or could not be, may protect by chance. */
static bool rests_on_old_file(const Nic *nic)
{
    return protection_tos(nic) < 0 && publication_tos(nic) >= 0 &&
           (publication_is_stale() || sim_now < KNOWN(nic)->replaced_at + SLACK);
}

static void judge(const Nic *nic)
{
    Flow *flow = &flows[nic->index];
    if (protection_holds(nic)) {
        /* What it owes to half a change goes when that is put back. */
        bool half_way =
            undo_keys(wire_of(nic)) && (bond_waits(nic) || (nic->pf && flows[nic->pf->index].judged_at > 0));
        *flow = (Flow){.owed = flow->owed || (!half_way && !rests_on_old_file(nic))};
        return;
    }
    bool may_lack_one = nic->pf || publication_may_be_forgotten(nic);
    bool tos_is_given_up = protection_tos(nic) < 0 && (!(KNOWN(nic)->intents->declared & TOS_KEYS) ||
                                                       (may_lack_one && publication_tos(nic) < 0));
    if (!flow->owed || rules_may_be_unknown(nic) || tos_is_given_up || change_was_abandoned(wire_of(nic)) ||
        lost_trust_is_forgotten(wire_of(nic)) || configuration_asks_otherwise(nic)) {
        *flow = (Flow){0};
        return;
    }

    Time grace =
        flow->judged_at == 0 || bond_waits(nic) || sim_now < oracle_watch.attentive_at + SLACK ? SLACK : 0;
    FOR_FAMILY(member, nic) {
        if (flow->put_back_failed && nic_has_faults(member))
            grace = later(grace, LONGEST_BACK_OFF);
        if (undo_keys(member) && (put_back_may_be_unsafe(member) || !licence_surely_allows_put_back(member)))
            grace = later(grace, model_loaded.poll + SLACK);
    }
    if (grace > 0)
        flow->judged_at = later(flow->judged_at, sim_now + grace);
    else if (sim_now >= flow->judged_at)
        sim_fail("never worse", "the traffic of %s was protected, and at ToS %d it no longer is", nic->label,
                 protection_tos(nic));
}

static void follow_product(const Fact *fact)
{
    Keys touched = oracle_keys_touched(fact);
    bool put_back_failed = oracle_is_failure(fact) && undo_keys(fact->nic) & touched;
    /* After a kill, a ToS that cannot be read may have moved or not. */
    put_back_failed |= fact->type == FACT_READ_FAILED && touched & TOS_KEYS && oracle_watch.killed;
    /* Only a reading tells an ignored write from one that worked. */
    Keys *unmoved = &ignored[fact->nic->index];
    put_back_failed |= fact->type == FACT_READ_FAILED && touched & *unmoved;
    if (fact->type == FACT_WRITE)
        *unmoved = fact->error == IGNORE_WRITE ? *unmoved | touched : *unmoved & ~touched;
    /* Nobody can put back a pause that PFC displaced while it could not be read. */
    if (fact->type == FACT_READ_FAILED && fact->part == PART_PAUSE)
        pause_unread_in[fact->nic->index] = oracle_watch.dispatch;
    bool pause_is_lost = fact->type == FACT_WRITE && fact->part == PART_PFC && fact->keys & BIT(KEY_PAUSE) &&
                         pause_unread_in[fact->nic->index] == oracle_watch.dispatch;

    FOR_FAMILY(member, fact->nic) {
        Flow *flow = &flows[member->index];
        if (!flow->owed)
            continue;
        if (put_back_failed || pause_is_lost) {
            flow->put_back_failed = true;
            flow->judged_at = sim_now + LONGEST_BACK_OFF;
        }
        if (fact->type == FACT_WRITE && !protection_holds(member) && configuration_asks_otherwise(member))
            *flow = (Flow){0};
    }
}

/* What someone else does between two changes is what the next one starts from. */
static void start_over(const Nic *nic)
{
    bool between_changes = !oracle_watch.busy && !oracle_watch.killed;
    FOR_FAMILY(member, nic)
        between_changes &= !undo_keys(member);
    flows[nic->index] = (Flow){.owed = between_changes && protection_holds(nic) && !rests_on_old_file(nic)};
}

void check_protection(const Fact *fact)
{
    if (fact->type == FACT_START || fact->type == FACT_RESET)
        udev_was_busy_at_start = fact->type == FACT_START && oracle_udev_is_busy();

    if (fact->type == FACT_RESET || (fact->type == FACT_START && oracle_watch.amnesia)) {
        memset(flows, 0, sizeof(flows));
        memset(ignored, 0, sizeof(ignored));
        memset(pause_unread_in, 0, sizeof(pause_unread_in));
    } else if (fact->type == FACT_WRITE || fact->type == FACT_READ_FAILED) {
        follow_product(fact);
    } else if (fact->type == FACT_FILE_REFUSED) {
        /* A ToS that is only published cannot move while its file cannot be written. */
        FOR_NICS(nic)
            if (nic->present && protection_tos(nic) < 0 && flows[nic->index].owed)
                flows[nic->index].judged_at =
                    later(flows[nic->index].judged_at, sim_now + model_loaded.poll + 2 * SLACK);
    } else if (oracle_is_upset(fact) || fact->type == FACT_DECLARED ||
               (fact->type == FACT_NAMES && oracle_watch.busy)) {
        FOR_NICS(nic)
            if (fact->type == FACT_DECLARED ? nic == fact->nic && protection_tos(nic) < 0
                : fact->type == FACT_RIVAL  ? fact->keys & PATH_KEYS && oracle_are_family(nic, fact->nic)
                                            : nic->card == fact->nic->card)
                start_over(nic);
    } else if (oracle_is_rest(fact)) {
        FOR_NICS(nic)
            if (nic->present)
                judge(nic);
    }
}
