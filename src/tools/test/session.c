#include "roced/tools/test/session.h"

#include "roced/base/child.h"
#include "roced/cli/ibverbs.h"

#define PROTOCOL_VERSION 1
#define TICK (20 * USEC_PER_MSEC)
/* When one end's program fails, the other's often has the cause and is about to tell it. */
#define CAUSE_WAIT USEC_PER_SEC
/* A raw receiver opens no socket, and buffers its output, so nothing shows that it is ready. */
#define RAW_START_TIME (2 * USEC_PER_SEC)
#define TCP_STATE_LISTEN "0A"

void session_done(Session *session)
{
    channel_done(&session->channel);
    local_end_done(&session->local);
}

static unsigned program_port(const Session *session)
{
    return session->tcp_port + 1;
}

static int check_installed(Session *session)
{
    const char *program = test_program(&session->spec);
    AUTO_FREE char *path = program_find(program);

    if (path)
        return 0;
    return channel_fail(&session->channel, -ENOENT, "%s is not installed; it is in the package %s", program,
                        test_package(&session->spec));
}

static int check_ipv6_setup(Session *session)
{
    const char *program = test_program(&session->spec);
    AUTO_CHILD help = {0};

    (void)child_run((const char *const[]){program, "--help", NULL}, session->timeout, &help);
    if (strstr(text_string(&help.output), "--ipv6-addr"))
        return 0;
    return channel_fail(
        &session->channel, -EAFNOSUPPORT,
        "this version of %s sets itself up over IPv4 only. Call the peer by any IPv4 address, "
        "and name the port and \"--select ipv6\" to send the traffic over IPv6",
        program);
}

static int check_raw_ethernet(Session *session)
{
    const RdmaPort *rdma = &session->local.legs.items[0]->rdma.items[0];

    int r = verbs_try_raw_ethernet(rdma);
    if (r == -ELIBACC)
        return channel_fail(&session->channel, r, "%s", verbs_unavailable());
    if (r == -EPERM)
        return channel_fail(&session->channel, r, "raw Ethernet takes root (CAP_NET_RAW)");
    if (r == -EOPNOTSUPP)
        return channel_fail(&session->channel, r, "%s has no raw Ethernet queue pairs", rdma->device);
    if (r < 0)
        return channel_fail(&session->channel, r, "cannot open %s: %s", rdma->device, strerror(-r));
    return 0;
}

static int prepare(Session *session, const EndChoices *choices, const TestEnd *caller)
{
    if (test_is_tcp(&session->spec))
        return local_end_for_tcp(choices, &session->channel, &session->local);

    int r = local_end_for_rdma(choices, &session->channel, caller, &session->local);
    if (r < 0)
        return r;
    if (session->spec.type == TEST_RAW)
        return check_raw_ethernet(session);
    return channel_is_ipv6(&session->channel) ? check_ipv6_setup(session) : 0;
}

/* server is NULL on the listener. */
static int start_program(Session *session, uint64_t size, const char *server, Child *ret)
{
    AUTO_STRV command = test_command(&(TestRun){
        .spec = &session->spec,
        .size = size,
        .own = &session->local.end,
        .peer = &session->peer,
        .tcp_port = program_port(session),
        .ipv6 = channel_is_ipv6(&session->channel),
        .server = server,
    });

    VEC_PUSH(&command, NULL);
    int r = child_start((const char *const *)command.items, ret);
    if (r < 0)
        return channel_fail(&session->channel, r, "cannot run %s: %s", command.items[0], strerror(-r));
    return 0;
}

static int program_failed(Session *session, const Child *child)
{
    AUTO_FREE char *cause = test_explain_failure(text_string(&child->output));
    const char *program = test_program(&session->spec);

    if (child->status == 0)
        return channel_fail(&session->channel, -EIO, "%s gave no result: %s", program, cause);
    return channel_fail(&session->channel, -EIO, "%s failed with status %d: %s", program, child->status,
                        cause);
}

static int program_overran(Session *session)
{
    AUTO_FREE char *limit = duration_format(session->timeout);

    return channel_fail(
        &session->channel, -ETIMEDOUT,
        "%s was stopped, %s after it should have ended. Its packets may not get through; on a "
        "very slow link, raise --timeout on both ends",
        test_program(&session->spec), limit);
}

static usec_t run_deadline(const Session *session)
{
    bool counts_iterations = session->spec.latency && !test_is_tcp(&session->spec);

    return now_monotonic() + (counts_iterations ? 0 : session->spec.seconds * USEC_PER_SEC) +
           session->timeout;
}

static int say(Session *session, const char *word)
{
    AUTO_JSON *message = message_new(word);

    return channel_send(&session->channel, message);
}

static int say_with_end(Session *session, json_object *message)
{
    json_set(message, "end", test_end_to_json(&session->local.end));
    return channel_send(&session->channel, message);
}

