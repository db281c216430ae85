#include "roced/health/vitals.h"

#include <inttypes.h>

#include "roced/base/digest.h"
#include "roced/engine/link-state.h"
#include "roced/health/symptom.h"

static void trace_done(Trace *trace)
{
    free(trace->detail);
    free(trace->fix);
    *trace = (Trace){0};
}

void vitals_done(Vitals *vitals)
{
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        trace_done(&vitals->life.traces[kind]);
    free(vitals->life.pcie_trouble);
    free(vitals->life.counters);
    vitals->life = (Life){0};
}

void vitals_follow_port(Vitals *vitals, uint64_t incarnation)
{
    if (incarnation == vitals->life.incarnation)
        return;
    vitals_done(vitals);
    vitals->life.incarnation = incarnation;
}

static void leave_trace(Life *life, FindingKind kind, const char *detail, const char *fix, uint64_t count,
                        usec_t now)
{
    Trace *trace = &life->traces[kind];
    trace->total += count;
    if (trace->seen_at == now) {
        trace->count += count;
        string_take(&trace->detail, xasprintf("%s; %s", trace->detail, detail));
        return;
    }
    trace->seen_at = now;
    trace->count = count;
    string_set(&trace->detail, detail);
    string_set(&trace->fix, fix);
}

static void note_losses(Life *life, uint64_t losses, usec_t now)
{
    for (uint64_t i = 0; i < MIN(losses, FLAPPING_LOSSES); i++) {
        memmove(life->lost_at + 1, life->lost_at, sizeof(life->lost_at) - sizeof(usec_t));
        life->lost_at[0] = now;
    }

    usec_t oldest = life->lost_at[FLAPPING_LOSSES - 1];
    if (oldest > 0 && now - oldest <= FLAPPING_WINDOW && life->traces[FINDING_LINK_FLAPPING].seen_at != now)
        leave_trace(life, FINDING_LINK_FLAPPING, "the link went down 3 times within 10 minutes",
                    "reseat or replace the cable and its transceivers, and read the switch's log", 0, now);
}

LinkNews vitals_follow_link(Vitals *vitals, const LinkReading *reading, usec_t now)
{
    Life *life = &vitals->life;
    LinkNews news = {
        .had_link = life->link_seen ? life->has_link : reading->has_link,
        .has_link = reading->has_link,
        .losses = life->link_seen && reading->losses > life->losses ? reading->losses - life->losses : 0,
        .own = reading->retraining || reading->own_flaps != vitals->own_flaps || now < life->excused_until,
        .old_rate = vitals->rate,
        .new_rate = reading->rate ?: vitals->rate,
    };

    if (news.losses > 0 && !news.own)
        note_losses(life, news.losses, now);
    life->link_bounced |= news.losses > 0 || news.has_link != news.had_link;
    life->interrupted |= news.losses > 0 && news.own;
    life->link_seen = true;
    life->has_link = reading->has_link;
    life->losses = reading->losses;
    vitals->had_link |= reading->has_link;
    vitals->own_flaps = reading->own_flaps;
    vitals->rate = news.new_rate;
    return news;
}

void vitals_note_interruption(Vitals *vitals, usec_t now)
{
    vitals->life.excused_until = now + FLAP_SHOWS_WITHIN;
    vitals->life.interrupted = true;
}

/* Nothing is known of what a counter saw before it wrapped or was reset. Returns whether any was. */
static bool drop_fallen(Counters *moved, const Counters *earlier, const Counters *later)
{
    bool any = false;
    for (unsigned row = 0; row < COUNTER_ROWS; row++)
        for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
            if (moved->at[row][kind].known && later->at[row][kind].value < earlier->at[row][kind].value) {
                moved->at[row][kind].value = 0;
                any = true;
            }
    return any;
}

static void find_link_errors(Life *life, const Counter *moved, usec_t span, usec_t now)
{
    static const CounterKind kinds[] = {COUNTER_CRC_ERRORS, COUNTER_SYMBOL_ERRORS, COUNTER_FEC_UNCORRECTABLE};
    AUTO_TEXT text = {0};
    uint64_t count = 0;

    for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
        if (moved[kinds[i]].value > 0) {
            count += moved[kinds[i]].value;
            text_separate(&text, ", ");
            text_addf(&text, "%" PRIu64 " %s", moved[kinds[i]].value, counter_label(kinds[i]));
        }
    if (text.length == 0)
        return;
    text_addf(&text, " in %" PRIu64 " s", MAX((span + USEC_PER_SEC / 2) / USEC_PER_SEC, 1));
    leave_trace(life, FINDING_LINK_ERRORS, text_string(&text),
                "clean or replace the cable and its transceivers, and compare FEC with the switch", count,
                now);
}

static void judge_interval(Life *life, const Counters *counters, uint8_t pfc, bool shares_rdma, usec_t now)
{
    AUTO_SYMPTOMS symptoms = {0};
    Counters moved = counters_since(life->counters, counters);
    bool fell = drop_fallen(&moved, life->counters, counters);
    usec_t span = now - life->counted_at;

    /* A port drops packets while it is being set, and counts errors while its link trains. */
    symptoms_from_rates(&moved, span, &symptoms);
    symptoms_from_counts(&moved, life->interrupted || pfc != life->counted_pfc ? 0 : pfc, shares_rdma,
                         &symptoms);
    if (!life->link_bounced)
        find_link_errors(life, moved.at[COUNTER_WHOLE_PORT], span, now);

    VEC_FOREACH(symptom, &symptoms) {
        FindingKind kind = finding_called(symptom->code);
        /* This one compares counters with each other. */
        if (kind != FINDING_RDMA_ON_LOSSY || !fell)
            leave_trace(life, kind, symptom->what, symptom->advice, symptom->count, now);
    }
}

