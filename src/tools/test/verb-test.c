#include <ctype.h>
#include <math.h>

#include "roced/base/log.h"
#include "roced/cli/counter-view.h"
#include "roced/cli/select.h"
#include "roced/tools/test/report.h"

#define TYPE_NAMES "write read send atomic raw tcp iperf qperf"
#define DEFAULT_TIMEOUT (30 * USEC_PER_SEC)
#define DEFAULT_IDLE (10 * USEC_PER_MINUTE)
#define DEFAULT_DURATION (2 * USEC_PER_SEC)
#define DEFAULT_ITERATIONS 1000
#define DEFAULT_IPERF_STREAMS 8

typedef VEC(uint64_t) Sizes;

/* What both roles take from the command line. */
typedef struct Setup {
    Strv names;
    Inventory inventory;
    PortList ports;
    GidFilter filter;
    int tos;
    unsigned tcp_port;
    usec_t timeout;
} Setup;

static void setup_done(Setup *setup)
{
    strv_done(&setup->names);
    port_list_done(&setup->ports);
    inventory_done(&setup->inventory);
}

static void sizes_done(Sizes *sizes)
{
    VEC_FREE(sizes);
}

PRINTF_LIKE(1, 2) static int refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);

    log_error("%s", message);
    return -EINVAL;
}

static int parse_setup(const Invocation *invocation, size_t first_name, Setup *setup)
{
    uint64_t tos = UINT64_MAX;
    uint64_t tcp_port = TEST_TCP_PORT;

    setup->timeout = DEFAULT_TIMEOUT;
    if (option_gid_filter(invocation, &setup->filter) < 0 ||
        option_in_range(invocation, "tos", 0, UINT8_MAX, &tos) < 0 ||
        option_in_range(invocation, "tcp-port", 1, TEST_TCP_PORT_MAX, &tcp_port) < 0 ||
        option_duration(invocation, "timeout", &setup->timeout) < 0)
        return -EINVAL;
    if (setup->timeout < USEC_PER_SEC || setup->timeout > USEC_PER_HOUR)
        return refuse("--timeout must be from 1s to 1h.");

    setup->tos = tos == UINT64_MAX ? TOS_NONE : (int)tos;
    setup->tcp_port = (unsigned)tcp_port;
    for (size_t i = first_name; i < invocation->arguments.count; i++)
        strv_add(&setup->names, invocation->arguments.items[i]);
    return 0;
}

/* From the host as it is now. */
static int find_choices(Setup *setup, EndChoices *ret)
{
    port_list_done(&setup->ports);
    int status = cli_select_ports(&setup->names, &setup->inventory, &setup->ports);

    *ret = (EndChoices){
        .inventory = &setup->inventory,
        .ports = setup->ports.items,
        .n_ports = setup->ports.count,
        .names = &setup->names,
        .filter = setup->filter,
        .tos = setup->tos,
    };
    return status;
}

/* names ends with NULL. */
static int refuse_options(const Invocation *invocation, const char *const *names, const char *reason)
{
    for (; *names; names++)
        if (option_given(invocation, *names))
            return refuse("--%s %s.", *names, reason);
    return 0;
}

static int serve_one(Setup *setup, int listen_fd, usec_t idle, bool *ret_failed)
{
    AUTO_SESSION session = {.tcp_port = setup->tcp_port, .timeout = setup->timeout};
    EndChoices choices;

    int r = channel_accept(&session.channel, listen_fd, idle);
    if (r < 0)
        return r;

    if (find_choices(setup, &choices) == EXIT_FINE) {
        *ret_failed = session_serve(&session, &choices) < 0;
    } else {
        *ret_failed = true;
        (void)channel_fail(&session.channel, -ENODEV, "the listener's port is gone");
        channel_send_error(&session.channel);
    }
    if (*ret_failed)
        log_error("The test with %s failed: %s", session.channel.peer, session.channel.error);
    else
        log_info("Served %s to %s%s%s.", test_program(&session.spec), session.channel.peer,
                 isempty(session.local.end.name) ? "" : " on ", session.local.end.name);
    return 0;
}