static int say_bye(Session *session)
{
    AUTO_JSON *bye = message_new("bye");

    local_end_count(&session->local);
    return say_with_end(session, bye);
}

/* Passes r through. */
static int tell_failure(Session *session, int r)
{
    if (r < 0 && r != -EREMOTEIO && session->channel.fd > 0)
        channel_send_error(&session->channel);
    return r;
}

static int greet(Session *session)
{
    const TestSpec *spec = &session->spec;
    AUTO_JSON *hello = message_new("hello");
    AUTO_JSON *answer = NULL;

    json_set_number(hello, "version", PROTOCOL_VERSION);
    json_set_string(hello, "type", test_type_name(spec->type));
    json_set_bool(hello, "latency", spec->latency);
    json_set_number(hello, "seconds", spec->seconds);
    json_set_number(hello, "iterations", spec->iterations);
    json_set_number(hello, "streams", spec->streams);
    int r = say_with_end(session, hello);
    if (r >= 0)
        r = channel_receive(&session->channel, "hello", session->timeout, &answer);
    if (r == -ETIMEDOUT)
        string_take(&session->channel.error,
                    xasprintf("%s; it may be busy with another test", session->channel.error));
    if (r < 0)
        return r;
    session->peer = test_end_from_json(json_get(answer, "end"));
    return 0;
}

int session_call(Session *session, const char *host, const EndChoices *choices)
{
    int r = check_installed(session);
    if (r >= 0)
        r = channel_connect(&session->channel, host, session->tcp_port, session->timeout);
    if (r >= 0)
        r = prepare(session, choices, NULL);
    if (r >= 0)
        r = greet(session);
    return tell_failure(session, r);
}

static int run_as_caller(Session *session, uint64_t size, Measurement *ret)
{
    Channel *channel = &session->channel;
    AUTO_CHILD child = {0};
    usec_t deadline = run_deadline(session);

    int r = start_program(session, size, channel->peer, &child);
    if (r < 0)
        return r;
    while (child_wait(&child, TICK) == -ETIMEDOUT) {
        /* The only message that the listener can send now is an error. */
        if (channel_has_input(channel, 0) && child_wait(&child, CAUSE_WAIT) == -ETIMEDOUT)
            return channel_receive(channel, "error", session->timeout, NULL);
        if (now_monotonic() > deadline)
            return program_overran(session);
    }
    /* iperf exits with 0 even when its connection is refused. */
    if (child.status == 0 && test_parse_output(&session->spec, size, text_string(&child.output), ret) >= 0)
        return 0;

    r = program_failed(session, &child);
    AUTO_FREE char *own = TAKE(channel->error);
    if (channel_has_input(channel, CAUSE_WAIT))
        (void)channel_receive(channel, "error", CAUSE_WAIT, NULL);
    string_take(&channel->error, channel->error ? xasprintf("%s. And %s", own, channel->error) : TAKE(own));
    return r;
}

static bool listener_measures(const TestSpec *spec)
{
    /* Nothing acknowledges a raw frame, so only the receiver knows what arrived. */
    return spec->type == TEST_RAW && !spec->latency;
}

int session_measure(Session *session, uint64_t size, Measurement *ret)
{
    AUTO_JSON *start = message_new("start");
    AUTO_JSON *stopped = NULL;

    json_set_number(start, "size", size);
    int r = channel_send(&session->channel, start);
    if (r >= 0)
        r = channel_receive(&session->channel, "ready", session->timeout + RAW_START_TIME, NULL);
    if (r >= 0)
        r = run_as_caller(session, size, ret);
    if (r >= 0)
        r = say(session, "stop");
    if (r >= 0)
        r = channel_receive(&session->channel, "stopped", session->timeout + CAUSE_WAIT, &stopped);
    if (r >= 0 && listener_measures(&session->spec)) {
        ret->bits_per_sec = (double)json_get_number(stopped, "bits_per_sec");
        ret->messages_per_sec = (double)json_get_number(stopped, "messages_per_sec");
    }
    return tell_failure(session, r);
}

int session_finish(Session *session)
{
    AUTO_JSON *bye = NULL;

    int r = say_bye(session);
    if (r >= 0)
        r = channel_receive(&session->channel, "bye", session->timeout, &bye);
    if (r >= 0)
        session->peer = test_end_from_json(json_get(bye, "end"));
    return r;
}

/* Connecting to find out would use up perftest's one accept(). */
static bool is_listened_on(unsigned port)
{
    static const char *const tables[] = {"/proc/net/tcp", "/proc/net/tcp6"};
    AUTO_FREE char *suffix = xasprintf(":%04X", port);

    for (size_t i = 0; i < ELEMENTSOF(tables); i++) {
        AUTO_FCLOSE FILE *table = fopen(tables[i], "re");
        char line[512];
        if (!table || !fgets(line, sizeof(line), table))
            continue;
        while (fgets(line, sizeof(line), table)) {
            AUTO_STRV fields = strv_split(line, " ");
            /* The listening sockets come first. */
            if (fields.count < 4 || !streq(fields.items[3], TCP_STATE_LISTEN))
                break;
            if (endswith(fields.items[1], suffix))
                return true;
        }
    }
    return false;
}