void vitals_follow_counters(Vitals *vitals, const Counters *counters, uint8_t pfc, bool shares_rdma,
                            usec_t now)
{
    Life *life = &vitals->life;
    if (life->counters && now > life->counted_at)
        judge_interval(life, counters, pfc, shares_rdma, now);

    life->counters = life->counters ?: NEW(Counters);
    *life->counters = *counters;
    life->counted_at = now;
    life->counted_pfc = pfc;
    life->interrupted = now < life->excused_until;
    life->link_bounced = !life->has_link;
}

void vitals_expire(Vitals *vitals, usec_t clear_after, usec_t now)
{
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++) {
        Trace *trace = &vitals->life.traces[kind];
        /* Only a later reading of the counters shows that they were quiet. */
        usec_t quiet_until =
            kind == FINDING_LINK_FLAPPING || !vitals->life.counters ? now : vitals->life.counted_at;
        if (trace->seen_at > 0 && quiet_until >= trace->seen_at + clear_after)
            trace_done(trace);
    }
}

void vitals_clear(Vitals *vitals)
{
    Life *life = &vitals->life;
    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        trace_done(&life->traces[kind]);
    memset(life->lost_at, 0, sizeof(life->lost_at));
    /* What has been counted since the last poll is as old as what is cleared. */
    free(TAKE(life->counters));
    vitals->had_link = life->has_link;
}

uint64_t vitals_digest(const Vitals *vitals)
{
    const Life *life = &vitals->life;
    const uint64_t numbers[] = {vitals->had_link, vitals->rate,   vitals->own_flaps, life->incarnation,
                                life->link_seen,  life->has_link, life->losses};
    uint64_t digest = digest_string(DIGEST_START, vitals->id);
    digest = digest_bytes(digest, numbers, sizeof(numbers));
    digest = digest_bytes(digest, life->lost_at, sizeof(life->lost_at));
    /* A trace's texts change only with its time. */
    return digest_bytes(digest, life->traces, sizeof(life->traces));
}

json_object *vitals_pack(const Vitals *vitals, bool with_counters)
{
    const Life *life = &vitals->life;
    json_object *object = json_new_object();
    json_set_string(object, "id", vitals->id);
    json_set_bool(object, "had_link", vitals->had_link);
    json_set_number(object, "rate", vitals->rate);
    json_set_number(object, "own_flaps", vitals->own_flaps);
    json_set_number(object, "incarnation", life->incarnation);
    json_set_bool(object, "link_seen", life->link_seen);
    json_set_bool(object, "has_link", life->has_link);
    json_set_number(object, "losses", life->losses);

    json_object *lost_at = json_set(object, "lost_at", json_new_array());
    for (size_t i = 0; i < FLAPPING_LOSSES; i++)
        json_push(lost_at, must(json_object_new_uint64(life->lost_at[i])));

    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++)
        if (life->traces[kind].seen_at > 0) {
            json_object *trace = json_set(object, finding_name(kind), json_new_object());
            json_set_number(trace, "seen_at", life->traces[kind].seen_at);
            json_set_string(trace, "detail", life->traces[kind].detail);
            json_set_number(trace, "count", life->traces[kind].count);
            json_set_number(trace, "total", life->traces[kind].total);
            json_set_string(trace, "fix", life->traces[kind].fix);
        }

    if (with_counters && life->counters) {
        json_set(object, "counters", counters_to_json(life->counters));
        json_set_number(object, "counted_at", life->counted_at);
        json_set_number(object, "counted_pfc", life->counted_pfc);
        json_set_bool(object, "link_bounced", life->link_bounced);
        json_set_bool(object, "interrupted", life->interrupted);
    }
    return object;
}

Vitals vitals_unpack(json_object *packed)
{
    Vitals vitals = {
        .had_link = json_get_bool(packed, "had_link"),
        .rate = json_get_number(packed, "rate"),
        .own_flaps = json_get_number(packed, "own_flaps"),
        .life = {.incarnation = json_get_number(packed, "incarnation"),
                 .link_seen = json_get_bool(packed, "link_seen"),
                 .has_link = json_get_bool(packed, "has_link"),
                 .losses = json_get_number(packed, "losses"),
                 .counted_at = json_get_number(packed, "counted_at"),
                 .counted_pfc = (uint8_t)json_get_number(packed, "counted_pfc"),
                 .link_bounced = json_get_bool(packed, "link_bounced"),
                 .interrupted = json_get_bool(packed, "interrupted")},
    };
    Life *life = &vitals.life;
    STRING_COPY(vitals.id, json_get_string(packed, "id"));

    json_object *lost_at = json_get(packed, "lost_at");
    for (size_t i = 0; i < MIN(json_length(lost_at), FLAPPING_LOSSES); i++)
        life->lost_at[i] = json_object_get_uint64(json_object_array_get_idx(lost_at, i));

    for (FindingKind kind = 0; kind < FINDING_KINDS; kind++) {
        json_object *trace = json_get(packed, finding_name(kind));
        if (json_get_number(trace, "seen_at") > 0)
            life->traces[kind] =
                (Trace){json_get_number(trace, "seen_at"), xstrdup(json_get_string(trace, "detail")),
                        xstrdup(json_get_string(trace, "fix")), json_get_number(trace, "count"),
                        json_get_number(trace, "total")};
    }

    if (json_get(packed, "counters")) {
        life->counters = NEW(Counters);
        *life->counters = counters_from_json(json_get(packed, "counters"));
    }
    return vitals;
}
