/* Audit, for the other entries: a failure is logged, but once, and no ordinary user can crowd one out. */
#include "oracle/oracle.h"

/* Far below journald's limit for a unit, which is counted over the same time. */
#define STRANGERS_WINDOW (30 * SECOND)
#define STRANGERS_ENTRIES 50

typedef struct Complaints {
    uint64_t last[KEY_COUNT]; /* a digest of each key's latest failure */
    bool any;
    Time refused_at; /* a write was refused, and nothing has been said since */
    Keys refused;
} Complaints;

static Complaints complaints[NICS];
static Time window_start;
static unsigned strangers_entries;
static bool serving_stranger;

static uint64_t digest(const char *text)
{
    uint64_t sum = 1;
    while (*text)
        sum = sum * 1000003 + (uint8_t)*text++;
    return sum;
}

static void judge_verdict(const char *entry)
{
    const char *cause = fake_entry_field(entry, "ROCE_CAUSE");
    bool accepted = *fake_entry_field(entry, "ROCE_NEW"),
         refused = same(fake_entry_field(entry, "PRIORITY"), "3");
    if ((same(cause, "start") || same(cause, "reload")) && (model_on_disk.unacceptable ? accepted : refused))
        sim_fail(accepted ? "licence" : "configuration", "the files should be %s: %s",
                 accepted ? "refused" : "accepted", fake_entry_field(entry, "MESSAGE"));
}

static void judge_entry(const char *entry)
{
    if (serving_stranger) {
        if (sim_now > window_start + STRANGERS_WINDOW) {
            window_start = sim_now;
            strangers_entries = 0;
        }
        if (++strangers_entries > STRANGERS_ENTRIES)
            sim_fail("audit", "an ordinary user's calls made %u entries", strangers_entries);
        return;
    }

    const char *event = fake_entry_field(entry, "ROCE_EVENT"), *message = fake_entry_field(entry, "MESSAGE");
    if (same(event, "config"))
        judge_verdict(entry);
    const Nic *nic = nic_ever_called(fake_entry_field(entry, "INTERFACE"));
    Key key = val_key_called(fake_entry_field(entry, "ROCE_KEY"));
    if (!nic || key == KEY_COUNT || !same(event, "failed"))
        return;

    Complaints *ours = &complaints[nic->index];
    if (ours->last[key] == digest(message) && sim_now > KNOWN(nic)->changed_at + SLACK)
        sim_fail("audit", "a lasting failure is logged again: %s", message);
    ours->last[key] = digest(message);
    FOR_FAMILY(member, nic)
        complaints[member->index].any = true;
}

static void judge_rest(const Nic *nic)
{
    Complaints *ours = &complaints[nic->index];
    if (ours->refused == 0 || sim_now < ours->refused_at + SLACK || machine.workers > 0)
        return;
    if (!ours->any && ours->refused & KNOWN(nic)->differing && oracle_intent(nic))
        sim_fail("audit", "a write of %s to %s was refused, and no failure is logged",
                 val_key_names[__builtin_ctz(ours->refused)], nic->label);
    ours->refused = 0;
}

static void start_over(const Card *card)
{
    FOR_NICS(nic)
        if (!card || nic->card == card) {
            memset(complaints[nic->index].last, 0, sizeof(complaints->last));
            complaints[nic->index].refused = 0;
        }
}

static bool may_end(const Fact *fact)
{
    const Fault *fault = &fact->nic->faults[fact->part][fact->type == FACT_WRITE];
    return fact->type == FACT_WRITE && !fact->injected ? fact->keys != 0 : fault->times != FOR_EVER;
}

void check_noise(const Fact *fact)
{
    switch (fact->type) {
    case FACT_RESET:
        memset(complaints, 0, sizeof(complaints));
        window_start = 0;
        __attribute__((fallthrough));
    case FACT_START:
        strangers_entries = 0;
        start_over(NULL);
        break;
    case FACT_WORKER_END:
        if (fact->error < 0)
            start_over(NULL);
        break;
    case FACT_DISPATCH:
    case FACT_CALL:
        serving_stranger = fact->call && fact->call->uid != 0;
        if (fact->call && same(fact->call->method, "Apply"))
            start_over(NULL);
        break;
    case FACT_ENTRY:
        judge_entry(fact->text);
        break;
    case FACT_WRITE:
    case FACT_READ_FAILED:
        /* A fault that comes and goes, or a value that moves, is a new failure each time. */
        if (may_end(fact))
            start_over(fact->nic->card);
        if (fact->type == FACT_WRITE && fact->error < 0 && fact->injected && !may_end(fact) &&
            KNOWN(fact->nic)->changed_at < oracle_watch.idle_at) {
            complaints[fact->nic->index].refused |= val_keys_of_part(fact->part);
            complaints[fact->nic->index].refused_at = sim_now;
        }
        break;
    default:
        if (fact->nic || fact->type == FACT_FAULTS)
            start_over(fact->nic ? fact->nic->card : NULL);
        else if (oracle_is_rest(fact))
            FOR_NICS(nic)
                judge_rest(nic);
    }
}
