/* Values that cannot hold together, and values that are probably not what was meant. */
#include <inttypes.h>
#include <linux/dcbnl.h>

#include "roced/config/resolution.h"
#include "roced/settings/agent.h"
#include "roced/settings/group.h"

#define WHOLE_LINK 100

/* "pfc: [3] (FILE:LINE, by profile lossless)" */
static char *describe(const Setting *setting)
{
    AUTO_FREE char *value = value_format(setting->key, &setting->want);
    return xasprintf("%s: %s (%s%s%s)", setting->name, value, setting->source,
                     setting->implier ? ", by " : "", strempty(setting->implier));
}

static void mark_conflict(const Resolution *resolution, Setting *setting, const char *message)
{
    /* An implied key that this port lacks is skipped, so it cannot conflict. */
    if (setting->implier && setting_lack(resolution->port, setting))
        return;
    if (!setting->conflict)
        setting->conflict = xstrdup(message);
}

/* The written line that came last is the likeliest mistake. */
static Place blame(const Resolution *resolution, const Setting *a, const Setting *b)
{
    const Entry *first = resolution_origin(resolution, a), *second = resolution_origin(resolution, b);
    if (!a->implier != !b->implier)
        return a->implier ? second->place : first->place;
    if (first->layer != second->layer)
        return first->layer > second->layer ? first->place : second->place;
    return first->place.line > second->place.line ? first->place : second->place;
}

/* b may be the same as a. */
PRINTF_LIKE(4, 5)
static void contradict(Resolution *resolution, Setting *a, Setting *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = xvasprintf(format, arguments);
    va_end(arguments);

    AUTO_FREE char *first = describe(a), *second = describe(b);
    AUTO_FREE char *message =
        a == b ? xasprintf("%s: %s", first, cause) : xasprintf("%s contradicts %s: %s", first, second, cause);

    if (resolution->port) {
        mark_conflict(resolution, a, message);
        mark_conflict(resolution, b, message);
    } else if (a == b)
        report_error(resolution->reporter, blame(resolution, a, b), "%s: %s", a->name, cause);
    else
        report_error(resolution->reporter, blame(resolution, a, b), "%s", message);
}

static void check_pause(Resolution *resolution)
{
    Setting *pause = resolution_find(resolution, "pause"), *pfc = resolution_find(resolution, "pfc");
    if (pause && pfc && pause->want.number && pfc->want.number)
        contradict(resolution, pause, pfc,
                   "a port has either global pause or PFC; write pause: off, or pfc: none");
}

static void check_trust(Resolution *resolution)
{
    Setting *trust = resolution_find(resolution, "trust"), *map = resolution_find(resolution, "dscp-map");
    const Entry *no_map = resolution_null(resolution, "dscp-map");
    if (!trust)
        return;

    if (trust->want.number == TRUST_PCP && map)
        contradict(resolution, map, trust, "a port with a DSCP map trusts DSCP; remove one of them");
    if (trust->want.number == TRUST_DSCP && no_map)
        contradict(
            resolution, trust, trust,
            "trusting DSCP means managing the map, but %s:%u makes dscp-map null; write dscp-map: {} for the "
            "default map, or make trust null too",
            no_map->place.file, no_map->place.line);
}

static bool is_lossless(const Resolution *resolution)
{
    const Setting *profile = resolution_find(resolution, "profile");
    return profile && profile->want.number == PROFILE_LOSSLESS;
}

static void check_lossless_priority(Resolution *resolution)
{
    if (!is_lossless(resolution) || resolution_find(resolution, "pfc") || resolution_null(resolution, "pfc"))
        return;

    const Setting *profile = resolution_find(resolution, "profile");
    const Entry *null = resolution_null(resolution, "tos") ?: resolution_null(resolution, "trust") ?: resolution_null(resolution, "dscp-map");
    AUTO_FREE char *reason =
        null ? xasprintf("%s: null (%s:%u)", null->name, null->place.file, null->place.line)
             : describe(resolution_find(resolution, "trust"));
    AUTO_FREE char *message =
        xasprintf("profile lossless (%s) cannot tell which priority needs PFC, because of %s; "
                  "write it, as in pfc: [3]",
                  profile->source, reason);

    const Entry *origin = resolution_origin(resolution, profile);
    if (!resolution->port) {
        report_error(resolution->reporter, origin->place, "%s", message);
        return;
    }
    Setting *pfc = resolution_add(resolution, "pfc", (Value){0}, origin);
    pfc->implier = xstrdup("profile lossless");
    mark_conflict(resolution, pfc, message);
}

static void check_shares(Resolution *resolution)
{
    Setting *share = resolution_find(resolution, "ets.share"), *tsa = resolution_find(resolution, "ets.tsa");
    if (!share)
        return;

    uint64_t sum = 0;
    bool any_ets = false;
    for (unsigned tc = 0; tc < PRIORITIES; tc++)
        if (tsa ? tsa->want.each[tc] == IEEE_8021QAZ_TSA_ETS : share->want.each[tc] > 0) {
            sum += share->want.each[tc];
            any_ets = true;
        }
    if (any_ets && sum != WHOLE_LINK)
        contradict(resolution, share, tsa ?: share,
                   "the shares of the ets classes add up to %" PRIu64 "; make them 100", sum);
}

