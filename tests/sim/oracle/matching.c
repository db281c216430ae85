/* Which rules apply to a port. Where the daemon may go by a name that it remembers, or cannot have heard
 * of a change yet, more than one answer is right. */
#include <fnmatch.h>

#include "oracle/oracle.h"

/* A port that outlasts this outside its bond was taken out on purpose. */
#define RELEASE_GRACE (5 * SECOND)

typedef enum Truth {
    NO,
    MAYBE,
    YES,
} Truth;

typedef struct Upper {
    Truth truth;
    bool present, remembered;
    int ifindex;      /* the port's, when it was last under this one */
    Time released_at; /* 0 unless it left on the same interface */
} Upper;

typedef struct Names {
    Upper uppers[2]; /* the bond and the VLAN */
    bool had_rdma;
    char rdma[24]; /* surely remembered, or empty */
    bool unheard;  /* the daemon has yet to read the events of a change */
} Names;

static Names names[NICS];
static char old_hostname[64];
static Time old_hostname_until;
static bool cannot_remember;

static Truth least(Truth a, Truth b)
{
    return a < b ? a : b;
}

static Truth fits(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0 ? YES : NO;
}

static Truth name_holds(const Nic *nic, const char *pattern)
{
    if (fits(pattern, nic->link.name))
        return YES;
    bool is_upper =
        (after(pattern, "bond") || after(pattern, "vlan")) && pattern[4] == (char)('0' + nic->card->index);
    return is_upper ? names[nic->index].uppers[pattern[0] == 'v'].truth : NO;
}

static Truth rdma_holds(const Nic *nic, const char *pattern, bool excludes, bool *unknown)
{
    const RdmaDevice *device = &nic_rdma_owner(nic)->rdma;
    const Names *ours = &names[nic->index];
    /* While an interface on top of it may be still to come, the daemon forgets no name of its device. */
    bool keeps_names = false;
    for (const Upper *upper = ours->uppers; upper < ours->uppers + 2; upper++)
        keeps_names |= !upper->present && upper->truth != NO;
    if (device->present && !device->with_udev)
        return fits(pattern, device->name) ?: keeps_names ? MAYBE : NO;

    *unknown = true;
    if (excludes && ours->rdma[0] && fits(pattern, ours->rdma))
        return YES;
    if (excludes && !ours->had_rdma && nic->driver == DRIVER_MLX5)
        return YES;
    return MAYBE;
}

static Truth holds(const Nic *nic, const Criterion *criterion, bool excludes, bool *unknown)
{
    const char *pattern = criterion->pattern;
    if (same(criterion->what, "name"))
        return name_holds(nic, pattern);
    if (same(criterion->what, "rdma"))
        return rdma_holds(nic, pattern, excludes, unknown);
    if (same(criterion->what, "driver"))
        return fits(pattern, driver_names[nic->driver]);
    if (same(criterion->what, "function"))
        return fits(pattern, nic->pf ? "vf" : "pf");
    if (same(criterion->what, "pci"))
        return fits(pattern, nic->pci);

    Truth now = fits(pattern, fake_hostname);
    return old_hostname_until > 0 && (!old_hostname[0] || fits(pattern, old_hostname) != now) ? MAYBE : now;
}

static Truth all_hold(const Nic *nic, const Criterion criteria[CRITERIA], bool excludes, bool *unknown)
{
    Truth truth = criteria->what[0] ? YES : NO;
    for (size_t i = 0; i < CRITERIA && criteria[i].what[0] && truth != NO; i++)
        truth = least(truth, holds(nic, &criteria[i], excludes, unknown));
    return truth;
}

static void add_candidate(Known *known, const Intent *intent)
{
    for (unsigned i = 0; i < known->intent_count; i++)
        /* NOLINTNEXTLINE: model_resolve() clears the padding */
        if (memcmp(&known->intents[i], intent, sizeof(*intent)) == 0)
            return;
    if (known->intent_count < CANDIDATES)
        memcpy(&known->intents[known->intent_count++], intent, sizeof(*intent));
}

static void add_candidates(const Nic *nic, unsigned rules)
{
    Intent intent;
    /* Of a PF that udev holds, the daemon knows nothing, or what it knew before. */
    if (!nic->pf || nic->pf->with_udev) {
        model_resolve(nic, rules, NULL, &intent);
        add_candidate(KNOWN(nic), &intent);
    }
    for (unsigned old_rules = 0; nic->pf && nic->pf->with_udev && old_rules < BIT(RULES); old_rules++) {
        Intent pf;
        model_resolve(nic->pf, old_rules, NULL, &pf);
        model_resolve(nic, rules, &pf, &intent);
        add_candidate(KNOWN(nic), &intent);
    }
    if (nic->pf)
        FOR_INTENTS(pf, nic->pf) {
            model_resolve(nic, rules, pf, &intent);
            add_candidate(KNOWN(nic), &intent);
        }
}

void matching_resolve(const Nic *nic, bool reloaded)
{
    Known *known = KNOWN(nic);
    Intent old[CANDIDATES];
    unsigned old_count = reloaded || !nic->present || !names[nic->index].unheard ? 0 : known->intent_count;
    memcpy(old, known->intents, old_count * sizeof(*old));

    unsigned sure = 0, possible = 0;
    known->in_doubt = nic->pf && KNOWN(nic->pf)->in_doubt;
    for (unsigned i = 0; i < RULES && nic->present; i++) {
        const ModelRule *rule = &model_loaded.rules[i];
        Truth truth = all_hold(nic, rule->match, false, &known->in_doubt);
        if (truth != NO)
            truth = least(truth, YES - all_hold(nic, rule->exclude, true, &known->in_doubt));
        sure |= truth == YES ? BIT(i) : 0;
        possible |= truth != NO ? BIT(i) : 0;
    }

    known->intent_count = 0;
    for (unsigned rules = sure; rules <= possible; rules++)
        if ((rules & sure) == sure && (rules | possible) == possible)
            add_candidates(nic, rules);
    for (unsigned i = 0; i < old_count; i++)
        add_candidate(known, &old[i]);
}

