/* The transmit scheduler: traffic classes, their algorithms and their shares. */
#include "roced/settings/agent.h"
#include "roced/settings/dcb/dcb.h"

#define WHOLE 100
/* In prio-tc's memo, and stored: a priority with PFC has changed its class, and PFC has yet to be written
 * again. */
#define MEMO_PFC_OWED 1

enum {
    KEY_PRIO_TC,
    KEY_TSA,
    KEY_SHARE
};

static const Word algorithms[] = {
    {"strict", IEEE_8021QAZ_TSA_STRICT},
    {"ets", IEEE_8021QAZ_TSA_ETS},
    {"vendor", IEEE_8021QAZ_TSA_VENDOR},
    {0},
};

static const Key keys[] = {
    [KEY_PRIO_TC] = {.name = "ets.prio-tc",
                     .type = TYPE_EIGHT,
                     .max = 7,
                     .factory = "[1, 0, 2, 3, 4, 5, 6, 7]",
                     .help = "The traffic class of each priority"},
    [KEY_TSA] = {.name = "ets.tsa",
                 .type = TYPE_EIGHT,
                 .words = algorithms,
                 .factory = "[vendor, vendor, vendor, vendor, vendor, vendor, vendor, vendor]",
                 .help = "The scheduling algorithm of each traffic class"},
    [KEY_SHARE] = {.name = "ets.share",
                   .type = TYPE_EIGHT,
                   .max = WHOLE,
                   .factory = "[0, 0, 0, 0, 0, 0, 0, 0]",
                   .help = "Each ets class's share of the bandwidth, in percent"},
    {0},
};

static uint8_t *field_of(struct ieee_ets *ets, const Key *key)
{
    if (key == &keys[KEY_PRIO_TC])
        return ets->prio_tc;
    return key == &keys[KEY_TSA] ? ets->tc_tsa : ets->tc_tx_bw;
}

static unsigned share_sum(const struct ieee_ets *ets)
{
    unsigned sum = 0;
    for (int tc = 0; tc < PRIORITIES; tc++)
        if (ets->tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS)
            sum += ets->tc_tx_bw[tc];
    return sum;
}

/* OFED shows firmware's view: 100 for a class that is not ets, and, beside a single class with the whole
 * share, another 100 spread over the ets classes that have none. */
static struct ieee_ets as_written(const Target *target)
{
    struct ieee_ets ets = target->dcb.ets;
    const Setting *declared = target_setting(target, "ets.share");
    int owner = -1;

    for (int tc = 0; tc < PRIORITIES; tc++) {
        if (ets.tc_tsa[tc] != IEEE_8021QAZ_TSA_ETS)
            ets.tc_tx_bw[tc] = 0;
        /* With just two ets classes both read 100, and nothing tells which one was written so. */
        if (ets.tc_tx_bw[tc] == WHOLE && (owner < 0 || (declared && declared->want.each[tc] == WHOLE)))
            owner = tc;
    }
    if (owner >= 0 && share_sum(&ets) == 2 * WHOLE) {
        memset(ets.tc_tx_bw, 0, sizeof(ets.tc_tx_bw));
        ets.tc_tx_bw[owner] = WHOLE;
    }
    return ets;
}

static bool prio_tc_is_fixed(Target *target)
{
    if (!target->quirks->prio_tc_fixed_with_dscp)
        return false;
    const Setting *declared = target_setting(target, "trust");
    if (declared)
        return declared->want.number == TRUST_DSCP;
    AUTO_VALUE trust = {0};
    return target_read(target, "trust", &trust) >= 0 && trust.number == TRUST_DSCP;
}

static int read_ets(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = dcb_read(target, setting, &dcb);
    if (r < 0)
        return r;
    if (!dcb->has_ets)
        return dcb_part_missing(setting);
    if (setting->key == &keys[KEY_PRIO_TC] && prio_tc_is_fixed(target)) {
        setting_explain(setting, "this driver ignores it with trust: dscp");
        return -EOPNOTSUPP;
    }

    struct ieee_ets ets = as_written(target);
    for (int i = 0; i < PRIORITIES; i++)
        ret->each[i] = field_of(&ets, setting->key)[i];
    return 0;
}

/* The three keys are valid only together, so what is declared goes out as one. */
static struct ieee_ets goal_of(const Target *target)
{
    struct ieee_ets ets = as_written(target);
    KEY_FOREACH(key, &group_ets) {
        const Setting *setting = target_setting(target, key->name);
        if (setting && !setting->conflict && setting->status != STATUS_UNSUPPORTED)
            for (int i = 0; i < PRIORITIES; i++)
                field_of(&ets, key)[i] = (uint8_t)setting->want.each[i];
    }
    return ets;
}