static int run_listener(const Invocation *invocation)
{
    static const char *const callers[] = {"type",    "latency",    "size", "duration",
                                          "streams", "iterations", "min",  NULL};
    CLEANUP(setup_done) Setup setup = {0};
    const char *address = option_value(invocation, "bind");
    usec_t idle = DEFAULT_IDLE;
    EndChoices choices;

    if (invocation->json) {
        log_error("The results go to the caller, so give --json there.");
        return EXIT_USAGE;
    }
    if (refuse_options(invocation, callers, "is chosen by the caller, not with --listen") < 0 ||
        parse_setup(invocation, 0, &setup) < 0 || option_duration(invocation, "idle", &idle) < 0)
        return EXIT_USAGE;
    int status = find_choices(&setup, &choices);
    if (status != EXIT_FINE)
        return status;

    AUTO_CLOSE int fd = channel_listen(address, setup.tcp_port);
    if (fd < 0) {
        log_error_errno(fd, "Cannot listen on TCP port %u of %s", setup.tcp_port, address ?: "this host");
        return EXIT_TROUBLE;
    }
    AUTO_FREE char *limit = duration_format(idle);
    log_info(
        "Listening on TCP port %u, until nobody has called for %s. Run \"rocectl test HOST\" on the peer.",
        setup.tcp_port, limit);

    for (bool served = false;; served = true) {
        bool failed = false;
        int r = serve_one(&setup, fd, idle, &failed);
        if (r == -ETIMEDOUT) {
            log_message(served ? LOG_INFO : LOG_ERR, 0, "Nobody called for %s.", limit);
            return served ? EXIT_FINE : EXIT_TROUBLE;
        }
        if (r < 0)
            log_error_errno(r, "Cannot accept a connection");
        if (r < 0 || option_given(invocation, "once"))
            return r < 0 || failed ? EXIT_TROUBLE : EXIT_FINE;
    }
}

static int parse_spec(const Invocation *invocation, TestSpec *spec)
{
    const char *type = option_value(invocation, "type") ?: "write";
    usec_t duration = DEFAULT_DURATION;

    spec->latency = option_given(invocation, "latency");
    if (strcasecmp(type, "tcp") == 0)
        spec->type = spec->latency ? TEST_QPERF : TEST_IPERF;
    else if (test_type_parse(type, &spec->type) < 0)
        return refuse("--type takes one of: " TYPE_NAMES);

    spec->iterations = DEFAULT_ITERATIONS;
    spec->streams = spec->type == TEST_IPERF && !spec->latency ? DEFAULT_IPERF_STREAMS : 1;
    if (option_duration(invocation, "duration", &duration) < 0 ||
        option_in_range(invocation, "iterations", TEST_ITERATIONS_MIN, TEST_ITERATIONS_MAX,
                        &spec->iterations) < 0 ||
        option_in_range(invocation, "streams", 1, TEST_STREAMS_MAX, &spec->streams) < 0)
        return -EINVAL;
    spec->seconds = duration / USEC_PER_SEC + (duration % USEC_PER_SEC > 0);

    const char *refusal = test_spec_check(spec);
    if (refusal)
        return refuse("Cannot run this test: %s.", refusal);

    /* Refuse an option that would do nothing, since the user expects an effect. */
    const char *unused[] = {
        spec->latency && !test_is_tcp(spec) ? "duration" : "iterations",
        spec->latency ? "min" : "",
        spec->type == TEST_QPERF ? "tos" : "",
        test_is_tcp(spec) ? "select" : "",
        NULL,
    };
    return refuse_options(invocation, unused, "does not apply to this kind of test");
}

