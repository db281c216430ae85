#include "roced/tools/neighbors/compare.h"

#define ROCE_V1_ETHERTYPE 0x8915
#define ROCE_V2_UDP_PORT 4791

void comparison_done(Comparison *comparison)
{
    VEC_FOREACH(mismatch, &comparison->mismatches)
        free(mismatch->message);
    VEC_FREE(&comparison->mismatches);
    strv_done(&comparison->agreed);
    strv_done(&comparison->unknown);
}

PRINTF_LIKE(2, 3) static void differ(Comparison *comparison, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvasprintf(format, arguments);
    va_end(arguments);
    VEC_PUSH(&comparison->mismatches, (Mismatch){.message = message});
}

char *eight_format(const uint8_t values[PRIORITIES], const char *(*name_of)(uint8_t))
{
    AUTO_TEXT text = {0};

    for (unsigned i = 0; i < PRIORITIES; i++) {
        text_separate(&text, ", ");
        if (name_of)
            text_add(&text, name_of(values[i]));
        else
            text_addf(&text, "%u", values[i]);
    }
    return xasprintf("[%s]", text_string(&text));
}

static int roce_priority(const PortQos *host)
{
    return host->tos == TOS_NONE ? PRIORITY_UNKNOWN
                                 : flow_control_priority(&host->path.flow_control, host->tos);
}

/* The functions for one topic return whether there was anything to compare. */

static bool compare_pfc(const Neighbor *neighbor, const PortQos *host, Comparison *result)
{
    const Dcbx *dcbx = &neighbor->dcbx;
    const FlowControl *port = &host->path.flow_control;

    if (!dcbx->has_pfc || !port->pfc_known)
        return false;
    if (dcbx->pfc == port->pfc)
        return true;

    AUTO_FREE char *theirs = priorities_format(dcbx->pfc);
    AUTO_FREE char *ours = priorities_format(port->pfc);
    int roce = roce_priority(host);
    if (roce != PRIORITY_UNKNOWN && priority_in(dcbx->pfc ^ port->pfc, (unsigned)roce))
        differ(result, "the neighbor has PFC on %s, this host on %s: RoCE's priority %d is not lossless",
               theirs, ours, roce);
    else
        differ(result, "the neighbor has PFC on %s, this host on %s", theirs, ours);
    return true;
}

/* Class 15 of CEE, which IEEE agents pass on, is strict and has no row in the tables. */
static uint8_t tsa_of(const EtsTables *ets, unsigned priority)
{
    return ets->prio_tc[priority] < PRIORITIES ? ets->tsa[ets->prio_tc[priority]] : ETS_STRICT;
}

static uint8_t share_of(const EtsTables *ets, unsigned priority)
{
    return tsa_of(ets, priority) == ETS_SHARED ? ets->share[ets->prio_tc[priority]] : 0;
}

/* The two sides may number their classes differently. What counts is which priorities share one. */
static bool grouped_alike(const EtsTables *a, const EtsTables *b)
{
    for (unsigned first = 0; first < PRIORITIES; first++)
        for (unsigned second = 0; second < first; second++) {
            bool both_strict = tsa_of(a, first) == ETS_STRICT && tsa_of(a, second) == ETS_STRICT;
            if (!both_strict &&
                (a->prio_tc[first] == a->prio_tc[second]) != (b->prio_tc[first] == b->prio_tc[second]))
                return false;
        }
    return true;
}

static bool leaves_it_to_the_vendor(const EtsTables *ets)
{
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (tsa_of(ets, priority) != ETS_VENDOR)
            return false;
    return true;
}

static bool divides_bandwidth(const EtsTables *ets)
{
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        if (share_of(ets, priority) > 0 && share_of(ets, priority) < 100)
            return true;
    return false;
}

static void differ_in_table(Comparison *result, const char *what, const uint8_t *theirs, const uint8_t *ours,
                            const char *(*name_of)(uint8_t))
{
    AUTO_FREE char *their_text = eight_format(theirs, name_of);
    AUTO_FREE char *our_text = eight_format(ours, name_of);

    differ(result, "the neighbor has %s %s, this host %s", what, their_text, our_text);
}

