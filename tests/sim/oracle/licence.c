/* Licence: each write is allowed, at the moment that it is made, by the policy or by a request. */
#include "oracle/oracle.h"

#define DEFAULT_HOLD (60 * MINUTE)
#define ALL NICS

/* After a kill in the middle of a call, or a file that could not be saved, a hold is in doubt. */
typedef struct HoldSpan {
    Time surely_until, maybe_until, longest;
} HoldSpan;

static HoldSpan holds[NICS + 1];
static Appeal requests[NICS], saved_requests[NICS];

const Appeal *licence_request(const Nic *nic)
{
    const Appeal *request = &requests[nic->index];
    return request->at > 0 && sim_now <= request->at + REQUEST_LIFE + SLACK ? request : NULL;
}

bool licence_is_surely_held(const Nic *nic)
{
    return sim_now < later(holds[nic->index].surely_until, holds[ALL].surely_until);
}

bool licence_may_be_held(const Nic *nic)
{
    return sim_now < later(holds[nic->index].maybe_until, holds[ALL].maybe_until);
}

bool licence_is_surely_requested(const Nic *nic)
{
    const Appeal *request = licence_request(nic);
    return request && !oracle_watch.amnesia && !request->in_doubt && !request->outdated &&
           sim_now + 2 * SLACK < request->at + REQUEST_LIFE;
}

bool licence_surely_allows_put_back(const Nic *nic)
{
    const Intent *intent = oracle_intent(nic);
    return intent && intent->managed && !nic->with_udev && !licence_may_be_held(nic) &&
           (intent->policy != POLICY_REPORT || licence_is_surely_requested(nic));
}

/* A write that leaves the value as it is, or that mends PFC by switching it off, says nothing of its aim. */
static bool aims_at(const Fact *write, const Intent *intent, Keys keys)
{
    if (write->part != PART_DCBX && write->part != PART_PFC && write->part < PART_PAUSE)
        return keys != 0;

    FOR_KEYS(key, keys) {
        Val old = val_in(write->before, key), new = val_in(&write->nic->held, key);
        uint32_t want = intent->want[key].n[0];
        if (!(write->keys & BIT(key)) || new.n[0] == want ||
            (key == KEY_PFC && old.n[0] == want && new.n[0] == 0) ||
            (key == KEY_ECN_RP && !((new.n[0] ^ old.n[0]) & (new.n[0] ^ want))))
            return true;
    }
    return false;
}

static bool allows(const Nic *nic, const Fact *write)
{
    const Appeal *request = licence_request(nic);
    FOR_INTENTS(intent, nic) {
        bool by_policy = intent->policy != POLICY_REPORT;
        /* Repeating PFC for its headroom finishes the write that was asked for. */
        bool is_repeat = request && write->part == PART_PFC && write->keys == 0 && write->error == 0;
        Keys licensed = by_policy || is_repeat ? ALL_KEYS : request ? request->keys : 0;
        if (intent->managed &&
            (aims_at(write, intent, licensed & intent->declared & oracle_keys_served(write)) ||
             ((by_policy || request) && undo_is_put_back(write))))
            return true;
    }
    return false;
}

static void judge(const Fact *write)
{
    const char *part = part_names[write->part];
    Key key = __builtin_ctz(val_keys_of_part(write->part));
    bool with_udev = false;
    /* A worker finishes its job without the daemon. One that died while it read new files, or that has ended
     * before the port changed, has not taken the licence away. */
    bool allowed = !oracle_watch.running &&
                   ((oracle_watch.killed && oracle_watch.loaded_at >= oracle_watch.dispatch_at) ||
                    KNOWN(write->nic)->changed_at >= oracle_watch.dispatch_at);

    FOR_NICS(nic) {
        if (!nic->present || val_holder(nic, key) != write->nic)
            continue;
        /* A file is named by its device, which may have been replaced since the pass began. */
        if (task_current == &fake_daemon && KNOWN(nic)->replaced_at >= oracle_watch.dispatch_at &&
            write->part >= PART_CNP_DSCP)
            return;
        if (licence_is_surely_held(nic))
            sim_fail("licence", "%s of %s was written while %s is held", part, write->nic->label, nic->label);
        with_udev |= nic->with_udev;
        allowed |= !nic->with_udev && allows(nic, write);
    }
    if (!allowed)
        sim_fail("licence", "%s of %s was written, and %s", part, write->nic->label,
                 with_udev                              ? "udev still holds the port"
                 : !KNOWN(write->nic)->intents->managed ? "the port is not managed"
                                                        : "neither the policy nor a request allows that");
}

static bool selects(const Call *call, const Nic *nic)
{
    return call->port == EVERY_PORT || call->port == (int)nic->index;
}

