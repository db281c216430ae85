#include "roced/tools/test/report.h"

#include <inttypes.h>

#include "roced/cli/counter-view.h"

#define ENDS 2

typedef struct Verdict {
    const TestEnd *ends[ENDS];
    PriorityUsed priority_useds[ENDS];
    bool known;    /* at one end at least */
    bool lossless; /* at every end that knows */
    double best_bits_per_sec;
    bool checked;
    bool too_slow;
    bool strayed; /* RDMA missed the lossless priority of a port that has one */
} Verdict;

void test_report_done(TestReport *report)
{
    VEC_FREE(&report->measurements);
}

double test_line_rate(const Session *session)
{
    uint64_t own = session->local.end.rate_mbit;
    uint64_t peers = session->peer.rate_mbit;

    return 1e6 * (double)(own && peers ? MIN(own, peers) : MAX(own, peers));
}

char *format_message_size(uint64_t size)
{
    if (size % (1U << 20) == 0)
        return xasprintf("%" PRIu64 "M", size >> 20);
    if (size % (1U << 10) == 0)
        return xasprintf("%" PRIu64 "K", size >> 10);
    return xasprintf("%" PRIu64, size);
}

static char *format_share(double share)
{
    return xasprintf("%.*f%%", share < 0.01 ? 3 : 1, 100 * share);
}

static double required_rate(const TestReport *report)
{
    return report->min_bits_per_sec + report->min_share * test_line_rate(report->session);
}

static Verdict judge(const TestReport *report)
{
    const Session *session = report->session;
    Verdict verdict = {
        .ends = {&session->local.end, &session->peer},
        .lossless = true,
        .checked = required_rate(report) > 0,
    };
    double payload = 0;

    VEC_FOREACH(measurement, &report->measurements) {
        payload += measurement->payload;
        verdict.best_bits_per_sec = MAX(verdict.best_bits_per_sec, measurement->bits_per_sec);
    }
    verdict.too_slow = verdict.best_bits_per_sec < required_rate(report);

    for (size_t i = 0; i < ENDS; i++) {
        bool sent = (i == 0) != (session->spec.type == TEST_READ);
        PriorityUsed used = verdict.priority_useds[i] =
            test_end_priority_used(verdict.ends[i], sent, payload);
        bool lossy = used.known && !used.lossless;
        verdict.known |= used.known;
        verdict.lossless &= !lossy;
        verdict.strayed |= lossy && verdict.ends[i]->pfc != 0 && !test_is_tcp(&session->spec);
    }
    return verdict;
}

static bool has_passed(const Verdict *verdict)
{
    return !verdict->checked || (!verdict->too_slow && !verdict->strayed);
}

static void print_end(const char *label, const TestEnd *end)
{
    AUTO_FREE char *device = printable(end->device);

    printf("  %-6s%s", label, end->host);
    if (!isempty(end->name))
        printf(" %s", end->name);
    if (!isempty(device))
        printf(" (%s)", device);
    if (end->gid.roce_version != 0) {
        AUTO_FREE char *address = gid_format_address(&end->gid);
        printf(", GID %u (RoCE v%u, %s)", end->gid.index, end->gid.roce_version, address);
    }
    if (end->tos != TOS_NONE)
        printf(", ToS %d", end->tos);
    else if (end->gid.roce_version != 0)
        printf(", no ToS set");
    if (end->rate_mbit > 0) {
        AUTO_FREE char *rate = format_bit_rate(1e6 * (double)end->rate_mbit);
        printf(", %s", rate);
    }
    putchar('\n');
}

void test_print_ends(const Session *session)
{
    printf("%s%s%s, %s\n", colour_on(COLOUR_BOLD), test_program(&session->spec), colour_off(),
           session->spec.latency ? "latency" : "bandwidth");
    print_end("from", &session->local.end);
    print_end("to", &session->peer);
}

static void set_usec(Row *row, size_t column, double usec)
{
    if (usec > 0)
        row_set(row, column, COLOUR_NONE, "%.2f us", usec);
    else
        row_set(row, column, COLOUR_NONE, "-");
}

static void fill_latency(Row *row, const Measurement *measurement)
{
    const double values[] = {measurement->min_usec, measurement->typical_usec, measurement->average_usec,
                             measurement->p99_usec, measurement->max_usec};

    for (size_t i = 0; i < ELEMENTSOF(values); i++)
        set_usec(row, 1 + i, values[i]);
}

static void fill_bandwidth(Row *row, const Measurement *measurement, double line_rate)
{
    AUTO_FREE char *rate = format_bit_rate(measurement->bits_per_sec);
    AUTO_FREE char *share = line_rate > 0 ? format_share(measurement->bits_per_sec / line_rate) : NULL;
    AUTO_FREE char *messages =
        measurement->messages_per_sec > 0 ? xasprintf("%.0f", measurement->messages_per_sec) : NULL;

    row_set(row, 1, COLOUR_NONE, "%s", rate);
    row_set(row, 2, COLOUR_NONE, "%s", strempty(share));
    row_set(row, 3, COLOUR_NONE, "%s", strempty(messages));
}

void test_print_table(const TestReport *report)
{
    bool latency = report->session->spec.latency;
    AUTO_TABLE *table = latency ? table_new(">SIZE", ">MIN", ">TYPICAL", ">AVERAGE", ">99%", ">MAX", NULL)
                                : table_new(">SIZE", ">BANDWIDTH", ">OF-LINE-RATE", ">MESSAGES/S", NULL);

    VEC_FOREACH(measurement, &report->measurements) {
        AUTO_FREE char *size = format_message_size(measurement->size);
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", size);
        if (latency)
            fill_latency(row, measurement);
        else
            fill_bandwidth(row, measurement, test_line_rate(report->session));
    }
    putchar('\n');
    table_print(table);
}

