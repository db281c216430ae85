/* The env file tells applications the ToS that is in force. */
#include "oracle/oracle.h"

#define ENV_FILE "/run/roced/env"
/* Neither who runs DCBX nor the shares of bandwidth change where a ToS leads. */
#define FLOW_CONTROL_KEYS (PATH_KEYS & ~TOS_KEYS & ~ETS_KEYS & ~BIT(KEY_DCBX))

static int published[NICS];
static bool was_right[CARDS][UINT8_MAX + 1];
static bool forgotten[NICS];
static Time excused_until[NICS];
static bool refused; /* the last try to replace the file */

int publication_tos(const Nic *nic)
{
    const Nic *other = nic_other_leg(nic);
    /* A bond's RDMA device is listed once. */
    bool by_other = published[nic->index] < 0 && other && nic_rdma_owner(other) == nic_rdma_owner(nic);
    return published[by_other ? other->index : nic->index];
}

bool publication_may_be_forgotten(const Nic *nic)
{
    return forgotten[nic->index];
}

bool publication_is_stale(void)
{
    return refused;
}

static void parse(const char *content)
{
    memset(published, -1, sizeof(published));
    for (const char *at = content; (at = strstr(at, "\nROCE_")); at++) {
        const char *name = after(at, "\nROCE_"), *end = strchr(name, '_');
        if (!end || !after(end, "_TOS=") || memchr(name, '=', end - name))
            continue;
        char interface[32];
        SET_TEXT(interface, "%.*s", (int)(end - name), name);
        const Nic *nic = nic_ever_called(interface);
        if (nic)
            published[nic->index] = (int)strtol(after(end, "_TOS="), NULL, 10);
    }
}

static bool declares(const Nic *nic, int tos)
{
    FOR_FAMILY(member, nic)
        if (nic_rdma_owner(member) == nic_rdma_owner(nic) &&
            KNOWN(member)->intents->declared & BIT(KEY_TOS) &&
            (int)KNOWN(member)->intents->want[KEY_TOS].n[0] == tos)
            return true;
    return false;
}

static bool is_right(const Nic *nic, const Intent *intent)
{
    int told = publication_tos(nic), in_force = protection_tos(nic);
    if (!intent->managed)
        return published[nic->index] < 0;
    if (in_force >= 0)
        return told == in_force ||
               (told < 0 && (in_force == 0 || !(intent->declared & TOS_KEYS) || intent->contradictory));

    /* With none in force, an earlier one may stay while flow control is behind. protection.c sees to it that
     * this does no harm. */
    bool behind = false;
    FOR_FAMILY(member, nic)
        behind |= !oracle_intent(member) || oracle_may_owe_headroom(member) ||
                  (KNOWN(member)->differing | KNOWN(member)->unreachable) & PATH_KEYS & ~TOS_KEYS ||
                  nic_has_faults(member) || !protection_buffers_fit(member, KNOWN(member)->intents);
    bool as_declared = !(KNOWN(nic->pf ? nic->pf : nic)->differing & FLOW_CONTROL_KEYS);
    return told < 0 || (behind && was_right[nic->card->index][told]) || (as_declared && declares(nic, told));
}

static void judge(const Nic *nic)
{
    const Intent *intent = oracle_intent(nic);
    if (!intent || is_right(nic, intent) || nic->with_udev || nic_rdma_owner(nic)->rdma.with_udev ||
        !oracle_has_seen(nic, SLACK) || sim_now < excused_until[nic->index] ||
        val_supported_keys(nic) & ~val_reachable_keys(nic) & BIT(KEY_FORCE_TOS))
        return;
    sim_fail("never worse", "applications are told ToS %d for %s, and %d is in force", publication_tos(nic),
             nic->label, protection_tos(nic));
}

static void note_right_ones(const Card *card)
{
    FOR_NICS(nic) {
        if (nic->card != card || !nic->present)
            continue;
        if (protection_tos(nic) >= 0)
            was_right[nic->card->index][protection_tos(nic)] = true;
        FOR_INTENTS(intent, nic)
            if (!(KNOWN(nic->pf ? nic->pf : nic)->differing & FLOW_CONTROL_KEYS) || !oracle_intent(nic))
                was_right[nic->card->index][intent->want[KEY_TOS].n[0]] = true;
    }
}

static void excuse(const Card *card, Time duration)
{
    FOR_NICS(nic)
        if (!card || nic->card == card)
            excused_until[nic->index] = later(excused_until[nic->index], sim_now + duration + SLACK);
}

void check_publication(const Fact *fact)
{
    const Card *card = fact->nic ? fact->nic->card : NULL;
    if (card)
        note_right_ones(card);

    if (fact->type == FACT_RESET || fact->type == FACT_BOOT) {
        parse("");
        refused = false;
        memset(was_right, 0, sizeof(was_right));
        memset(excused_until, 0, sizeof(excused_until));
    } else if (fact->type == FACT_FILE && same(fact->text, ENV_FILE)) {
        parse(fact->content);
        refused = false;
        FOR_NICS(nic)
            forgotten[nic->index] &= published[nic->index] < 0;
    } else if (fact->type == FACT_START) {
        memset(forgotten, oracle_watch.amnesia, sizeof(forgotten));
    } else if (fact->type == FACT_FILE_REFUSED && after(fact->text, ENV_FILE)) {
        refused = true;
        excuse(NULL, model_loaded.poll + SLACK);
    } else if (fact->type == FACT_READ_FAILED || fact->type == FACT_NAMES) {
        /* A file that is late sends no event either. */
        excuse(card, model_loaded.poll);
    } else if (fact->type == FACT_WRITE || fact->type == FACT_DECLARED) {
        excuse(card, 0);
    } else if (oracle_is_rest(fact)) {
        FOR_NICS(nic)
            judge(nic);
    }
}
