#include "roced/cli/counter-view.h"

#include <inttypes.h>

#include "roced/cli/port-qos.h"

#define LABEL_WIDTH 32

/* In the order of the table's headings. */
static const CounterKind columns[] = {
    COUNTER_RX_BYTES,  COUNTER_TX_BYTES,      COUNTER_RX_PAUSES,   COUNTER_RX_PAUSE_USEC,
    COUNTER_TX_PAUSES, COUNTER_TX_PAUSE_USEC, COUNTER_RX_DISCARDS, COUNTER_RX_MARKED,
};

static char *format_scaled(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;

    for (; value >= 999.5 && step + 1 < ELEMENTSOF(prefixes); step++)
        value /= 1000;
    int decimals = (step > 0 && value < 99.95) + (step > 0 && value < 9.995);
    return xasprintf("%.*f %s%s", decimals, value, prefixes[step], unit);
}

char *format_bit_rate(double bits_per_sec)
{
    return format_scaled(bits_per_sec, "b/s");
}

static char *format_counter(CounterKind kind, Counter counter, usec_t span)
{
    double value = (double)counter.value;
    double seconds = (double)span / USEC_PER_SEC;

    if (!counter.known)
        return xstrdup("");
    if (counter.value == 0)
        return xstrdup("0");

    switch (kind) {
    case COUNTER_RX_BYTES:
    case COUNTER_TX_BYTES:
    case COUNTER_RDMA_RX_BYTES:
    case COUNTER_RDMA_TX_BYTES:
        return span ? format_bit_rate(8 * value / seconds) : format_scaled(value, "B");
    case COUNTER_RX_PAUSE_USEC:
    case COUNTER_TX_PAUSE_USEC:
        if (span)
            return xasprintf("%.1f%%", 100 * MIN(value / (double)span, 1));
        return counter.value < USEC_PER_SEC ? xasprintf("%.3f ms", value / USEC_PER_MSEC)
                                            : xasprintf("%.1f s", value / USEC_PER_SEC);
    default:
        if (span)
            return xasprintf("%.*f/s", value < 10 * seconds, value / seconds);
        return xasprintf("%" PRIu64, counter.value);
    }
}

/* Whether the driver counts by priority at all. */
static bool print_priorities(const Counters *counters, uint8_t pfc, usec_t span)
{
    AUTO_TABLE *table = table_new(">PRIO", "PFC", ">RX", ">TX", ">RX-PAUSES", ">RX-PAUSED", ">TX-PAUSES",
                                  ">TX-PAUSED", ">DISCARDS", ">MARKED", NULL);
    bool known = false;
    bool shown = false;

    for (unsigned priority = 0; priority < COUNTER_PRIORITIES; priority++) {
        const Counter *cells = counters->at[priority];
        bool lossless = priority_in(pfc, priority);
        bool counted = false;
        for (size_t i = 0; i < ELEMENTSOF(columns); i++) {
            known |= cells[columns[i]].known;
            counted |= cells[columns[i]].value > 0;
        }
        if (!counted && !lossless)
            continue;

        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%u", priority);
        row_set(row, 1, lossless ? COLOUR_GOOD : COLOUR_NONE, "%s", lossless ? "on" : "off");
        for (size_t i = 0; i < ELEMENTSOF(columns); i++) {
            AUTO_FREE char *text = format_counter(columns[i], cells[columns[i]], span);
            bool bad = lossless && columns[i] == COUNTER_RX_DISCARDS && cells[columns[i]].value > 0;
            row_set(row, 2 + i, bad ? COLOUR_BAD : COLOUR_NONE, "%s", text);
        }
        shown = true;
    }
    if (known && shown)
        table_print(table);
    else if (known)
        puts("No traffic on any priority.");
    return known;
}

/* Counters of congestion and loss are shown even at 0. */
static bool always_shown(CounterKind kind)
{
    return kind == COUNTER_ECN_MARKED || kind == COUNTER_CNP_SENT || kind == COUNTER_CNP_HANDLED ||
           kind == COUNTER_SEQUENCE_NAKS || kind == COUNTER_ACK_TIMEOUTS;
}

/* In two columns, down and then across. */
static void print_whole_port(const Counter *cells, usec_t span)
{
    CounterKind shown[COUNTER_KINDS];
    size_t count = 0;
    for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
        if (cells[kind].known && (cells[kind].value > 0 || always_shown(kind)))
            shown[count++] = kind;

    size_t rows = (count + 1) / 2;
    for (size_t row = 0; row < rows; row++) {
        for (size_t i = row; i < count; i += rows) {
            AUTO_FREE char *value = format_counter(shown[i], cells[shown[i]], span);
            printf("%s%-*s %12s", i == row ? "" : "    ", LABEL_WIDTH, counter_label(shown[i]), value);
        }
        putchar('\n');
    }
}

void print_counters(const Counters *counters, uint8_t pfc, usec_t span, const Symptoms *symptoms)
{
    if (!print_priorities(counters, pfc, span))
        puts("No counters by priority.");
    print_whole_port(counters->at[COUNTER_WHOLE_PORT], span);
    for (size_t i = 0; i < symptoms->count; i++)
        printf("%s! %s%s\n", colour_on(COLOUR_BAD), symptoms->items[i].message, colour_off());
}
