#include "oracle/model.h"

#define DEFAULT_TOS 106
#define CNP_DSCP 48

Files model_on_disk, model_loaded;

static bool add_criterion(Criterion criteria[CRITERIA], const char *what, const char *pattern)
{
    size_t i = 0;
    while (i < CRITERIA && criteria[i].what[0])
        i++;
    if (i < CRITERIA) {
        SET_TEXT(criteria[i].what, "%s", what);
        SET_TEXT(criteria[i].pattern, "%s", pattern);
    }
    return i < CRITERIA;
}

static bool set_map(Intent *intent, const char *text)
{
    Val written;
    memset(&written, 0xff, sizeof(written));
    intent->want[KEY_DSCP_MAP] = val_default_map();
    if (!val_parse(KEY_DSCP_MAP, text, &written))
        return false;
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        intent->written_dscps |= (uint64_t)(val_priority(&written, dscp) != UNMAPPED) << dscp;
    return val_parse(KEY_DSCP_MAP, text, &intent->want[KEY_DSCP_MAP]);
}

bool model_rule_set(ModelRule *rule, const char *name, const char *value)
{
    Intent *intent = &rule->intent;
    Key key = val_key_called(name);
    intent->managed = true;
    if (key < KEY_COUNT) {
        intent->declared |= BIT(key);
        return key == KEY_DSCP_MAP ? set_map(intent, value) : val_parse(key, value, &intent->want[key]);
    }

    if (after(name, "match."))
        return add_criterion(rule->match, after(name, "match."), value);
    if (after(name, "exclude."))
        return add_criterion(rule->exclude, after(name, "exclude."), value);
    if (same(name, "profile"))
        intent->profile = same(value, "lossless") ? PROFILE_LOSSLESS : PROFILE_LOSSY;
    else if (same(name, "on-drift"))
        intent->policy = same(value, "report")   ? POLICY_REPORT
                         : same(value, "repair") ? POLICY_REPAIR
                                                 : POLICY_SAFE;
    else if (same(name, "on-ready"))
        intent->on_ready = true;
    else
        return same(name, "min-ports");
    return true;
}

static void merge(Intent *into, const Intent *later_rule)
{
    into->managed = true;
    into->on_ready |= later_rule->on_ready;
    if (later_rule->policy)
        into->policy = later_rule->policy;
    if (later_rule->profile)
        into->profile = later_rule->profile;
    if (later_rule->declared & BIT(KEY_DSCP_MAP))
        into->written_dscps = later_rule->written_dscps;
    into->declared |= later_rule->declared;
    FOR_KEYS(key, later_rule->declared)
        into->want[key] = later_rule->want[key];
}

static bool has(const Intent *intent, Key key)
{
    return intent->declared & BIT(key);
}

static uint32_t number(const Intent *intent, Key key)
{
    return intent->want[key].n[0];
}

static void imply_value(Intent *intent, Key key, Val value)
{
    if (!has(intent, key))
        intent->want[key] = value;
    intent->declared |= BIT(key);
}

static void imply(Intent *intent, Key key, uint32_t value)
{
    imply_value(intent, key, (Val){{value}});
}

static unsigned priority_of(const Intent *intent, unsigned dscp)
{
    return has(intent, KEY_DSCP_MAP) ? val_priority(&intent->want[KEY_DSCP_MAP], dscp) : dscp / 8;
}

static void imply_broadcom_ets(Intent *intent)
{
    Val classes = {0};
    classes.n[priority_of(intent, CNP_DSCP)] = 2;
    for (unsigned priority = 0; priority < 8; priority++)
        if (number(intent, KEY_PFC) & BIT(priority))
            classes.n[priority] = 1;
    imply_value(intent, KEY_PRIO_TC, classes);
    imply_value(intent, KEY_TSA, (Val){{IEEE_8021QAZ_TSA_ETS, IEEE_8021QAZ_TSA_ETS}});
    imply_value(intent, KEY_SHARE, (Val){{50, 50}});
}

static void imply_profile(const Nic *nic, Intent *intent)
{
    imply(intent, KEY_DCBX, 1);
    imply(intent, KEY_TOS, DEFAULT_TOS);
    imply(intent, KEY_FORCE_TOS, number(intent, KEY_TOS));
    imply(intent, KEY_ROCE_VERSION, 2);
    imply(intent, KEY_ECN_NP, 1);
    imply(intent, KEY_ECN_RP, UINT8_MAX);
    imply(intent, KEY_CNP_DSCP, CNP_DSCP);
    imply(intent, KEY_CNP_PRIORITY, priority_of(intent, CNP_DSCP));
    if (intent->profile == PROFILE_LOSSY) {
        imply(intent, KEY_PFC, 0);
        return;
    }

    imply(intent, KEY_PAUSE, 0);
    if (has(intent, KEY_DSCP_MAP))
        imply(intent, KEY_PFC, BIT(priority_of(intent, number(intent, KEY_TOS) / 4)));
    intent->contradictory |= !has(intent, KEY_PFC);
    if (nic->driver == DRIVER_BNXT && number(intent, KEY_PFC) != 0)
        imply_broadcom_ets(intent);
}

static void keep_entries_in_use(Intent *intent)
{
    uint64_t used = intent->written_dscps | (uint64_t)has(intent, KEY_CNP_DSCP) << CNP_DSCP;
    FOR_KEYS(key, intent->declared & TOS_KEYS)
        if (number(intent, key) > 0 && number(intent, key) != NOT_FORCED)
            used |= UINT64_C(1) << number(intent, key) / 4;
    if (used == 0)
        used = UINT64_C(1) << DEFAULT_TOS / 4 | UINT64_C(1) << CNP_DSCP;
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        if (!(used >> dscp & 1))
            val_set_priority(&intent->want[KEY_DSCP_MAP], dscp, UNMAPPED);
}

void model_resolve(const Nic *nic, unsigned rules, const Intent *pf, Intent *ret)
{
    memset(ret, 0, sizeof(*ret));
    ret->policy = POLICY_REPAIR;
    for (unsigned i = 0; i < RULES; i++)
        if (rules & BIT(i))
            merge(ret, &model_loaded.rules[i].intent);
    if (!ret->managed)
        return;
    ret->unsupported = ret->declared & ~val_supported_keys(nic);

    if (pf && has(pf, KEY_TOS))
        imply(ret, KEY_TOS, number(pf, KEY_TOS));
    if (has(ret, KEY_DSCP_MAP) || ret->profile)
        imply(ret, KEY_TRUST, 1);
    ret->contradictory = has(ret, KEY_DSCP_MAP) && !number(ret, KEY_TRUST);
    if (number(ret, KEY_TRUST))
        imply_value(ret, KEY_DSCP_MAP, val_default_map());
    if (ret->profile)
        imply_profile(nic, ret);
    if (has(ret, KEY_DSCP_MAP) && (nic->driver == DRIVER_BNXT || nic->driver == DRIVER_ICE))
        keep_entries_in_use(ret);

    ret->contradictory |= number(ret, KEY_PAUSE) && number(ret, KEY_PFC);
    ret->declared &= val_supported_keys(nic);
}
