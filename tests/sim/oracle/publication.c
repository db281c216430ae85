/* The env file tells applications the ToS that is in force. */
#include "oracle/oracle.h"

#define ENV_FILE "/run/roced/env"

static int published[NICS], last_right[NICS];
static Time excused_until[NICS];

int publication_tos(const Nic *nic)
{
    const Nic *other = nic_other_leg(nic);
    /* A bond's RDMA device is listed once. */
    bool by_other = published[nic->index] < 0 && other && nic_rdma_owner(other) == nic_rdma_owner(nic);
    return published[by_other ? other->index : nic->index];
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

static bool is_right(const Nic *nic, const Intent *intent)
{
    int told = publication_tos(nic), in_force = protection_tos(nic);
    if (!intent->managed)
        return published[nic->index] < 0;
    if (in_force >= 0)
        return told == in_force ||
               (told < 0 && (in_force == 0 || !(intent->declared & TOS_KEYS) || intent->contradictory));
    
    bool is_as_declared = intent->declared & BIT(KEY_TOS) && !(KNOWN(nic)->differing & PATH_KEYS);
    /* With none in force, the last one may stay. protection.c sees to it that it does no harm. */
    return told < 0 || (is_as_declared ? told == (int)intent->want[KEY_TOS].n[0] : told == last_right[nic->index]);
}

static void judge(const Nic *nic)
{
    const Intent *intent = oracle_intent(nic);
    if (!intent || is_right(nic, intent)) {
        last_right[nic->index] = publication_tos(nic);
        return;
    }
    if ( nic->with_udev || nic_rdma_owner(nic)->rdma.with_udev ||
        !oracle_has_seen(nic, SLACK) || sim_now < excused_until[nic->index] ||
        val_supported_keys(nic) & ~val_reachable_keys(nic) & BIT(KEY_FORCE_TOS))
        return;
    sim_fail("never worse", "applications are told ToS %d for %s, and %d is in force", publication_tos(nic),
             nic->label, protection_tos(nic));
}

static void excuse(const Card *card, Time duration)
{
    FOR_NICS(nic)
        if (!card || nic->card == card)
            excused_until[nic->index] = later(excused_until[nic->index], sim_now + duration + SLACK);
}

void check_publication(const Fact *fact)
{
    if (fact->type == FACT_RESET || fact->type == FACT_BOOT) {
        parse("");
        memset(excused_until, 0, sizeof(excused_until));
    } else if (fact->type == FACT_FILE && same(fact->text, ENV_FILE)) {
        parse(fact->content);
    } else if (fact->type == FACT_FILE_REFUSED && after(fact->text, ENV_FILE)) {
        excuse(NULL, model_loaded.poll + SLACK);
    } else if (fact->type == FACT_READ_FAILED || fact->type == FACT_NAMES) {
        /* A file that is late sends no event either. */
        excuse(fact->nic->card, model_loaded.poll);
    } else if (fact->type == FACT_WRITE || fact->type == FACT_DECLARED) {
        excuse(fact->nic->card, 0);
    } else if (oracle_is_rest(fact)) {
        FOR_NICS(nic)
            judge(nic);
    }
}