static void follow_upper(const Nic *nic, Upper *upper, bool present)
{
    if (present) {
        *upper = (Upper){YES, true, upper->present && upper->remembered, nic->link.ifindex};
        return;
    }
    if (upper->ifindex != nic->link.ifindex)
        upper->released_at = 0;
    if (upper->present && upper->ifindex == nic->link.ifindex) {
        upper->released_at = sim_now;
        upper->remembered = false;
    }
    if (!upper->remembered)
        upper->truth = least(upper->truth, MAYBE);
    upper->present = false;
}

static void follow_names(const Nic *nic)
{
    Names *ours = &names[nic->index];
    const Netdev *lower = nic->card->vlan.lower;
    const RdmaDevice *device = &nic_rdma_owner(nic)->rdma;
    follow_upper(nic, &ours->uppers[0], nic->link.master);
    follow_upper(nic, &ours->uppers[1], lower && (lower == &nic->link || lower == nic->link.master));

    /* An upper interface that is back shows that the other is not coming. */
    for (size_t i = 0; i < 2; i++)
        if (!ours->uppers[i].present && ours->uppers[!i].present) {
            ours->uppers[i].remembered = false;
            ours->uppers[i].truth = least(ours->uppers[i].truth, MAYBE);
        }
    ours->had_rdma |= device->present && !device->with_udev;
    if (device->present && !device->with_udev && !same(ours->rdma, device->name))
        ours->rdma[0] = 0;
    ours->unheard = oracle_watch.running;
}

static void doubt_memory(Names *ours)
{
    for (Upper *upper = ours->uppers; upper < ours->uppers + 2; upper++) {
        upper->remembered = false;
        upper->truth = upper->present ? YES : least(upper->truth, MAYBE);
    }
    ours->rdma[0] = 0;
}

static bool awaits_upper(const Names *ours)
{
    for (const Upper *upper = ours->uppers; upper < ours->uppers + 2; upper++)
        if (!upper->present && upper->truth == YES)
            return true;
    return false;
}

/* Returns whether a doubt has ended. */
static bool remember(const Nic *nic)
{
    Names *ours = &names[nic->index];
    const RdmaDevice *device = &nic_rdma_owner(nic)->rdma;
    bool ended = ours->unheard && KNOWN(nic)->intent_count > 1;
    ours->unheard = false;
    if (!nic->present || nic->with_udev || cannot_remember || !oracle_has_seen(nic, SLACK))
        return ended;

    for (Upper *upper = ours->uppers; upper < ours->uppers + 2; upper++) {
        upper->remembered |= upper->present;
        /* One that has not come back to a running port is given up. */
        if (!upper->present && upper->truth == YES && nic->link.up) {
            *upper = (Upper){MAYBE, .ifindex = upper->ifindex};
            ended = true;
        }
        if (upper->released_at > 0 && sim_now > later(upper->released_at, oracle_watch.attentive_at) +
                                                    RELEASE_GRACE + 2 * model_loaded.poll) {
            *upper = (Upper){NO};
            ended = true;
        }
    }
    if (device->present && !device->with_udev)
        memcpy(ours->rdma, device->name, sizeof(ours->rdma));
    return ended;
}

static bool follow_rest(void)
{
    bool ended =
        old_hostname_until > 0 && sim_now > later(old_hostname_until, oracle_watch.attentive_at) + SLACK;
    if (ended)
        old_hostname_until = 0;
    FOR_NICS(nic)
        ended |= remember(nic);
    return ended;
}

bool matching_follow(const Fact *fact)
{
    switch (fact->type) {
    case FACT_RESET:
        memset(names, 0, sizeof(names));
        old_hostname_until = 0;
        cannot_remember = false;
        return true;
    case FACT_ARRIVAL:
    case FACT_DEVICE:
    case FACT_NAMES:
        FOR_NICS(nic)
            if (nic->card == fact->nic->card)
                follow_names(nic);
        return true;
    case FACT_HOST_NAME:
        /* After several changes within a poll, the daemon may go by any name. */
        SET_TEXT(old_hostname, "%s", old_hostname_until > 0 ? "" : fact->text);
        old_hostname_until = sim_now + model_loaded.poll + 1;
        return true;
    case FACT_FILE_REFUSED:
        cannot_remember = true;
        __attribute__((fallthrough));
    case FACT_FILES_READ: /* a reload drops hidden names, and may change which ones matter */
        FOR_NICS(nic)
            doubt_memory(&names[nic->index]);
        if (fact->type == FACT_FILES_READ)
            old_hostname_until = 0;
        return true;
    case FACT_START:
        old_hostname_until = 0;
        /* A port that is found up shows all that it is going to have. */
        FOR_NICS(nic)
            if (nic->present && nic->link.up && awaits_upper(&names[nic->index]))
                doubt_memory(&names[nic->index]);
        return true;
    default:
        return oracle_is_rest(fact) && follow_rest();
    }
}
