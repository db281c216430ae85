#include "roced/tools/test/program.h"

#include <inttypes.h>
#include <math.h>

#define ATOMIC_SIZE 8
#define RAW_SIZE_MIN 64
#define RAW_SIZE_MAX 9600
#define TX_DEPTH_MAX 128
#define TX_DEPTH_MIN 4
/* More than any link has in flight, and little enough for a slow one to drain when the time is up. */
#define IN_FLIGHT_BYTES (UINT64_C(4) << 20)
#define MEBIBYTE 1048576.0
#define COMPLAINTS_MAX 3
#define NO_ANSWER \
    "no RDMA packet was answered: they do not get through between these GIDs, or not at this MTU"

static const struct {
    const char *name;
    const char *bandwidth;
    const char *latency;
    const char *package;
} types[TEST_TYPES] = {
    [TEST_WRITE] = {"write", "ib_write_bw", "ib_write_lat", "perftest"},
    [TEST_READ] = {"read", "ib_read_bw", "ib_read_lat", "perftest"},
    [TEST_SEND] = {"send", "ib_send_bw", "ib_send_lat", "perftest"},
    [TEST_ATOMIC] = {"atomic", "ib_atomic_bw", "ib_atomic_lat", "perftest"},
    [TEST_RAW] = {"raw", "raw_ethernet_bw", "raw_ethernet_lat", "perftest"},
    [TEST_IPERF] = {"iperf", "iperf", NULL, "iperf"},
    [TEST_QPERF] = {"qperf", "qperf", "qperf", "qperf"},
};

const char *test_type_name(TestType type)
{
    return types[type].name;
}

int test_type_parse(const char *name, TestType *ret)
{
    for (TestType type = 0; type < TEST_TYPES; type++)
        if (strcasecmp(name, types[type].name) == 0) {
            *ret = type;
            return 0;
        }
    return -EINVAL;
}

bool test_is_tcp(const TestSpec *spec)
{
    return spec->type == TEST_IPERF || spec->type == TEST_QPERF;
}

const char *test_program(const TestSpec *spec)
{
    return spec->latency ? types[spec->type].latency : types[spec->type].bandwidth;
}

const char *test_package(const TestSpec *spec)
{
    return types[spec->type].package;
}

const char *test_spec_check(const TestSpec *spec)
{
    if (!test_program(spec))
        return "iperf measures no latency; qperf does";
    if (spec->seconds < 1 || spec->seconds > TEST_SECONDS_MAX)
        return "the duration must be from 1s to 1h";
    if (spec->iterations < TEST_ITERATIONS_MIN || spec->iterations > TEST_ITERATIONS_MAX)
        return "the number of iterations is out of range";
    if (spec->streams < 1 || spec->streams > TEST_STREAMS_MAX)
        return "the number of streams is out of range";
    if (spec->streams > 1 && (spec->latency || spec->type == TEST_QPERF || spec->type == TEST_RAW))
        return "this kind of test has only one stream";
    return NULL;
}

const char *test_size_check(const TestSpec *spec, uint64_t size)
{
    if (spec->type == TEST_ATOMIC && size != ATOMIC_SIZE)
        return "an atomic operation is always 8 bytes";
    if (spec->type == TEST_RAW && (size < RAW_SIZE_MIN || size > RAW_SIZE_MAX))
        return "a raw frame has from 64 to 9600 bytes";
    if (size < 1 || size > TEST_SIZE_MAX)
        return "a message has from 1 byte to 8M";
    return NULL;
}

static void add_number(Strv *command, const char *option, uint64_t number)
{
    strv_add(command, option);
    strv_take(command, xasprintf("%" PRIu64, number));
}

static void add_mac(Strv *command, const char *option, const struct ether_addr *mac)
{
    strv_add(command, option);
    strv_take(command, mac_format(mac));
}

/* A UDP flow of its own, so that the receiver takes nothing else off the port. */
static void add_raw_options(Strv *command, const TestRun *run)
{
    strv_add(command, run->server ? "--client" : "--server");
    add_mac(command, "-B", &run->own->mac);
    add_mac(command, "-E", &run->peer->mac);
    if (!gid_is_ipv4(&run->own->gid))
        strv_add(command, "--raw_ipv6");
    /* At either end, -j is the client's address and -J the server's. */
    strv_add(command, "-j");
    strv_take(command, gid_format_address(run->server ? &run->own->gid : &run->peer->gid));
    strv_add(command, "-J");
    strv_take(command, gid_format_address(run->server ? &run->peer->gid : &run->own->gid));
    /* Larger frames would be cut to the default, without a word. */
    add_number(command, "-m", MAX(run->size, ETHER_MAX_LEN));
    add_number(command, "-k", run->tcp_port);
    add_number(command, "-K", run->tcp_port);
    /* A receiver would filter by it, and so miss what a switch has marked. */
    if (run->own->tos != TOS_NONE && (run->server || run->spec->latency))
        add_number(command, "--tos", (uint64_t)run->own->tos);
}