static int start_as_listener(Session *session, uint64_t size, Child *child)
{
    bool raw = session->spec.type == TEST_RAW;
    usec_t start = now_monotonic();

    if (!raw && is_listened_on(program_port(session)))
        return channel_fail(&session->channel, -EADDRINUSE, "another program has TCP port %u; try --tcp-port",
                            program_port(session));
    int r = start_program(session, size, NULL, child);
    if (r < 0)
        return r;

    while (raw ? now_monotonic() - start < RAW_START_TIME : !is_listened_on(program_port(session))) {
        if (child_wait(child, TICK) != -ETIMEDOUT)
            return program_failed(session, child);
        if (!raw && now_monotonic() - start > session->timeout)
            return channel_fail(&session->channel, -ETIMEDOUT, "%s did not get ready in time",
                                test_program(&session->spec));
    }
    return say(session, "ready");
}

static int await_stop(Session *session, Child *child)
{
    /* The caller's own limit comes first, and makes the better message. */
    usec_t deadline = run_deadline(session) + RAW_START_TIME;

    while (!channel_has_input(&session->channel, TICK)) {
        if (child->pid > 0 && child_wait(child, 0) != -ETIMEDOUT && child->status != 0)
            return program_failed(session, child);
        if (now_monotonic() > deadline)
            return program_overran(session);
    }
    return channel_receive(&session->channel, "stop", session->timeout, NULL);
}

static int run_as_listener(Session *session, uint64_t size)
{
    AUTO_JSON *stopped = message_new("stopped");
    AUTO_CHILD child = {0};
    Measurement measurement = {0};

    const char *refusal = test_size_check(&session->spec, size);
    if (refusal || ++session->runs > TEST_RUNS_MAX)
        return channel_fail(&session->channel, -EINVAL, "refused: %s", refusal ?: "too many runs");
    int r = start_as_listener(session, size, &child);
    if (r >= 0)
        r = await_stop(session, &child);
    if (r < 0)
        return r;

    /* iperf and qperf serve until they are killed. */
    if (!test_is_tcp(&session->spec) && child.pid > 0 && child_wait(&child, session->timeout) == -ETIMEDOUT)
        return program_overran(session);
    if (child.pid == 0 && child.status != 0)
        return program_failed(session, &child);
    if (listener_measures(&session->spec)) {
        if (test_parse_output(&session->spec, size, text_string(&child.output), &measurement) < 0)
            return program_failed(session, &child);
        json_set_number(stopped, "bits_per_sec", (uint64_t)measurement.bits_per_sec);
        json_set_number(stopped, "messages_per_sec", (uint64_t)measurement.messages_per_sec);
    }
    child_done(&child);
    return channel_send(&session->channel, stopped);
}

static int take_hello(Session *session, json_object *hello)
{
    TestSpec *spec = &session->spec;

    if (json_get_number(hello, "version") != PROTOCOL_VERSION)
        return channel_fail(&session->channel, -EPROTO, "refused: the two versions of rocectl do not fit");
    *spec = (TestSpec){
        .latency = json_get_bool(hello, "latency"),
        .seconds = json_get_number(hello, "seconds"),
        .iterations = json_get_number(hello, "iterations"),
        .streams = json_get_number(hello, "streams"),
    };
    const char *refusal = test_type_parse(json_get_string(hello, "type"), &spec->type) < 0
                              ? "no such test"
                              : test_spec_check(spec);
    if (refusal)
        return channel_fail(&session->channel, -EINVAL, "refused: %s", refusal);
    session->peer = test_end_from_json(json_get(hello, "end"));
    return 0;
}

static int answer_hello(Session *session, const EndChoices *choices)
{
    AUTO_JSON *hello = NULL;
    AUTO_JSON *answer = message_new("hello");

    int r = channel_receive(&session->channel, "hello", session->timeout, &hello);
    if (r >= 0)
        r = take_hello(session, hello);
    if (r >= 0)
        r = check_installed(session);
    if (r >= 0)
        r = prepare(session, choices, &session->peer);
    return r < 0 ? r : say_with_end(session, answer);
}

int session_serve(Session *session, const EndChoices *choices)
{
    int r = answer_hello(session, choices);

    while (r >= 0) {
        AUTO_JSON *request = NULL;
        r = channel_receive(&session->channel, NULL, session->timeout, &request);
        if (r < 0)
            break;
        if (message_says(request, "bye"))
            return say_bye(session);
        if (message_says(request, "start"))
            r = run_as_listener(session, json_get_number(request, "size"));
        else
            r = channel_fail(&session->channel, -EPROTO, "refused: no such request");
    }
    return tell_failure(session, r);
}
