#include "roced/report/counter-metrics.h"

#include <inttypes.h>

#include "roced/report/metrics.h"

#define SERIES_MAX 3

typedef struct Family {
    const char *name;
    const char *help;
    struct {
        const char *labels; /* NULL ends the list */
        CounterKind kind;
    } series[SERIES_MAX];
    bool by_priority;
    bool seconds; /* counted in microseconds */
} Family;

#define RX ",direction=\"rx\""
#define TX ",direction=\"tx\""

static const Family families[] = {
    {"roced_priority_bytes_total",
     "Bytes on a priority.",
     {{RX, COUNTER_RX_BYTES}, {TX, COUNTER_TX_BYTES}},
     .by_priority = true},
    {"roced_pause_frames_total",
     "PFC frames for a priority.",
     {{RX, COUNTER_RX_PAUSES}, {TX, COUNTER_TX_PAUSES}},
     .by_priority = true},
    {"roced_pause_seconds_total",
     "Time for which a priority was paused by the peer (rx) or paused it (tx).",
     {{RX, COUNTER_RX_PAUSE_USEC}, {TX, COUNTER_TX_PAUSE_USEC}},
     .by_priority = true,
     .seconds = true},
    {"roced_priority_discards_total",
     "Packets of a priority that the port received and dropped.",
     {{"", COUNTER_RX_DISCARDS}},
     .by_priority = true},
    {"roced_pause_storms_total",
     "Times that the NIC stalled while it sent pause frames.",
     {{",severity=\"warning\"", COUNTER_STORM_WARNINGS}, {",severity=\"error\"", COUNTER_STORM_ERRORS}}},
    {"roced_rdma_packets_total",
     "Packets of the RDMA device.",
     {{RX, COUNTER_RDMA_RX_PACKETS}, {TX, COUNTER_RDMA_TX_PACKETS}}},
    {"roced_ecn_marked_packets_total",
     "RoCE packets that arrived with an ECN mark.",
     {{"", COUNTER_ECN_MARKED}}},
    {"roced_cnp_total",
     "Congestion notifications handled (rx) or sent (tx).",
     {{RX, COUNTER_CNP_HANDLED}, {TX, COUNTER_CNP_SENT}}},
    {"roced_out_of_sequence_packets_total",
     "RDMA packets that arrived after a gap.",
     {{"", COUNTER_OUT_OF_SEQUENCE}}},
    {"roced_retransmissions_total",
     "Times that the RDMA device had to send again.",
     {{",cause=\"nak\"", COUNTER_SEQUENCE_NAKS},
      {",cause=\"timeout\"", COUNTER_ACK_TIMEOUTS},
      {",cause=\"other\"", COUNTER_RETRANSMISSIONS}}},
    {"roced_out_of_buffer_total",
     "RDMA packets that found no buffer of the application.",
     {{"", COUNTER_OUT_OF_BUFFER}}},
    {"roced_discards_total",
     "Packets that the port dropped, on any priority.",
     {{RX, COUNTER_RX_DISCARDS}, {TX, COUNTER_TX_DISCARDS}}},
    {"roced_priority_host_discards_total",
     "Packets of a priority that were dropped on their way into the host.",
     {{",cause=\"buffer\"", COUNTER_HOST_BUFFER_DISCARDS},
      {",cause=\"congestion\"", COUNTER_HOST_CONGESTION_DISCARDS}},
     .by_priority = true},
    {"roced_link_errors_total",
     "Errors on the wire that were not corrected.",
     {{",kind=\"crc\"", COUNTER_CRC_ERRORS},
      {",kind=\"symbol\"", COUNTER_SYMBOL_ERRORS},
      {",kind=\"fec\"", COUNTER_FEC_UNCORRECTABLE}}},
    {"roced_fec_corrected_bits_total", "Bits that FEC corrected.", {{"", COUNTER_FEC_CORRECTED_BITS}}},
};

static void add_row(Text *text, const Family *family, const char *port, unsigned row, const Counter *counters)
{
    for (size_t i = 0; i < SERIES_MAX && family->series[i].labels; i++) {
        Counter counter = counters[family->series[i].kind];
        if (!counter.known)
            continue;

        text_addf(text, "%s{port=\"%s\"", family->name, port);
        if (family->by_priority)
            text_addf(text, ",priority=\"%u\"", row);
        text_addf(text, "%s} ", family->series[i].labels);
        if (family->seconds)
            text_addf(text, "%" PRIu64 ".%06" PRIu64 "\n", counter.value / USEC_PER_SEC,
                      counter.value % USEC_PER_SEC);
        else
            text_addf(text, "%" PRIu64 "\n", counter.value);
    }
}

void counter_metrics_format(Text *text, const Port *const *ports, const Counters *counters, size_t count)
{
    for (const Family *family = families; family < families + ELEMENTSOF(families); family++) {
        AUTO_TEXT samples = {0};

        for (size_t i = 0; i < count; i++) {
            AUTO_FREE char *port = metric_label(ports[i]->name);
            for (unsigned row = 0; row < COUNTER_ROWS; row++)
                if (family->by_priority == (row != COUNTER_WHOLE_PORT))
                    add_row(&samples, family, port, row, counters[i].at[row]);
        }
        if (samples.length > 0)
            text_addf(text, "# HELP %s %s\n# TYPE %s counter\n%s", family->name, family->help, family->name,
                      text_string(&samples));
    }
}

CounterKinds counter_metrics_kinds(void)
{
    CounterKinds kinds = 0;
    for (const Family *family = families; family < families + ELEMENTSOF(families); family++)
        for (size_t i = 0; i < SERIES_MAX && family->series[i].labels; i++)
            kinds |= COUNTER_BIT(family->series[i].kind);
    return kinds;
}
