/* What a profile, and some written keys, imply. This is frozen for version 1 of the format: an upgrade
 * must never start to write something new. */
#include <linux/dcbnl.h>

#include "roced/config/resolution.h"
#include "roced/device/quirks.h"
#include "roced/settings/agent.h"

#define DEFAULT_TOS 106
#define DEFAULT_CNP_DSCP 48
#define ALL_PRIORITIES 0xff

/* The classes that Broadcom's RoCE driver expects. */
enum {
    CLASS_OTHER,
    CLASS_ROCE,
    CLASS_CNP,
};

static bool is_open(const Resolution *resolution, const char *name)
{
    return !resolution_find(resolution, name) && !resolution_null(resolution, name);
}

/* What follows from a value in conflict is in conflict too. */
static void inherit_conflict(Resolution *resolution, const char *name, const char *from)
{
    Setting *setting = resolution_find(resolution, name);
    const Setting *source = resolution_find(resolution, from);
    if (setting && setting->implier && !setting->conflict && source)
        string_set(&setting->conflict, source->conflict);
}

static void imply_value(Resolution *resolution, const char *cause_name, const char *name, Value value)
{
    if (!is_open(resolution, name))
        return;

    const Setting *cause = resolution_find(resolution, cause_name);
    char *implier = streq(cause_name, "profile")
                        ? xasprintf("profile %s", word_name(cause->key->words, cause->want.number))
                        : xstrdup(cause->implier ?: cause_name);
    resolution_add(resolution, name, value, resolution_origin(resolution, cause))->implier = implier;
    inherit_conflict(resolution, name, cause_name);
}

static void imply(Resolution *resolution, const char *name, uint64_t number)
{
    imply_value(resolution, "profile", name, (Value){.number = number});
}

static void follow_parent(Resolution *resolution, const Resolution *parent)
{
    const Setting *tos = resolution_find(parent, "tos");
    if (!tos || !is_open(resolution, "tos"))
        return;

    Setting *own = resolution_add(resolution, "tos", tos->want, resolution_origin(parent, tos));
    own->implier = xstrdup("the PF's tos");
    string_set(&own->conflict, tos->conflict);
}

static bool refuses_entries(const Resolution *resolution, const Setting *profile)
{
    const Setting *dcbx = resolution_find(resolution, "dcbx");
    bool by_firmware = dcbx ? dcbx->want.number == DCBX_FIRMWARE : is_open(resolution, "dcbx");
    return resolution->port && quirks_for(resolution->port)->app_needs_host &&
           profile->want.number == PROFILE_SWITCH_MANAGED && by_firmware;
}

static void imply_trust(Resolution *resolution)
{
    if (resolution_find(resolution, "dscp-map"))
        imply_value(resolution, "dscp-map", "trust", (Value){.number = TRUST_DSCP});
    const Setting *profile = resolution_find(resolution, "profile");
    if (profile && !refuses_entries(resolution, profile))
        imply(resolution, "trust", TRUST_DSCP);

    const Setting *trust = resolution_find(resolution, "trust");
    if (trust && trust->want.number == TRUST_DSCP)
        imply_value(resolution, "trust", "dscp-map", dscp_map_default());
}

static void imply_marking(Resolution *resolution)
{
    imply(resolution, "tos", DEFAULT_TOS);
    const Setting *tos = resolution_find(resolution, "tos");
    if (tos)
        imply(resolution, "force-tos", tos->want.number);
    inherit_conflict(resolution, "force-tos", "tos");
    imply(resolution, "roce-version", 2);
}

static unsigned cnp_dscp(const Resolution *resolution)
{
    const Setting *dscp = resolution_find(resolution, "ecn.cnp-dscp");
    return dscp ? dscp->want.number : DEFAULT_CNP_DSCP;
}

static unsigned cnp_priority(const Resolution *resolution)
{
    const Setting *map = resolution_find(resolution, "dscp-map");
    return (map ? map->want : dscp_map_default()).map[cnp_dscp(resolution)];
}