static bool compare_ets(const Neighbor *neighbor, const PortQos *host, Comparison *result)
{
    const Dcbx *dcbx = &neighbor->dcbx;
    /* The recommendation is what the neighbor wants this host to use. */
    const EtsTables *theirs = dcbx->has_recommendation ? &dcbx->recommendation : &dcbx->ets;
    const EtsTables *ours = &host->ets;

    if (!(dcbx->has_ets || dcbx->has_recommendation) || !host->has_ets || leaves_it_to_the_vendor(theirs))
        return false;
    if (leaves_it_to_the_vendor(ours)) {
        if (!divides_bandwidth(theirs))
            return false;
        AUTO_FREE char *classes = eight_format(theirs->prio_tc, NULL);
        AUTO_FREE char *shares = eight_format(theirs->share, NULL);
        differ(result, "the neighbor has ets.prio-tc %s and ets.share %s; this host has no ETS set", classes,
               shares);
        return true;
    }

    bool tsa_differs = false;
    bool share_differs = false;
    for (unsigned priority = 0; priority < PRIORITIES; priority++) {
        if (tsa_of(theirs, priority) != tsa_of(ours, priority))
            tsa_differs = true;
        else if (share_of(theirs, priority) != share_of(ours, priority))
            share_differs = true;
    }
    if (!grouped_alike(theirs, ours) ||
        ((tsa_differs || share_differs) && memcmp(theirs->prio_tc, ours->prio_tc, PRIORITIES) != 0))
        differ_in_table(result, "ets.prio-tc", theirs->prio_tc, ours->prio_tc, NULL);
    if (tsa_differs && memcmp(theirs->tsa, ours->tsa, PRIORITIES) != 0)
        differ_in_table(result, "ets.tsa", theirs->tsa, ours->tsa, tsa_name);
    if (share_differs && memcmp(theirs->share, ours->share, PRIORITIES) != 0)
        differ_in_table(result, "ets.share", theirs->share, ours->share, NULL);
    return true;
}

static bool is_roce(const LldpApp *app, unsigned roce_version)
{
    if (roce_version == 1)
        return app->selector == APP_ETHERTYPE && app->protocol == ROCE_V1_ETHERTYPE;
    return (app->selector == APP_UDP_PORT || app->selector == APP_ANY_PORT) &&
           app->protocol == ROCE_V2_UDP_PORT;
}

static bool compare_dscp(const Neighbor *neighbor, const PortQos *host, Comparison *result)
{
    const FlowControl *port = &host->path.flow_control;
    /* An entry may be repeated with several priorities, of which any will do. */
    uint8_t allowed[DSCPS] = {0};
    uint8_t allowed_for_roce = 0;
    bool maps_dscp = false;
    bool compared = false;

    for (size_t i = 0; i < neighbor->dcbx.apps.count; i++) {
        const LldpApp *app = &neighbor->dcbx.apps.items[i];
        if (app->selector == APP_DSCP && app->protocol < DSCPS) {
            allowed[app->protocol] |= (uint8_t)(1U << app->priority);
            maps_dscp = true;
        } else if (is_roce(app, host->roce_version)) {
            allowed_for_roce |= (uint8_t)(1U << app->priority);
        }
    }

    if (maps_dscp && port->trust_known && !port->trusts_dscp) {
        differ(result, "the neighbor maps DSCP to priorities, but this host trusts PCP");
        return true;
    }
    for (unsigned dscp = 0; dscp < DSCPS; dscp++) {
        int ours = flow_control_priority(port, (int)(dscp << 2));
        if (allowed[dscp] == 0 || ours == PRIORITY_UNKNOWN)
            continue;
        compared = true;
        AUTO_FREE char *theirs = priorities_format(allowed[dscp]);
        if (!priority_in(allowed[dscp], (unsigned)ours))
            differ(result, "the neighbor puts DSCP %u on priority %s, this host on %d", dscp, theirs, ours);
    }

    int roce = roce_priority(host);
    if (allowed_for_roce == 0 || roce == PRIORITY_UNKNOWN)
        return compared;
    AUTO_FREE char *theirs = priorities_format(allowed_for_roce);
    if (!priority_in(allowed_for_roce, (unsigned)roce))
        differ(result, "the neighbor wants RoCE on priority %s, but this host's ToS %d (DSCP %u) leads to %d",
               theirs, host->tos, TOS_TO_DSCP(host->tos), roce);
    return true;
}

/* Vendors differ in whether the size counts the headers, and a larger one does no harm. */
static bool compare_frame_size(const Neighbor *neighbor, const PortQos *host, Comparison *result)
{
    if (neighbor->max_frame == 0 || host->mtu == 0)
        return false;
    if (neighbor->max_frame < host->mtu)
        differ(result, "the neighbor takes frames of up to %u bytes, but this host's MTU is %u",
               neighbor->max_frame, host->mtu);
    return true;
}

Comparison neighbor_compare(const Neighbor *neighbor, const PortQos *host)
{
    static const struct {
        const char *name;
        bool (*compare)(const Neighbor *neighbor, const PortQos *host, Comparison *result);
    } topics[] = {
        {"pfc", compare_pfc},
        {"ets", compare_ets},
        {"dscp", compare_dscp},
        {"frame-size", compare_frame_size},
    };
    Comparison result = {0};

    for (size_t i = 0; i < ELEMENTSOF(topics); i++) {
        size_t before = result.mismatches.count;
        if (!topics[i].compare(neighbor, host, &result))
            strv_add(&result.unknown, topics[i].name);
        else if (result.mismatches.count == before)
            strv_add(&result.agreed, topics[i].name);
        for (size_t added = before; added < result.mismatches.count; added++)
            result.mismatches.items[added].topic = topics[i].name;
    }
    return result;
}