static const char *default_sizes(const TestSpec *spec)
{
    if (spec->type == TEST_ATOMIC)
        return "8";
    if (spec->type == TEST_RAW)
        return "64,512,1500";
    if (spec->latency)
        return "8,256,4K";
    return test_is_tcp(spec) ? "4K,128K" : "256,4K,64K,1M";
}

/* "512", "64K", "1MiB". */
static int parse_size(const char *word, uint64_t *ret)
{
    size_t digits = strspn(word, "0123456789");
    AUTO_FREE char *number = xstrndup(word, digits);
    const char *unit = word + digits;
    unsigned shift = toupper((unsigned char)*unit) == 'K'   ? 10
                     : toupper((unsigned char)*unit) == 'M' ? 20
                                                            : 0;

    unit += shift > 0;
    if (parse_number(number, 10, ret) < 0 || *ret > UINT32_MAX ||
        !(isempty(unit) || strcasecmp(unit, "B") == 0 || (shift > 0 && strcasecmp(unit, "iB") == 0)))
        return -EINVAL;
    *ret <<= shift;
    return 0;
}

static int parse_sizes(const Invocation *invocation, const TestSpec *spec, Sizes *sizes)
{
    const char *given = option_value(invocation, "size") ?: default_sizes(spec);
    AUTO_STRV words = strv_split(given, ", ");

    if (strcasecmp(given, "all") == 0) {
        for (uint64_t size = 2; size <= TEST_SIZE_MAX; size *= 2)
            if (!test_size_check(spec, size))
                VEC_PUSH(sizes, size);
        return 0;
    }
    if (words.count < 1 || words.count > TEST_RUNS_MAX)
        return refuse("--size takes from 1 to %d sizes.", TEST_RUNS_MAX);
    VEC_FOREACH(word, &words) {
        uint64_t size = 0;
        const char *refusal =
            parse_size(*word, &size) < 0 ? "write it like 512, 64K or 1M" : test_size_check(spec, size);
        if (refusal)
            return refuse("--size %s: %s.", *word, refusal);
        VEC_PUSH(sizes, size);
    }
    return 0;
}

/* Of "Gbit", "Mb/s" and the like; 0 for anything else. */
static double rate_factor(const char *unit)
{
    static const char *const endings[] = {"", "bit", "bit/s", "b/s", "bps"};
    int prefix = toupper((unsigned char)unit[0]);

    for (size_t i = 0; (prefix == 'G' || prefix == 'M') && i < ELEMENTSOF(endings); i++)
        if (streq(unit + 1, endings[i]))
            return prefix == 'G' ? 1e9 : 1e6;
    return 0;
}

static int parse_minimum(const char *given, TestReport *report)
{
    char *unit = NULL;
    double value = strtod(given, &unit);

    unit += strspn(unit, " ");
    if (streq(unit, "%") && value <= 100)
        report->min_share = value / 100;
    else if (isfinite(value))
        report->min_bits_per_sec = value * rate_factor(unit);
    if (report->min_share > 0 || report->min_bits_per_sec > 0)
        return 0;
    return refuse("--min takes a share of the line rate such as 90%%, or a rate such as 95Gbit, not \"%s\"",
                  given);
}

static int measure_all(Session *session, const Sizes *sizes, TestReport *report)
{
    for (size_t i = 0; i < sizes->count; i++) {
        AUTO_FREE char *size = format_message_size(sizes->items[i]);
        Measurement measurement;

        fflush(stdout);
        fprintf(stderr, "[%zu/%zu] %s ... ", i + 1, sizes->count, size);
        int r = session_measure(session, sizes->items[i], &measurement);
        if (r < 0) {
            fputs("failed\n", stderr);
            return r;
        }
        AUTO_FREE char *result = session->spec.latency ? xasprintf("%.2f us", measurement.average_usec)
                                                       : format_bit_rate(measurement.bits_per_sec);
        fprintf(stderr, "%s\n", result);
        VEC_PUSH(&report->measurements, measurement);
    }
    return session_finish(session);
}