static void imply_ecn(Resolution *resolution)
{
    imply(resolution, "ecn.np", true);
    imply(resolution, "ecn.rp", ALL_PRIORITIES);
    imply(resolution, "ecn.cnp-dscp", DEFAULT_CNP_DSCP);
    if (!resolution_find(resolution, "ecn.cnp-dscp"))
        return;
    imply(resolution, "ecn.cnp-priority", cnp_priority(resolution));
    inherit_conflict(resolution, "ecn.cnp-priority", "ecn.cnp-dscp");
    inherit_conflict(resolution, "ecn.cnp-priority", "dscp-map");
}

/* Half of the link for the lossless priorities, half for the rest, and CNPs ahead of both. */
static void imply_ets(Resolution *resolution)
{
    const Setting *pfc = resolution_find(resolution, "pfc");
    if (!pfc || pfc->want.number == 0)
        return;

    Value classes = {0};
    classes.each[cnp_priority(resolution)] = CLASS_CNP;
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (pfc->want.number >> priority & 1)
            classes.each[priority] = CLASS_ROCE;

    Value algorithms = {0};
    for (unsigned tc = 0; tc < PRIORITIES; tc++)
        algorithms.each[tc] = tc < CLASS_CNP ? IEEE_8021QAZ_TSA_ETS : IEEE_8021QAZ_TSA_STRICT;

    imply_value(resolution, "profile", "ets.prio-tc", classes);
    imply_value(resolution, "profile", "ets.tsa", algorithms);
    imply_value(resolution, "profile", "ets.share", (Value){.each = {[CLASS_OTHER] = 50, [CLASS_ROCE] = 50}});
    inherit_conflict(resolution, "ets.prio-tc", "pfc");
}

static void imply_lossless(Resolution *resolution)
{
    imply(resolution, "dcbx", DCBX_HOST);
    imply(resolution, "pause", false);

    const Path path = resolution_path(resolution);
    int priority = flow_control_priority(&path.flow_control, path.marking.tos);
    if (priority != PRIORITY_UNKNOWN)
        imply(resolution, "pfc", 1U << priority);
    inherit_conflict(resolution, "pfc", "tos");
    inherit_conflict(resolution, "pfc", "dscp-map");

    if (resolution->port && quirks_for(resolution->port)->pfc_needs_ets)
        imply_ets(resolution);
}

static void imply_profile(Resolution *resolution, Profile profile)
{
    imply_marking(resolution);
    imply_ecn(resolution);

    switch (profile) {
    case PROFILE_LOSSLESS:
        imply_lossless(resolution);
        break;
    case PROFILE_LOSSY:
        imply(resolution, "dcbx", DCBX_HOST);
        imply(resolution, "pfc", 0);
        break;
    case PROFILE_SWITCH_MANAGED:
        imply(resolution, "dcbx", DCBX_FIRMWARE);
        imply(resolution, "expect.lossless", true);
        break;
    }
}

static uint64_t dscp_bit(const Resolution *resolution, const char *tos_name)
{
    const Setting *tos = resolution_find(resolution, tos_name);
    /* ToS 0 is what a port has when nobody marks its traffic. */
    return tos && tos->want.number > 0 && tos->want.number <= UINT8_MAX
               ? UINT64_C(1) << TOS_TO_DSCP(tos->want.number)
               : 0;
}

/* On some drivers every entry costs a restart of the interface. */
static void keep_entries_in_use(Resolution *resolution)
{
    Setting *map = resolution_find(resolution, "dscp-map");
    if (!map)
        return;

    uint64_t used = resolution_origin(resolution, map)->dscps | dscp_bit(resolution, "tos") |
                    dscp_bit(resolution, "force-tos");
    if (resolution_find(resolution, "ecn.cnp-dscp"))
        used |= UINT64_C(1) << cnp_dscp(resolution);
    /* Without any entry the port would trust PCP. */
    if (used == 0)
        used = UINT64_C(1) << TOS_TO_DSCP(DEFAULT_TOS) | UINT64_C(1) << DEFAULT_CNP_DSCP;

    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (!(used >> dscp & 1))
            map->want.map[dscp] = DSCP_UNMAPPED;
}

void resolution_imply(Resolution *resolution, const Resolution *parent)
{
    if (parent)
        follow_parent(resolution, parent);
    imply_trust(resolution);

    const Setting *profile = resolution_find(resolution, "profile");
    if (profile)
        imply_profile(resolution, (Profile)profile->want.number);
    if (resolution->port && quirks_for(resolution->port)->sparse_dscp)
        keep_entries_in_use(resolution);
}
