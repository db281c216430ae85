/* Trust and the DSCP map. Trust has no attribute: it is dscp while the APP table has a DSCP entry. */
#include "roced/settings/agent.h"
#include "roced/settings/dcb/app-table.h"
#include "roced/settings/dcb/dcb.h"
#include "roced/settings/dcb/entries.h"

enum {
    KEY_TRUST,
    KEY_DSCP_MAP
};

static const Word trusts[] = {{"dscp", TRUST_DSCP}, {"pcp", TRUST_PCP}, {0}};

static const Key keys[] = {
    [KEY_TRUST] = {.name = "trust",
                   .on_path = PATH_TRUST,
                   .type = TYPE_WORD,
                   .words = trusts,
                   .help = "Which header field gives a packet its priority"},
    [KEY_DSCP_MAP] = {.name = "dscp-map",
                      .on_path = PATH_DSCP_MAP,
                      .type = TYPE_DSCP_MAP,
                      .max = 7,
                      .factory = "{}",
                      .help = "Priorities for DSCP values, over the default of DSCP/8"},
    {0},
};

/* Bit n of each element: that DSCP has an entry for priority n. Returns whether any has. */
static bool collect_priorities(const DcbState *dcb, uint16_t ret[DSCPS])
{
    bool any = false;
    memset(ret, 0, DSCPS * sizeof(*ret));
    for (size_t i = 0; i < dcb->n_apps; i++)
        if (app_is_dscp(&dcb->apps[i])) {
            ret[dcb->apps[i].protocol] |= 1U << MIN(dcb->apps[i].priority, PRIORITIES);
            any = true;
        }
    return any;
}

static const char *lacks_trust(const Port *port, const Key *key)
{
    return lacks_port_control(port, key) ?: quirks_for(port)->dscp ? NULL : "this driver ignores DSCP";
}

static int read_trust(Target *target, Setting *setting, Value *ret)
{
    const DcbState *dcb = NULL;
    int r = dcb_read(target, setting, &dcb);
    if (r < 0)
        return r;

    bool listed = app_table_trusts_dscp(dcb);
    if (setting->key == &keys[KEY_TRUST]) {
        entries_follow(target, listed, &setting->memo);
        ret->number = listed && !entries_are_void(&setting->memo) ? TRUST_DSCP : TRUST_PCP;
    } else {
        *ret = app_table_dscp_map(dcb, &setting->want);
    }
    return 0;
}

static bool trust_matches(UNUSED Target *target, Setting *setting)
{
    if (setting->key == &keys[KEY_TRUST])
        return setting->want.number == setting->have.number;
    if (setting->exact)
        return value_equal(setting->key, &setting->want, &setting->have);

    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (setting->want.map[dscp] != DSCP_UNMAPPED && setting->want.map[dscp] != setting->have.map[dscp])
            return false;
    return true;
}

static void review_trust(UNUSED Target *target, Setting *setting)
{
    if (setting->key != &keys[KEY_TRUST])
        setting->memo = (Memo){0};
    if (!entries_are_void(&setting->memo))
        return;
    setting->status = STATUS_DRIFTED;
    setting_explain(
        setting, "since a reset or a failed write, the kernel lists DSCP entries that the card does not use");
}

static bool trust_interrupts(Target *target, const Setting *setting)
{
    uint16_t priorities[DSCPS];
    bool flips_trust = setting->key == &keys[KEY_TRUST] || !collect_priorities(&target->dcb, priorities);
    return flips_trust || target->quirks->app_interrupts;
}

static const char *trust_resets(const Port *port, const Setting *setting)
{
    bool to_pcp = setting->key == &keys[KEY_TRUST] && setting->want.number == TRUST_PCP;
    return to_pcp && quirks_for(port)->pcp_resets_pfc ? "pfc" : NULL;
}

static int add_entries(Target *target, const Entries *entries)
{
    Setting *trust = target_setting(target, "trust");
    return entries_add(target, entries, trust ? &trust->memo : NULL);
}

/* With a map, only those of the DSCPs that it leaves unmapped. */
static int delete_entries(Target *target, const Value *map)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;

    Entries doomed = {0};
    for (size_t i = 0; i < dcb->n_apps; i++)
        if (app_is_dscp(&dcb->apps[i]) && (!map || map->map[dcb->apps[i].protocol] == DSCP_UNMAPPED))
            doomed.items[doomed.count++] = dcb->apps[i];
    return entries_delete(target, &doomed);
}

/* Deleting an entry unmaps its DSCP in hardware, even if another is listed for it. So all of them go, and a
 * right one goes first, or a change that is cut short would look finished. */
