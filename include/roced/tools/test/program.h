/* The programs that a link test runs: their command lines, and what they print.
 *
 * A command line is made of fixed words, this host's own names, and numbers. Nothing that a peer sends
 * gets there as text. */
#pragma once

#include "roced/tools/test/end.h"

#define TEST_SIZE_MAX (UINT64_C(8) << 20)
#define TEST_SECONDS_MAX 3600
#define TEST_ITERATIONS_MIN 5
#define TEST_ITERATIONS_MAX 1000000
#define TEST_STREAMS_MAX 128
#define TEST_RUNS_MAX 32

typedef enum TestType {
    TEST_WRITE,
    TEST_READ,
    TEST_SEND,
    TEST_ATOMIC,
    TEST_RAW,
    TEST_IPERF,
    TEST_QPERF,
    TEST_TYPES,
} TestType;

typedef struct TestSpec {
    TestType type;
    bool latency;
    uint64_t seconds;    /* for each size, where iterations do not count */
    uint64_t iterations; /* for perftest's latency */
    uint64_t streams;    /* queue pairs, or TCP connections */
} TestSpec;

const char *test_type_name(TestType type);
int test_type_parse(const char *name, TestType *ret);
bool test_is_tcp(const TestSpec *spec);
const char *test_program(const TestSpec *spec);
const char *test_package(const TestSpec *spec);

/* Each returns why the test cannot be run, or NULL. */
const char *test_spec_check(const TestSpec *spec);
const char *test_size_check(const TestSpec *spec, uint64_t size);

typedef struct TestRun {
    const TestSpec *spec;
    uint64_t size;
    const TestEnd *own;
    const TestEnd *peer;
    unsigned tcp_port;
    bool ipv6;          /* the connection that sets it up */
    const char *server; /* a numeric address; NULL on the listener */
} TestRun;

Strv test_command(const TestRun *run);

/* What a program does not tell is 0. */
typedef struct Measurement {
    uint64_t size;
    double payload; /* bytes that were moved at least */
    double bits_per_sec;
    double messages_per_sec;
    double min_usec, typical_usec, average_usec, p99_usec, max_usec;
} Measurement;

/* -ENODATA if output holds no result. */
int test_parse_output(const TestSpec *spec, uint64_t size, const char *output, Measurement *ret);
/* The lines of output that tell what went wrong, and a hint where the cause is a common one. */
NEVER_NULL char *test_explain_failure(const char *output);