static Symptoms symptoms_of(const TestEnd *end)
{
    Symptoms symptoms = {0};

    /* The counters of a bond's legs were summed. */
    symptoms_from_counts(&end->moved, end->pfc, false, &symptoms);
    return symptoms;
}

static void print_priority_used(const Verdict *verdict, bool tcp)
{
    static const char *const places[ENDS] = {"Here", "At the peer"};

    for (size_t i = 0; i < ENDS; i++) {
        const PriorityUsed *used = &verdict->priority_useds[i];
        Colour colour = used->lossless                  ? COLOUR_GOOD
                        : tcp || !verdict->ends[i]->pfc ? COLOUR_NONE
                                                        : COLOUR_BAD;
        if (isempty(verdict->ends[i]->name) || verdict->ends[i]->infiniband)
            continue;
        if (used->known)
            printf("%s%s the traffic used priority %u, which is %s.%s\n", colour_on(colour), places[i],
                   used->priority, used->lossless ? "lossless" : "lossy", colour_off());
        else
            printf("%s the counters do not tell which priority the traffic used.\n", places[i]);
    }
}

static void print_check(const TestReport *report, const Verdict *verdict)
{
    AUTO_FREE char *best = format_bit_rate(verdict->best_bits_per_sec);
    AUTO_FREE char *required = format_bit_rate(required_rate(report));
    bool passed = has_passed(verdict);

    printf("%s%s%s: the best was %s, and at least %s was asked for%s.\n",
           colour_on(passed ? COLOUR_GOOD : COLOUR_BAD), passed ? "PASS" : "FAIL", colour_off(), best,
           required, verdict->strayed ? "; the traffic missed the lossless priority" : "");
}

static void print_as_text(const TestReport *report, const Verdict *verdict)
{
    const TestEnd *own = verdict->ends[0];
    const TestEnd *peer = verdict->ends[1];

    test_print_table(report);
    for (size_t i = 0; i < ENDS; i++) {
        const TestEnd *end = verdict->ends[i];
        if (isempty(end->name))
            continue;
        AUTO_SYMPTOMS symptoms = symptoms_of(end);
        printf("\n%sCounted meanwhile on %s %s%s\n", colour_on(COLOUR_BOLD), end->host, end->name,
               colour_off());
        print_counters(&end->moved, end->pfc, 0, &symptoms);
    }
    if (!isempty(own->name) || !isempty(peer->name) || verdict->checked)
        putchar('\n');
    if (!isempty(own->name) && streq_ptr(own->host, peer->host) && streq_ptr(own->name, peer->name))
        puts("Both ends are the same port, so nothing may have crossed a wire.");
    if (own->bonded || peer->bonded)
        puts("The line rate is that of one leg of the bond, which is all that one stream uses.");
    print_priority_used(verdict, test_is_tcp(&report->session->spec));
    if (verdict->checked)
        print_check(report, verdict);
}

/* 0 is null. */
static void set_real(json_object *object, const char *name, double value, int decimals)
{
    AUTO_FREE char *text = xasprintf("%.*f", decimals, value);

    json_set(object, name, value > 0 ? json_object_new_double_s(value, text) : NULL);
}

static json_object *measurement_to_json(const Measurement *measurement, bool latency, double line_rate)
{
    json_object *object = json_new_object();

    json_set_number(object, "size", measurement->size);
    if (latency) {
        set_real(object, "min_usec", measurement->min_usec, 2);
        set_real(object, "typical_usec", measurement->typical_usec, 2);
        set_real(object, "average_usec", measurement->average_usec, 2);
        set_real(object, "p99_usec", measurement->p99_usec, 2);
        set_real(object, "max_usec", measurement->max_usec, 2);
    } else {
        json_set_number(object, "bits_per_sec", (uint64_t)measurement->bits_per_sec);
        set_real(object, "share", line_rate > 0 ? measurement->bits_per_sec / line_rate : 0, 6);
        set_real(object, "messages_per_sec", measurement->messages_per_sec, 0);
    }
    return object;
}

static void print_as_json(const TestReport *report, const Verdict *verdict)
{
    static const char *const names[ENDS] = {"local", "peer"};
    const Session *session = report->session;
    AUTO_JSON *root = json_new_object();

    json_set_string(root, "type", test_type_name(session->spec.type));
    json_set_string(root, "program", test_program(&session->spec));
    json_set_bool(root, "latency", session->spec.latency);
    set_real(root, "line_rate", test_line_rate(session), 0);
    json_object *results = json_set(root, "results", json_new_array());
    VEC_FOREACH(measurement, &report->measurements)
        json_push(results, measurement_to_json(measurement, session->spec.latency, test_line_rate(session)));
    json_set(root, "lossless", verdict->known ? json_object_new_boolean(verdict->lossless) : NULL);
    json_set(root, "passed", verdict->checked ? json_object_new_boolean(has_passed(verdict)) : NULL);

    for (size_t i = 0; i < ENDS; i++) {
        const PriorityUsed *used = &verdict->priority_useds[i];
        AUTO_SYMPTOMS symptoms = symptoms_of(verdict->ends[i]);
        json_object *end = json_set(root, names[i], test_end_to_json(verdict->ends[i]));
        json_set(end, "priority", used->known ? json_object_new_uint64(used->priority) : NULL);
        json_set(end, "symptoms", symptoms_to_json(&symptoms));
    }
    print_json(root);
}

bool test_print_report(const TestReport *report, bool json)
{
    Verdict verdict = judge(report);

    (json ? print_as_json : print_as_text)(report, &verdict);
    return has_passed(&verdict);
}