static int run_caller(const Invocation *invocation)
{
    static const char *const listeners[] = {"bind", "once", "idle", NULL};
    const char *minimum = option_value(invocation, "min");
    CLEANUP(setup_done) Setup setup = {0};
    CLEANUP(sizes_done) Sizes sizes = {0};
    AUTO_SESSION session = {0};
    CLEANUP(test_report_done) TestReport report = {.session = &session};
    EndChoices choices;

    if (invocation->arguments.count < 1 || invocation->arguments.count > 2) {
        log_error("Run \"rocectl test --listen [PORT]\" on one host, then \"rocectl test HOST [PORT]\" on "
                  "the other.");
        return EXIT_USAGE;
    }
    if (refuse_options(invocation, listeners, "goes with --listen") < 0 ||
        parse_setup(invocation, 1, &setup) < 0 || parse_spec(invocation, &session.spec) < 0 ||
        parse_sizes(invocation, &session.spec, &sizes) < 0 ||
        (minimum && parse_minimum(minimum, &report) < 0))
        return EXIT_USAGE;
    int status = find_choices(&setup, &choices);
    if (status != EXIT_FINE)
        return status;

    session.tcp_port = setup.tcp_port;
    session.timeout = setup.timeout;
    int r = session_call(&session, invocation->arguments.items[0], &choices);
    if (r >= 0 && report.min_share > 0 && test_line_rate(&session) == 0) {
        r = channel_fail(&session.channel, -ENODATA,
                         "the line rate is unknown; give --min a rate such as 10Gbit");
        channel_send_error(&session.channel);
    }
    if (r >= 0 && !invocation->json)
        test_print_ends(&session);
    if (r >= 0)
        r = measure_all(&session, &sizes, &report);
    if (r >= 0)
        return test_print_report(&report, invocation->json) ? EXIT_FINE : EXIT_DIFFERS;

    if (report.measurements.count > 0 && !invocation->json)
        test_print_table(&report);
    log_error("The test failed: %s", session.channel.error);
    return EXIT_TROUBLE;
}

static int run(const Invocation *invocation)
{
    return option_given(invocation, "listen") ? run_listener(invocation) : run_caller(invocation);
}

const Verb verb_test = {
    .name = "test",
    .arguments = "HOST [PORT] | --listen [PORT...]",
    .summary = "Measure a link with perftest, iperf or qperf",
    .description =
        "Start \"rocectl test --listen\" on one host, then \"rocectl test ADDRESS\" on the other. Each\n"
        "end finds its own device, GID and ToS; the address of the listener's RDMA port picks the ports.",
    .section = SECTION_NETWORK,
    .options =
        (const Option[]){
            {"type", "TYPE", "One of: " TYPE_NAMES " (write)", 0, TYPE_NAMES},
            {"latency", NULL, "Measure latency instead of bandwidth"},
            {"size", "SIZES", "Message sizes such as 4K,64K,1M, or all"},
            {"duration", "TIME", "For each size (2s)"},
            {"iterations", "N", "For each size of an RDMA latency test (1000)"},
            {"streams", "N", "Queue pairs (1), or iperf's connections (8)"},
            {"min", "RATE", "Exit with 1 below this, such as 90% or 95Gbit, or off the lossless priority"},
            {"select", "WHAT", OPTION_SELECT_HELP, 's', OPTION_SELECT_CHOICES},
            {"tos", "N", "Send with this ToS byte instead of the port's"},
            {"timeout", "TIME", "For an answer, and for a run beyond its duration (30s)", 't'},
            {"tcp-port", "N", "The listener's TCP port; the next two are used as well (18514)"},
            {"listen", NULL, "Serve tests to whoever calls", 'l'},
            {"bind", "ADDRESS", "Listen on this address only"},
            {"once", NULL, "Stop listening after one test"},
            {"idle", "TIME", "Stop listening when nobody has called for this long (10min)"},
            {0},
        },
    .takes_json = true,
    .run = run,
};