static int clear_dscps(Target *target, const Entries *wanted)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;

    Entries right = {0}, wrong = {0};
    for (const struct dcb_app *want = wanted->items; want < wanted->items + wanted->count; want++)
        for (const struct dcb_app *app = dcb->apps; app < dcb->apps + dcb->n_apps; app++)
            if (app_is_dscp(app) && app->protocol == want->protocol) {
                Entries *doomed = app->priority == want->priority ? &right : &wrong;
                doomed->items[doomed->count++] = *app;
            }
    return entries_delete(target, &right) ?: entries_delete(target, &wrong);
}

/* Never flushes: a deleted entry sends its DSCP to priority 0, and the last one takes trust with it. */
static int install_map(Target *target, const Value *map)
{
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;

    uint16_t priorities[DSCPS];
    collect_priorities(dcb, priorities);

    Entries direct = {0}, after_delete = {0};
    bool replaces = target->quirks->app_replaces;
    for (uint16_t dscp = 0; dscp < DSCPS; dscp++) {
        if (map->map[dscp] >= PRIORITIES)
            continue;
        uint16_t wanted = 1U << map->map[dscp];
        if (replaces ? priorities[dscp] & wanted : priorities[dscp] == wanted)
            continue;
        Entries *entries = priorities[dscp] == 0 || replaces ? &direct : &after_delete;
        entries->items[entries->count++] = (struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, map->map[dscp], dscp};
    }

    r = add_entries(target, &direct);
    if (r < 0 || after_delete.count == 0)
        return r;
    return clear_dscps(target, &after_delete) ?: add_entries(target, &after_delete);
}

static int write_entries(Target *target)
{
    const Setting *trust = target_due(target, "trust"), *map = target_setting(target, "dscp-map");
    if (trust && trust->want.number == TRUST_PCP)
        return delete_entries(target, NULL);

    /* Putting trust back takes at least one entry. */
    if (trust && map && map->exact && dscp_map_is_empty(&map->want))
        map = NULL;

    Value default_map = dscp_map_default();
    int r = install_map(target, map ? &map->want : &default_map);
    if (r >= 0 && map && map->exact && memchr(map->want.map, DSCP_UNMAPPED, DSCPS)) {
        target_forget(target);
        return delete_entries(target, &map->want);
    }
    return r;
}

/* Only the first entry of an empty table makes the hardware trust DSCP again. */
static int delete_void_entries(Target *target, Setting *trust)
{
    target_forget(target);
    int r = delete_entries(target, NULL);
    target_forget(target);
    const DcbState *dcb = NULL;
    bool ignored = r >= 0 && target_dcb(target, &dcb) >= 0 && app_table_trusts_dscp(dcb);
    entries_set_void(trust ? &trust->memo : NULL, r < 0 || ignored);
    return r;
}

static int restore_unmanaged_entries(Target *target, Value listed)
{
    const Setting *map = target_setting(target, "dscp-map");
    if (!map || map->exact)
        return 0;

    Entries entries = {0};
    for (uint16_t dscp = 0; dscp < DSCPS; dscp++)
        if (map->want.map[dscp] == DSCP_UNMAPPED && listed.map[dscp] < PRIORITIES)
            entries.items[entries.count++] =
                (struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, listed.map[dscp], dscp};
    return add_entries(target, &entries);
}

static int write_trust(Target *target)
{
    Setting *trust = target_setting(target, "trust");
    const DcbState *dcb = NULL;
    int r = target_dcb(target, &dcb);
    if (r < 0)
        return r;

    bool is_void = trust && entries_are_void(&trust->memo);
    Value listed = app_table_dscp_map(dcb, NULL);
    if (is_void)
        r = delete_void_entries(target, trust);
    if (r < 0)
        return r;

    r = write_entries(target);
    if (r >= 0 && is_void && trust->want.number == TRUST_DSCP)
        r = restore_unmanaged_entries(target, listed);
    bool reached_firmware = r != -EINVAL && r != -EOPNOTSUPP && r != -EPERM && !target->stale;
    if (r < 0 && reached_firmware && target->quirks->app_error_drops_trust)
        (void)delete_void_entries(target, trust);
    return r;
}

const Group group_trust = {
    .keys = keys,
    .scope = SCOPE_NETDEV,
    .way = WAY_DCB,
    .rival = "lldpad",
    .lacks = lacks_trust,
    .read = read_trust,
    .matches = trust_matches,
    .review = review_trust,
    .resets = trust_resets,
    .read_only = dcb_read_only,
    .side_effect = dcb_side_effect,
    .interrupts = trust_interrupts,
    .write = write_trust,
};