static void check_buffers(Resolution *resolution)
{
    Setting *map = resolution_find(resolution, "buffers.prio-buffer"),
            *size = resolution_find(resolution, "buffers.size");
    const FlowControl port = resolution_path(resolution).flow_control;
    uint8_t starved = port.pfc & ~flow_control_lossless(&port);
    if (!map || !size || starved == 0)
        return;

    int priority = __builtin_ctz(starved);
    contradict(resolution, map, size,
               "priority %d has PFC, and its buffer %" PRIu64 " has no room; give it a size", priority,
               map->want.each[priority]);
}

/* Code points that RoCE is commonly given. As a ToS each would land in the lowest two priorities. */
static bool is_common_dscp(uint64_t number)
{
    static const uint8_t dscps[] = {24, 26, 28, 32, 34, 40, 46, 48};
    return number < DSCPS && memchr(dscps, (int)number, sizeof(dscps));
}

static void warn_of_tos(const Resolution *resolution, const char *name)
{
    const Setting *tos = resolution_find(resolution, name), *map = resolution_find(resolution, "dscp-map");
    if (!tos || tos->implier || !is_common_dscp(tos->want.number))
        return;

    unsigned number = tos->want.number;
    if (map && (resolution_origin(resolution, map)->dscps >> TOS_TO_DSCP(number) & 1))
        return;
    report_warning(resolution->reporter, resolution_origin(resolution, tos)->place,
                   "%s: %u looks like a DSCP, but this is the whole ToS byte, in which it means DSCP %u; for "
                   "DSCP %u write %u",
                   name, number, TOS_TO_DSCP(number), number, number << 2 | 2);
}

static void warn_of_lossy_tos(const Resolution *resolution)
{
    const Path path = resolution_path(resolution);
    const Route route = path_route(&path);
    PathVerdict verdict = path_verdict(&path);
    if (route.priority == PRIORITY_UNKNOWN ||
        !(verdict == PATH_LOSSY_PRIORITY || (verdict == PATH_PFC_OFF && is_lossless(resolution))))
        return;

    const Setting *forced = resolution_find(resolution, "force-tos"),
                  *pfc = resolution_find(resolution, "pfc");
    const Setting *tos =
        path.marking.forced_tos >= 0 && !forced->implier ? forced : resolution_find(resolution, "tos");
    AUTO_FREE char *priorities = value_format(pfc->key, &pfc->want);
    report_warning(resolution->reporter, blame(resolution, tos, pfc),
                   "%s %d is DSCP %u and leads to priority %d, but pfc is %s, so RoCE will be lossy; "
                   "change one of them, or dscp-map",
                   tos->name, route.tos, TOS_TO_DSCP(route.tos), route.priority, priorities);
}

static void warn_of_starved_class(const Resolution *resolution)
{
    const Setting *share = resolution_find(resolution, "ets.share"),
                  *tsa = resolution_find(resolution, "ets.tsa");
    const Setting *classes = resolution_find(resolution, "ets.prio-tc");
    const Path path = resolution_path(resolution);
    int priority = path_route(&path).priority;
    if (!share || !classes || priority == PRIORITY_UNKNOWN)
        return;

    uint64_t tc = classes->want.each[priority];
    if (share->want.each[tc] == 0 && (!tsa || tsa->want.each[tc] == IEEE_8021QAZ_TSA_ETS))
        report_warning(resolution->reporter, resolution_origin(resolution, share)->place,
                       "ets.share: RoCE's priority %d is in class %" PRIu64
                       ", whose share is 0, so it gets only what the "
                       "others leave; shares go by class, not by priority",
                       priority, tc);
}

/* A warning, since such files were accepted once. The keys fail on a port that does not have both already. */
static void warn_of_cleared_value(const Resolution *resolution, const char *toggle_name, uint64_t off,
                                  const char *value_name)
{
    const Setting *toggle = resolution_find(resolution, toggle_name),
                  *value = resolution_find(resolution, value_name);
    if (toggle && value && toggle->want.number == off && value->want.number != 0)
        report_warning(resolution->reporter, blame(resolution, toggle, value),
                       "%s: %" PRIu64 " clears %s, which is to be %" PRIu64 "; write %s: 0", toggle_name, off,
                       value_name, value->want.number, value_name);
}

static void warn(const Resolution *resolution)
{
    warn_of_tos(resolution, "tos");
    warn_of_tos(resolution, "force-tos");
    warn_of_lossy_tos(resolution);
    warn_of_starved_class(resolution);
    warn_of_cleared_value(resolution, "ecn.params.np_cnp_prio_mode", 1, "ecn.cnp-priority");
    warn_of_cleared_value(resolution, "ecn.params.rtt_resp_dscp_valid", 0, "ecn.params.rtt_resp_dscp");
}

void resolution_check(Resolution *resolution)
{
    check_trust(resolution);
    check_lossless_priority(resolution);
    check_pause(resolution);
    check_shares(resolution);
    check_buffers(resolution);
    if (!resolution->port)
        warn(resolution);
}