static void add_verbs_options(Strv *command, const TestRun *run)
{
    add_number(command, "-p", run->tcp_port);
    if (!run->own->infiniband)
        add_number(command, "-x", run->own->gid.index);
    if (run->own->tos != TOS_NONE)
        add_number(command, "--tclass", (uint64_t)run->own->tos);
    if (run->own->service_level > 0)
        add_number(command, "--sl", run->own->service_level);
    if (run->spec->streams > 1)
        add_number(command, "-q", run->spec->streams);
    if (run->ipv6)
        strv_add(command, "--ipv6-addr");
    if (run->server)
        strv_add(command, run->server);
}

static void add_perftest_options(Strv *command, const TestRun *run)
{
    const TestSpec *spec = run->spec;
    bool raw = spec->type == TEST_RAW;

    strv_take(command, xasprintf("--ib-dev=%s", run->own->device));
    add_number(command, "-i", run->own->port);
    strv_add(command, "-F");
    if (spec->type != TEST_ATOMIC)
        add_number(command, "-s", run->size);
    if (spec->latency) {
        add_number(command, "-n", spec->iterations);
    } else {
        /* A raw receiver's time begins with the first frame, and must end before the last. */
        add_number(command, "-D", spec->seconds + (raw && run->server));
        add_number(command, "-t", MAX(TX_DEPTH_MIN, MIN(TX_DEPTH_MAX, IN_FLIGHT_BYTES / run->size)));
    }
    (raw ? add_raw_options : add_verbs_options)(command, run);
}

static void add_iperf_options(Strv *command, const TestRun *run)
{
    add_number(command, "-p", run->tcp_port);
    if (run->ipv6)
        strv_add(command, "-V");
    if (!run->server) {
        strv_add(command, "-s");
        return;
    }
    strv_add(command, "-c");
    strv_add(command, run->server);
    add_number(command, "-t", run->spec->seconds);
    add_number(command, "-l", run->size);
    add_number(command, "-P", run->spec->streams);
    if (run->own->tos != TOS_NONE)
        add_number(command, "-S", (uint64_t)run->own->tos);
    strv_add(command, "-yC");
}

static void add_qperf_options(Strv *command, const TestRun *run)
{
    add_number(command, "--listen_port", run->tcp_port);
    if (!run->server)
        return;
    strv_add(command, run->server);
    add_number(command, "--ip_port", run->tcp_port + 1);
    add_number(command, "--time", run->spec->seconds);
    add_number(command, "--msg_size", run->size);
    strv_add(command, "-uu");
    strv_add(command, run->spec->latency ? "tcp_lat" : "tcp_bw");
}

Strv test_command(const TestRun *run)
{
    Strv command = {0};

    strv_add(&command, test_program(run->spec));
    if (run->spec->type == TEST_IPERF)
        add_iperf_options(&command, run);
    else if (run->spec->type == TEST_QPERF)
        add_qperf_options(&command, run);
    else
        add_perftest_options(&command, run);
    return command;
}

static bool parse_real(const char *string, double *ret)
{
    char *end = NULL;

    *ret = strtod(string, &end);
    return end != string && *end == 0 && isfinite(*ret) && *ret >= 0;
}

/* Whether the line begins with count numbers. */
static bool parse_row(const char *line, double *ret, size_t count)
{
    AUTO_STRV fields = strv_split(line, " \t");

    for (size_t i = 0; i < count; i++)
        if (i >= fields.count || !parse_real(fields.items[i], &ret[i]))
            return false;
    return true;
}

/* The table, because the JSON of Debian 12's perftest is not valid and names no units. */
static bool parse_perftest(const Strv *lines, bool latency, Measurement *measurement)
{
    enum {
        BYTES,
        ITERATIONS,
        PEAK,
        AVERAGE,
        MPPS,
        BANDWIDTH_COLUMNS
    };
    enum {
        T_MIN = ITERATIONS + 1,
        T_MAX,
        T_TYPICAL,
        T_AVERAGE,
        T_DEVIATION,
        T_P99,
        LATENCY_COLUMNS
    };
    const char *heading = NULL;
    double row[LATENCY_COLUMNS];

    VEC_FOREACH(line, lines) {
        if (strstr(*line, "#bytes"))
            heading = *line;
        if (!heading || !parse_row(*line, row, latency ? LATENCY_COLUMNS : BANDWIDTH_COLUMNS))
            continue;

        measurement->payload = row[BYTES] * row[ITERATIONS];
        if (latency) {
            measurement->min_usec = row[T_MIN];
            measurement->max_usec = row[T_MAX];
            measurement->typical_usec = row[T_TYPICAL];
            measurement->average_usec = row[T_AVERAGE];
            measurement->p99_usec = row[T_P99];
        } else {
            /* Its "MB/sec" has always meant MiB. */
            measurement->bits_per_sec = row[AVERAGE] * (strstr(heading, "[Gb/sec]") ? 1e9 : 8 * MEBIBYTE);
            measurement->messages_per_sec = row[MPPS] * 1e6;
        }
        return row[ITERATIONS] > 0;
    }
    return false;
}

