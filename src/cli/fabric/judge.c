/* Which links of a subnet are in trouble. */
#include <inttypes.h>

#include "roced/cli/fabric.h"
#include "roced/device/adapter.h"

/* Ports may offer 8 or 12 lanes, but cables have 4. */
#define USUAL_LANES 4

static const struct {
    const char *name;
    unsigned megabits;
} speeds[SPEED_COUNT] = {
    [SPEED_SDR] = {"SDR", 2500},   [SPEED_DDR] = {"DDR", 5000},  [SPEED_QDR] = {"QDR", 10000},
    [SPEED_FDR] = {"FDR", 14000},  [SPEED_EDR] = {"EDR", 25000}, [SPEED_HDR] = {"HDR", 50000},
    [SPEED_NDR] = {"NDR", 100000},
};

const char *lane_speed_name(LaneSpeed speed)
{
    return speeds[speed].name;
}

uint64_t link_mode_rate(LinkMode mode)
{
    return (uint64_t)mode.lanes * speeds[mode.speed].megabits * 1000;
}

char *link_mode_format(LinkMode mode)
{
    return xasprintf("%g Gb/s (%uX %s)", (double)link_mode_rate(mode) / 1e6, mode.lanes,
                     speeds[mode.speed].name);
}

char *guid_format(uint64_t guid)
{
    return xasprintf("0x%016" PRIx64, guid);
}

static bool is_narrow(const FabricLink *link)
{
    /* HDR100 and NDR200 run on two lanes by design. */
    unsigned expected = link->mode.speed >= SPEED_HDR ? 2 : USUAL_LANES;
    return link->mode.lanes < MIN(expected, link->best.lanes);
}

static bool is_same_end(json_object *recorded, const LinkEnd *end)
{
    if (json_get_number(recorded, "port") != end->port)
        return false;
    AUTO_FREE char *guid = guid_format(end->node->guid);
    return streq_ptr(json_get_string(recorded, "guid"), guid);
}

static bool has_been_up(const FabricLink *link, json_object *baseline)
{
    /* The link may be up now, with a peer that does not answer. */
    if (link->physical_state == PHYSICAL_STATE_LINK_UP)
        return true;
    /* A port that is down in the baseline too is unused, not broken. */
    if (!baseline)
        return link->physical_state != PHYSICAL_STATE_DISABLED &&
               (link->a.counters.has_received || link->a.counters.values[COUNTER_LINK_DOWNED] > 0);

    json_object *links = json_get(baseline, "links");
    JSON_FOREACH(old, links)
        if (json_get(old, "b") &&
            (is_same_end(json_get(old, "a"), &link->a) || is_same_end(json_get(old, "b"), &link->a)))
            return true;
    return false;
}

void fabric_judge(Fabric *fabric, const FabricCriteria *criteria)
{
    LaneSpeed fastest = SPEED_SDR;
    VEC_FOREACH(link, &fabric->links)
        fastest = MAX(fastest, link->mode.speed);

    VEC_FOREACH(link, &fabric->links) {
        memset(link->problems, 0, sizeof(link->problems));
        if (!link->b.node) {
            link->problems[LINK_DOWN] = has_been_up(link, criteria->baseline);
            continue;
        }
        link->problems[LINK_INACTIVE] = link->state < PORT_STATE_ACTIVE;
        link->problems[LINK_NARROW] = is_narrow(link);
        link->problems[LINK_SLOW] = criteria->min_rate ? link_mode_rate(link->mode) < criteria->min_rate
                                                       : link->mode.speed < MIN(link->best.speed, fastest);
        link->problems[LINK_ERRORS] = port_counters_worst(&link->a.counters) > criteria->tolerated_errors ||
                                      port_counters_worst(&link->b.counters) > criteria->tolerated_errors;
    }
}

bool link_has_problem(const FabricLink *link)
{
    return memchr(link->problems, true, sizeof(link->problems)) != NULL;
}

bool fabric_is_healthy(const Fabric *fabric)
{
    VEC_FOREACH(link, &fabric->links)
        if (link_has_problem(link))
            return false;
    return fabric->manager.master;
}

const char *link_problem_name(LinkProblem problem)
{
    static const char *const names[LINK_PROBLEM_COUNT] = {
        [LINK_DOWN] = "down", [LINK_INACTIVE] = "inactive", [LINK_NARROW] = "narrow",
        [LINK_SLOW] = "slow", [LINK_ERRORS] = "errors",
    };
    return names[problem];
}

static void describe_errors(Text *text, const LinkEnd *end)
{
    if (port_counters_worst(&end->counters) == 0)
        return;
    AUTO_FREE char *counters = port_counters_describe(&end->counters);
    text_separate(text, "; ");
    text_addf(text, "errors at %s: %s", end->node->name, counters);
}

char *link_describe_problems(const FabricLink *link)
{
    AUTO_TEXT text = {0};
    if (link->problems[LINK_DOWN])
        text_add(&text, link->physical_state == PHYSICAL_STATE_LINK_UP ? "down: the peer does not answer"
                                                                       : "down: it has been up before");
    if (link->problems[LINK_INACTIVE])
        text_add(&text, "inactive: no subnet manager has configured it");
    if (link->problems[LINK_NARROW]) {
        text_separate(&text, "; ");
        text_addf(&text, "narrow: %u of %u lanes", link->mode.lanes, MIN(link->best.lanes, USUAL_LANES));
    }
    if (link->problems[LINK_SLOW]) {
        text_separate(&text, "; ");
        text_add(&text, "slow");
        if (link->best.speed > link->mode.speed)
            text_addf(&text, ": both ends can do %s", lane_speed_name(link->best.speed));
    }
    if (link->problems[LINK_ERRORS]) {
        describe_errors(&text, &link->a);
        describe_errors(&text, &link->b);
    }
    return text_take(&text);
}

char *subnet_manager_describe(const SubnetManager *manager)
{
    if (manager->lid == 0)
        return xstrdup("none has configured this port");
    AUTO_FREE char *where = manager->node ? xasprintf("%s (LID %u)", manager->node->name, manager->lid)
                                          : xasprintf("LID %u", manager->lid);
    if (!manager->answers)
        return xasprintf("%s does not answer; links stay active, but none can join or recover", where);
    return xasprintf("%s answers, %s, with priority %u", where,
                     manager->master ? "as master" : "but not as master", manager->priority);
}
