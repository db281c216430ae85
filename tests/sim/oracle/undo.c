/* The values that the product has replaced, so that a put-back can be told from any other write. */
#include "oracle/oracle.h"

#define DEPTH 4
/* A write of these can stop half way, so any write may be a step back. */
#define COMPOUND_KEYS (DCB_KEYS & ~(BIT(KEY_DCBX) | BIT(KEY_PFC)))

typedef struct Undo {
    Keys keys;
    bool began_idle;  /* the port had no carrier */
    Time retry_until; /* of a put-back that failed */
    unsigned counts[KEY_COUNT];
    Val values[KEY_COUNT][DEPTH];
} Undo;

static Undo undos[NICS];

Keys undo_keys(const Nic *nic)
{
    return undos[nic->index].keys;
}

bool undo_began_idle(const Nic *nic)
{
    return undos[nic->index].began_idle;
}

bool undo_is_put_back(const Fact *write)
{
    const Undo *undo = &undos[write->nic->index];
    Keys keys = val_keys_of_part(write->part) & undo->keys;
    if (keys & COMPOUND_KEYS || (keys && write->error != 0))
        return true;

    FOR_KEYS(key, keys) {
        Val now = val_in(&write->nic->held, key);
        for (unsigned i = 0; i < DEPTH && i < undo->counts[key]; i++)
            if (val_equal(&undo->values[key][i], &now))
                return true;
    }
    return false;
}

static void note_write(const Fact *write)
{
    Undo *undo = &undos[write->nic->index];
    if (!undo->keys)
        undo->began_idle = !write->nic->link.carrier;
    bool trust_changed = write->before->trusts_dscp != write->nic->held.trusts_dscp;
    FOR_KEYS(key, (write->keys | (trust_changed ? BIT(KEY_TRUST) : 0)) & (PATH_KEYS | BIT(KEY_MTU))) {
        if (!(undo->keys & BIT(key)))
            undo->counts[key] = 0;
        undo->keys |= BIT(key);
        /* The first value is the one that matters most. */
        unsigned slot = undo->counts[key] < DEPTH ? undo->counts[key]++ : DEPTH - 1;
        undo->values[key][slot] = val_in(write->before, key);
    }
}

static bool is_over(const Nic *nic)
{
    if (sim_now < undos[nic->index].retry_until)
        return false;
    FOR_FAMILY(member, nic)
        if (sim_now < later(KNOWN(member)->written_at, oracle_watch.attentive_at) + SLACK ||
            protection_change_is_open(member) || (!oracle_intent(member) && !protection_holds(member)))
            return false;
    return true;
}

void undo_follow(const Fact *fact)
{
    if (oracle_is_failure(fact) && undo_keys(fact->nic) & oracle_keys_touched(fact))
        undos[fact->nic->index].retry_until = sim_now + LONGEST_BACK_OFF;

    /* Within a pass or after a kill, the daemon cannot tell a rival's write from its own. */
    if (fact->type == FACT_WRITE || (fact->type == FACT_RIVAL && (oracle_watch.killed || oracle_watch.busy)))
        note_write(fact);
    else if (fact->type == FACT_ARRIVAL)
        undos[fact->nic->index].keys = 0;
    else if (fact->type == FACT_RESET)
        memset(undos, 0, sizeof(undos));
    else if (oracle_is_rest(fact))
        FOR_NICS(nic)
            if (undos[nic->index].keys && is_over(nic))
                undos[nic->index].keys = 0;
}