/* A row for each stream, and in some versions one with the id -1 for their sum. */
static bool parse_iperf(const Strv *lines, Measurement *measurement)
{
    enum {
        ID = 5,
        BYTES = 7,
        BITS_PER_SEC,
        COLUMNS
    };

    VEC_FOREACH(line, lines) {
        AUTO_STRV fields = strv_split(*line, ",");
        double bytes = 0;
        double rate = 0;
        if (fields.count >= COLUMNS && !streq(fields.items[ID], "-1") &&
            parse_real(fields.items[BYTES], &bytes) && parse_real(fields.items[BITS_PER_SEC], &rate)) {
            measurement->payload += bytes;
            measurement->bits_per_sec += rate;
        }
    }
    return measurement->payload > 0;
}

/* "bw = 1900281856 bytes/sec", "latency = 8755 ns". */
static bool parse_qperf(const Strv *lines, const TestSpec *spec, Measurement *measurement)
{
    VEC_FOREACH(line, lines) {
        AUTO_STRV fields = strv_split(*line, " \t=");
        double value = 0;
        if (fields.count != 3 || !parse_real(fields.items[1], &value) || value == 0)
            continue;
        if (!spec->latency && streq(fields.items[0], "bw") && streq(fields.items[2], "bytes/sec")) {
            measurement->bits_per_sec = 8 * value;
            measurement->payload = value * (double)spec->seconds;
        } else if (spec->latency && streq(fields.items[0], "latency") && streq(fields.items[2], "ns")) {
            measurement->average_usec = value / 1e3;
            measurement->payload = (double)measurement->size * (double)spec->seconds * 1e9 / value;
        }
    }
    return measurement->payload > 0;
}

int test_parse_output(const TestSpec *spec, uint64_t size, const char *output, Measurement *ret)
{
    AUTO_STRV lines = strv_split(output, "\r\n");
    Measurement measurement = {.size = size};
    bool found = false;

    if (spec->type == TEST_IPERF)
        found = parse_iperf(&lines, &measurement);
    else if (spec->type == TEST_QPERF)
        found = parse_qperf(&lines, spec, &measurement);
    else
        found = parse_perftest(&lines, spec->latency, &measurement);
    if (!found)
        return -ENODATA;
    *ret = measurement;
    return 0;
}

/* perftest's banner and its errors arrive on one pipe. */
static bool is_banner(const char *line)
{
    static const char *const marks[] = {
        "----", "****", " : ", "\t: ", "address:", "GID:", "#bytes", ": ON", ": OFF", "* Waiting"};

    for (size_t i = 0; i < ELEMENTSOF(marks); i++)
        if (strstr(line, marks[i]))
            return true;
    return isempty(line) || endswith(line, " Test");
}

char *test_explain_failure(const char *output)
{
    static const struct {
        const char *symptom;
        const char *hint;
    } hints[] = {
        {"Failed status 12", NO_ANSWER},
        {"(12)", NO_ANSWER}, /* from perftest 26.01 */
        {"allocate MR", "is \"ulimit -l\" too low?"},
        {"Couldn't connect", "does a firewall block the port after the listener's?"},
        {"Did not detect devices", "is the device's libibverbs provider installed?"},
    };
    AUTO_STRV lines = strv_split(output, "\r\n");
    AUTO_TEXT text = {0};
    size_t complaints = 0;

    VEC_FOREACH(entry, &lines) {
        const char *line = strip(*entry);
        double row[2];
        /* perftest ends in good order even if nothing came back in its time. */
        if (parse_row(line, row, ELEMENTSOF(row)) && row[1] == 0)
            line = "no message was completed: its packets may not get through, or --duration is too short";
        if (is_banner(line) || complaints++ >= COMPLAINTS_MAX)
            continue;
        text_separate(&text, "; ");
        text_addf(&text, "%.200s", line);
    }
    if (complaints == 0)
        text_add(&text, "it gave no reason");
    for (size_t i = 0; i < ELEMENTSOF(hints); i++)
        if (strstr(output, hints[i].symptom))
            text_addf(&text, " (%s)", hints[i].hint);
    return text_take(&text);
}
