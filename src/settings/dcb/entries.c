#include "roced/settings/dcb/entries.h"

/* These are stored. */
#define MEMO_VOID 1

enum {
    WORD_RDMA_GENERATION, /* under which the entries were last believed; 0 if there was none yet */
    WORD_HAD_ETS,
};

bool entries_are_void(const Memo *memo)
{
    return memo->state == MEMO_VOID;
}

void entries_set_void(Memo *memo, bool is_void)
{
    if (memo)
        *memo = (Memo){.state = is_void ? MEMO_VOID : 0};
}

/* A reset leaves two traces: the driver drops its copy of ETS, and its RDMA device registers again. Either
 * may be missing, and the second comes later. */
void entries_follow(const Target *target, bool listed, Memo *memo)
{
    static const uint8_t zeroes[IEEE_8021QAZ_MAX_TCS];
    const struct ieee_ets *ets = &target->dcb.ets;
    const RdmaPorts *rdma = &target->port->rdma;
    uint32_t *words = memo->words;

    memo->outcome_lost = false;
    if (!listed)
        *memo = (Memo){0};
    if (!listed || !target->quirks->app_outlasts_reset || entries_are_void(memo))
        return;

    uint32_t generation = rdma->count > 0 && rdma->items[0].pci[0] ? (uint32_t)rdma->items[0].generation
                                                                   : words[WORD_RDMA_GENERATION];
    bool has_ets = !target->dcb.has_ets ? words[WORD_HAD_ETS]
                                        : memcmp(ets->prio_tc, zeroes, sizeof(zeroes)) != 0 ||
                                              memcmp(ets->tc_tsa, zeroes, sizeof(zeroes)) != 0;
    bool renewed = words[WORD_RDMA_GENERATION] != 0 && generation != words[WORD_RDMA_GENERATION];
    if (renewed || (words[WORD_HAD_ETS] && !has_ets))
        entries_set_void(memo, true);
    else
        *memo = (Memo){.words = {[WORD_RDMA_GENERATION] = generation, [WORD_HAD_ETS] = has_ets}};
}

/* Whether it is surely not in the list. */
static bool is_unlisted(Target *target, const struct dcb_app *app)
{
    const DcbState *dcb = NULL;
    target_forget(target);
    if (target_dcb(target, &dcb) < 0)
        return false;
    for (size_t i = 0; i < dcb->n_apps; i++)
        if (memcmp(&dcb->apps[i], app, sizeof(*app)) == 0)
            return false;
    return true;
}

static void withdraw(Target *target, const struct dcb_app *app, Memo *memo)
{
    if (is_unlisted(target, app))
        return;
    int r = target_send_apps(target, dcb_delete_apps, app, 1);
    if (r < 0 && r != -ENOENT && !is_unlisted(target, app))
        entries_set_void(memo, true);
}

static int send_entries(Target *target, const Entries *entries, DcbAppSender send, size_t *ret_sent)
{
    size_t step = target->quirks->app_singly ? 1 : entries->count;
    for (*ret_sent = 0; *ret_sent < entries->count; *ret_sent += step) {
        int r = target_send_apps(target, send, entries->items + *ret_sent, step);
        if (r < 0)
            return r;
    }
    return 0;
}

int entries_add(Target *target, const Entries *entries, Memo *memo)
{
    size_t sent = 0;
    int r = send_entries(target, entries, dcb_add_apps, &sent);
    if (r < 0 && r != -EEXIST && !target->stale && target->quirks->app_lists_refused)
        withdraw(target, &entries->items[sent], memo);
    return r;
}

int entries_delete(Target *target, const Entries *entries)
{
    size_t sent = 0;
    return send_entries(target, entries, dcb_delete_apps, &sent);
}
