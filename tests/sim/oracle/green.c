/* No false green: while the daemon says in-sync, the devices are as declared, and a diff finds nothing. */
#include <json-c/json.h>

#include "oracle/oracle.h"

#define EVENT_DELAY (50 * MILLISECOND)

static const char *state_of(json_object *description)
{
    return json_object_get_string(json_object_object_get(description, "state"));
}

static bool is_green(json_object *description)
{
    return same(state_of(description), "in-sync") || same(state_of(description), "unmanaged");
}

/* dcbnl does not show that trust has fallen back on pcp, that a listed DSCP is unmapped, or that a buffer has
 * stayed lossy. */
static Keys hollow_keys(const Nic *nic, const Held *held)
{
    Keys keys = val_trust_is_hollow(held) ? BIT(KEY_TRUST) : 0;
    const Val *declared = &KNOWN(nic)->intents->want[KEY_DSCP_MAP];
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (held->listed[dscp] == BIT(val_priority(declared, dscp)) &&
            held->listed[dscp] != BIT(held->priority[dscp]))
            keys |= BIT(KEY_DSCP_MAP);
    for (unsigned priority = 0; priority < 8 && nic->driver == DRIVER_MLX5; priority++)
        if (held->pfc & BIT(priority) && !(held->lossless_buffers & BIT(held->buffers.prio2buffer[priority])))
            keys |= BIT(KEY_PFC);
    return keys;
}

/* Those that the product's own write left hollow, so that it had the error or the list to go by. */
static Keys hollow[NICS];

static Keys keys_at_stake(const Fact *write)
{
    Keys keys = val_keys_of_part(write->part);
    return write->error < 0 ? keys : keys & BIT(KEY_DSCP_MAP) & ~hollow_keys(write->nic, write->before);
}

/* The product made the last write that worked out the headroom, and has managed the buffers since. */
static bool answers_for_headroom[NICS];

static bool lacks_headroom(const Nic *nic)
{
    const Held *held = &nic->held;
    return answers_for_headroom[nic->index] && held->host_owns_buffers && held->pfc && nic->link.carrier &&
           held->fitted_minimum < nic_buffer_minimum(held->mtu, true);
}

static void follow_headroom(const Fact *fact)
{
    bool works_it_out = fact->part == PART_PFC || fact->part == PART_BUFFER;
    if (fact->type == FACT_RESET || (fact->type == FACT_START && oracle_watch.amnesia))
        memset(answers_for_headroom, 0, sizeof(answers_for_headroom));
    else if (fact->type == FACT_WRITE && works_it_out)
        answers_for_headroom[fact->nic->index] =
            !fact->injected && oracle_intent(fact->nic) && oracle_intent(fact->nic)->declared & BUFFER_KEYS;
    else if (fact->type == FACT_ARRIVAL || (fact->type == FACT_RIVAL && works_it_out) ||
             (fact->type == FACT_DECLARED && fact->keys & (BUFFER_KEYS | BIT(KEY_PFC))))
        answers_for_headroom[fact->nic->index] = false;
}

/* Returns whether a diff must agree on this port. */
static bool judge_port(const Nic *nic, bool settling)
{
    const Intent *intent = oracle_intent(nic);
    const Known *known = KNOWN(nic);
    if (!intent || !oracle_has_seen(nic, EVENT_DELAY) || (nic->with_udev && settling))
        return false;

    Keys wrong = (known->differing | known->unreachable | hollow[nic->index]) & intent->declared;
    if (known->slow_unseen || machine.workers > 0)
        wrong &= ~SLOW_KEYS;
    if (!wrong && !settling && !nic_has_faults(nic) && lacks_headroom(nic))
        sim_fail("no false green", "all is said to be in sync, and the headroom of %s is stale", nic->label);
    if (wrong)
        sim_fail("no false green", "all is said to be in sync, and %s of %s is not",
                 val_key_names[__builtin_ctz(wrong)], nic->label);
    return !known->slow_unseen && machine.workers == 0;
}

static void judge(json_object *description)
{
    bool settling = json_object_get_boolean(json_object_object_get(description, "settling"));
    bool comparable = !model_on_disk.unacceptable && model_on_disk.edition == model_loaded.edition;
    FOR_NICS(nic)
        if (nic->present)
            comparable &= judge_port(nic, settling);
    if (!comparable || sim_verdict.invariant)
        return;

    json_object *diff = product_diff();
    if (!diff || !is_green(diff))
        sim_fail("no false green", "all is said to be in sync, and a diff says %s",
                 diff ? state_of(diff) : "nothing");
    json_object_put(diff);
}

void check_green(const Fact *fact)
{
    follow_headroom(fact);
    if (fact->type == FACT_RESET || (fact->type == FACT_START && oracle_watch.amnesia))
        memset(hollow, 0, sizeof(hollow));
    else if (fact->type == FACT_WRITE)
        hollow[fact->nic->index] =
            hollow_keys(fact->nic, &fact->nic->held) & (hollow[fact->nic->index] | keys_at_stake(fact));
    else if (fact->type == FACT_RIVAL || fact->type == FACT_ARRIVAL)
        hollow[fact->nic->index] = 0;
    else if (fact->type == FACT_STATUS && is_green(fact->description))
        judge(fact->description);
}