static bool ets_matches(Target *target, Setting *setting)
{
    if (setting->key != &keys[KEY_SHARE])
        return value_equal(setting->key, &setting->want, &setting->have);

    struct ieee_ets goal = goal_of(target);
    int classes = PRIORITIES;
    if (target->quirks->shares_of_used_tcs && !prio_tc_is_fixed(target)) {
        classes = 1;
        for (int priority = 0; priority < PRIORITIES; priority++)
            classes = MAX(classes, MIN(goal.prio_tc[priority] + 1, PRIORITIES));
        if (classes == 1)
            return true;
    }

    for (int tc = 0; tc < classes; tc++)
        if (goal.tc_tsa[tc] == IEEE_8021QAZ_TSA_ETS && setting->want.each[tc] != setting->have.each[tc])
            return false;
    return true;
}

static bool ets_interrupts(Target *target, UNUSED const Setting *setting)
{
    return target->quirks->ets_interrupts;
}

static void explain_all(Target *target, const char *cause)
{
    KEY_FOREACH(key, &group_ets) {
        Setting *setting = target_due(target, key->name);
        if (setting)
            setting_explain(setting, "%s", cause);
    }
}

static void review_ets(Target *target, Setting *setting)
{
    bool owed = setting->memo.state == MEMO_PFC_OWED || setting->memo.outcome_lost;
    owed &= setting->key == &keys[KEY_PRIO_TC] && target->quirks->pfc_needs_ets &&
            (!target->dcb.has_pfc || target->dcb.pfc.pfc_en != 0);
    setting->memo = (Memo){.state = owed ? MEMO_PFC_OWED : 0};
    if (!owed || setting->status != STATUS_OK)
        return;
    setting->status = STATUS_DRIFTED;
    setting->remedy = REMEDY_REPEAT;
    setting->disruptive = true;
    setting_explain(setting, "the classes are not lossless until PFC is written again");
}

/* Only a PFC write moves a class to a lossless queue. */
static int renew_lossless_classes(Target *target, const DcbState *before, const struct ieee_ets *ets)
{
    Setting *classes = target_setting(target, "ets.prio-tc");
    if (!classes || !target->quirks->pfc_needs_ets)
        return 0;

    bool owed = classes->memo.state == MEMO_PFC_OWED;
    for (int priority = 0; priority < PRIORITIES; priority++)
        owed |= before->pfc.pfc_en >> priority & 1 && before->ets.prio_tc[priority] != ets->prio_tc[priority];
    int r = 0;
    if (owed && !target_due(target, "pfc"))
        r = before->has_pfc ? target_set_dcb(target, DCB_ATTR_IEEE_PFC, &before->pfc, sizeof(before->pfc))
                            : -ENODATA;
    classes->memo = (Memo){.state = r < 0 ? MEMO_PFC_OWED : 0};
    if (r < 0)
        setting_explain(classes, "the classes are not lossless, because PFC was refused for them: %s",
                        strerror(-r));
    return r;
}

static int write_ets(Target *target)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;

    struct ieee_ets ets = goal_of(target);
    if (!target->quirks->tsa_vendor && memchr(ets.tc_tsa, IEEE_8021QAZ_TSA_VENDOR, sizeof(ets.tc_tsa))) {
        explain_all(target, "this driver has no vendor algorithm; use strict or ets");
        return -EINVAL;
    }

    r = target_set_dcb(target, DCB_ATTR_IEEE_ETS, &ets, sizeof(ets));
    if (r == -EINVAL && memchr(ets.tc_tsa, IEEE_8021QAZ_TSA_ETS, sizeof(ets.tc_tsa)) &&
        share_sum(&ets) != WHOLE) {
        AUTO_FREE char *cause =
            xasprintf("the shares of the ets classes add up to %u, not 100", share_sum(&ets));
        explain_all(target, cause);
    }
    return r ?: renew_lossless_classes(target, dcb, &ets);
}

const Group group_ets = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .switch_decides = true,
    .rival = "lldpad",
    .lacks = lacks_port_control,
    .read = read_ets,
    .matches = ets_matches,
    .review = review_ets,
    .read_only = dcb_read_only,
    .side_effect = dcb_side_effect,
    .interrupts = ets_interrupts,
    .write = write_ets,
};
