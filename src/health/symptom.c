#include "roced/health/symptom.h"

#include <inttypes.h>

/* Paused for this much of the time, a priority is stuck rather than congested. */
#define STORM_SHARE 0.5
/* For drivers that do not count the time. A frame pauses a 100 Gbit/s link for 335 us at most, so a full
 * stop takes 3,000 a second, and ordinary congestion sends many short ones. */
#define STORM_FRAMES_PER_SEC 100000
/* Smaller differences are noise, since the counters are not read at one instant. */
#define STRAY_PACKETS_MIN 100
#define STRAY_SHARE 0.1

#define HOST_STALLS "this host does not take in what it receives; look at PCIe and memory"

typedef struct Direction {
    CounterKind packets;
    CounterKind rdma_packets;
    CounterKind cnps;
    CounterKind pauses;
    CounterKind pause_usec;
    const char *verb;
    const char *lossy_advice;
    const char *storm_advice;
} Direction;

static const Direction directions[] = {
    {COUNTER_TX_PACKETS, COUNTER_RDMA_TX_PACKETS, COUNTER_CNP_SENT, COUNTER_TX_PAUSES, COUNTER_TX_PAUSE_USEC,
     "sent", "an application uses the wrong ToS (see rocectl env), or the port does not trust DSCP",
     HOST_STALLS},
    {COUNTER_RX_PACKETS, COUNTER_RDMA_RX_PACKETS, COUNTER_CNP_HANDLED, COUNTER_RX_PAUSES,
     COUNTER_RX_PAUSE_USEC, "received", "the sender uses the wrong ToS, or a switch rewrites it",
     "the switch, or a host behind it, is stuck"},
};

void symptoms_done(Symptoms *symptoms)
{
    VEC_FOREACH(symptom, symptoms) {
        free(symptom->what);
        free(symptom->message);
    }
    VEC_FREE(symptoms);
}

PRINTF_LIKE(5, 6)
static Symptom *add(Symptoms *symptoms, const char *code, unsigned row, const char *advice,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *what = xvasprintf(format, arguments);
    va_end(arguments);
    return VEC_PUSH(symptoms, (Symptom){code, row, what, advice, xasprintf("%s; %s", what, advice)});
}

/* No NIC counts RDMA by priority. But what the RDMA device counted, and the lossless priorities did not,
 * must have gone elsewhere. */
static void find_strays(const Counters *counters, uint8_t pfc, bool shares_rdma, const Direction *direction,
                        Symptoms *ret)
{
    double lossless = 0;
    double lossy = 0;
    unsigned busiest = 0;
    uint64_t most = 0;

    for (unsigned priority = 0; priority < COUNTER_PRIORITIES; priority++) {
        uint64_t packets = counters->at[priority][direction->packets].value;
        if (pfc >> priority & 1) {
            lossless += (double)packets;
            continue;
        }
        lossy += (double)packets;
        if (packets > most) {
            most = packets;
            busiest = priority;
        }
    }

    /* CNPs have a lossy priority by design. */
    const Counter *port = counters->at[COUNTER_WHOLE_PORT];
    double rdma = (double)port[direction->rdma_packets].value - (double)port[direction->cnps].value;
    double strays = MIN(rdma - lossless, lossy);
    if (strays < STRAY_PACKETS_MIN || strays < rdma * STRAY_SHARE)
        return;
    /* The other legs may have carried the rest, so only a lossless priority that is all but idle tells. */
    if (shares_rdma && lossless > strays * STRAY_SHARE * STRAY_SHARE)
        return;
    add(ret, "rdma-on-lossy", busiest, direction->lossy_advice,
        "about %.0f%% of the RDMA packets %s had no PFC, most likely on priority %u", 100 * strays / rdma,
        direction->verb, busiest);
}

void symptoms_from_counts(const Counters *counters, uint8_t pfc, bool shares_rdma, Symptoms *ret)
{
    const Counter *port = counters->at[COUNTER_WHOLE_PORT];
    uint64_t warnings = port[COUNTER_STORM_WARNINGS].value;
    uint64_t errors = port[COUNTER_STORM_ERRORS].value;

    if (warnings > 0 || errors > 0)
        add(ret, "pause-storm", COUNTER_WHOLE_PORT, HOST_STALLS,
            "pause storm: the NIC stalled while it paused the switch (warnings: %" PRIu64
            ", pause given up: %" PRIu64 ")",
            warnings, errors);

    for (unsigned priority = 0; priority < COUNTER_PRIORITIES; priority++) {
        /* One packet may be counted in more than one of these. */
        const Counter *row = counters->at[priority];
        uint64_t discards =
            MAX(row[COUNTER_HOST_BUFFER_DISCARDS].value, row[COUNTER_HOST_CONGESTION_DISCARDS].value);
        discards = MAX(discards, row[COUNTER_RX_DISCARDS].value);
        if (pfc >> priority & 1 && discards > 0)
            add(ret, "lossless-drops", priority,
                "the switch ignores PFC, or cable-length or the buffer is too small",
                "drops on lossless priority %u (%" PRIu64 ")", priority, discards)
                ->count = discards;
    }

    /* A port without any PFC is taken to be lossy on purpose. */
    for (size_t i = 0; pfc != 0 && i < ELEMENTSOF(directions); i++)
        find_strays(counters, pfc, shares_rdma, &directions[i], ret);
}

static void find_storm(const Counter *counters, unsigned row, usec_t span, const Direction *direction,
                       Symptoms *ret)
{
    AUTO_FREE char *place =
        row == COUNTER_WHOLE_PORT ? xstrdup("the whole port") : xasprintf("priority %u", row);
    double share = (double)counters[direction->pause_usec].value / (double)span;
    double rate = (double)counters[direction->pauses].value * USEC_PER_SEC / (double)span;

    if (share >= STORM_SHARE)
        add(ret, "pause-storm", row, direction->storm_advice,
            "pause storm on %s: pause %s for %.0f%% of the time", place, direction->verb,
            100 * MIN(share, 1));
    else if (!counters[direction->pause_usec].known && rate >= STORM_FRAMES_PER_SEC)
        add(ret, "pause-storm", row, direction->storm_advice,
            "pause storm on %s: %.0f pause frames %s a second", place, rate, direction->verb);
}

void symptoms_from_rates(const Counters *moved, usec_t span, Symptoms *ret)
{
    for (unsigned row = 0; span > 0 && row < COUNTER_ROWS; row++)
        for (size_t i = 0; i < ELEMENTSOF(directions); i++)
            find_storm(moved->at[row], row, span, &directions[i], ret);
}

json_object *symptoms_to_json(const Symptoms *symptoms)
{
    json_object *array = json_new_array();

    for (size_t i = 0; i < symptoms->count; i++) {
        const Symptom *symptom = &symptoms->items[i];
        json_object *object = json_push(array, json_new_object());
        json_set_string(object, "code", symptom->code);
        json_set(object, "priority",
                 symptom->row == COUNTER_WHOLE_PORT ? NULL : must(json_object_new_int((int)symptom->row)));
        json_set_string(object, "message", symptom->message);
    }
    return array;
}