static void take_request(const Call *call, bool in_doubt)
{
    FOR_NICS(nic) {
        if (!selects(call, nic) || licence_is_surely_held(nic))
            continue;
        /* What an earlier request has yet to do is still licensed. */
        Appeal request = {sim_now + 1, call->safe,
                          .keys = licence_request(nic) ? requests[nic->index].keys : 0};
        FOR_INTENTS(intent, nic)
            request.keys |= intent->declared;
        request.unsafe_at = call->safe ? requests[nic->index].unsafe_at : request.at;
        request.in_doubt = in_doubt || !oracle_intent(nic) || !oracle_intent(nic)->managed ||
                           nic->with_udev || licence_may_be_held(nic);
        request.intact = !request.in_doubt;
        FOR_FAMILY(member, nic)
            request.intact &= !licence_may_be_held(member);
        saved_requests[nic->index] = requests[nic->index] = request;
        saved_requests[nic->index].in_doubt = true;
    }
}

static void take_hold(const Call *call, bool in_doubt)
{
    HoldSpan *hold = &holds[call->port == EVERY_PORT ? ALL : call->port];
    Time until = sim_now + (call->duration ? call->duration : DEFAULT_HOLD);
    hold->surely_until = in_doubt ? 0 : until;
    hold->maybe_until = later(in_doubt ? hold->maybe_until : 0, until);
    hold->longest = later(hold->longest, until);
    /* A change cannot be finished without the held port, so the others' requests may be spent on nothing. */
    FOR_NICS(nic)
        FOR_FAMILY(member, nic)
            requests[nic->index].intact &= !selects(call, member);
    FOR_NICS(nic)
        if (selects(call, nic) && !in_doubt)
            requests[nic->index] = (Appeal){0};
        else if (selects(call, nic))
            requests[nic->index].in_doubt = true;
}

static void take_release(const Call *call, bool in_doubt)
{
    for (int i = 0; i <= ALL; i++)
        if (call->port == EVERY_PORT || call->port == i) {
            holds[i].surely_until = 0;
            holds[i].maybe_until = in_doubt ? holds[i].maybe_until : 0;
        }
}

static void take_call(const Fact *fact)
{
    const Call *call = fact->call;
    bool in_doubt = task_is_dead();
    if (fact->error < 0 && !in_doubt)
        return;
    if (call->uid != 0 && !same(call->method, "Describe") && !in_doubt)
        sim_fail("licence", "%s was accepted from an ordinary user", call->method);
    else if (call->uid != 0)
        return;
    else if (same(call->method, "Apply"))
        take_request(call, in_doubt);
    else if (same(call->method, "Hold"))
        take_hold(call, in_doubt);
    else if (same(call->method, "Release"))
        take_release(call, in_doubt);
}

static void forget(void)
{
    for (HoldSpan *hold = holds; hold <= holds + ALL; hold++) {
        hold->surely_until = 0;
        hold->maybe_until = hold->longest;
    }
    memcpy(requests, saved_requests, sizeof(requests));
    FOR_NICS(nic)
        requests[nic->index].intact = false;
}

/* A request is good once. For a value that it has brought about, a later change finds it spent. */
static void follow_requests(const Fact *fact)
{
    FOR_NICS(nic) {
        Appeal *request = &requests[nic->index];
        if (request->at == 0)
            continue;
        if (fact->nic && fact->nic->card == nic->card &&
            (oracle_is_upset(fact) || oracle_is_failure(fact) || fact->type == FACT_DECLARED))
            request->intact = false;
        request->outdated |= fact->type == FACT_DECLARED && fact->nic == nic && !protection_is_harmed(nic);
        if (fact->type == FACT_WORKER_END && fact->error < 0)
            request->intact = false;

        if (fact->type == FACT_RIVAL || fact->type == FACT_DECLARED) {
            FOR_KEYS(key, fact->keys & request->served)
                if (fact->nic == (fact->type == FACT_RIVAL ? val_holder(nic, key) : nic))
                    request->keys &= ~BIT(key);
        } else if (oracle_is_rest(fact) && request->intact && machine.workers == 0 &&
                   oracle_has_seen(nic, SLACK) && sim_now > request->at + SLACK) {
            request->served |= request->keys & ~(KNOWN(nic)->differing | KNOWN(nic)->unreachable);
        }
    }
}

void check_licence(const Fact *fact)
{
    switch (fact->type) {
    case FACT_RESET:
    case FACT_BOOT:
        memset(holds, 0, sizeof(holds));
        memset(requests, 0, sizeof(requests));
        memset(saved_requests, 0, sizeof(saved_requests));
        break;
    case FACT_FOREIGN_STATE:
        holds[ALL].longest = NEVER;
        break;
    case FACT_START:
        if (oracle_watch.amnesia)
            forget();
        break;
    case FACT_CALL_TAKEN:
        take_call(fact);
        break;
    case FACT_DISPATCH:
    case FACT_ENTRY:
        break;
    case FACT_WRITE:
        judge(fact);
        __attribute__((fallthrough));
    default:
        follow_requests(fact);
    }
}
