#include "support/test.h"

#include <arpa/inet.h>

#include "roced/base/child.h"
#include "roced/tools/test/program.h"

#define RULE "---------------------------------------------------------------------------------------\n"
#define BANNER                                                                 \
    RULE "                    RDMA_Write BW Test\n"                            \
         " Dual-port       : OFF\t\tDevice         : mlx5_0\n"                 \
         " rdma_cm QPs\t : OFF\n" RULE " local address: LID 0x03 QPN 0x010c\n" \
         " GID: 00:00:00:00:00:00:00:00:00:00:255:255:10:00:00:01\n" RULE
#define BANDWIDTH_HEADING " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n"

static Measurement parse(TestType type, bool latency, const char *output)
{
    Measurement measurement = {0};

    assert_int_equal(test_parse_output(&(TestSpec){type, latency, 1}, 8, output, &measurement), 0);
    return measurement;
}

static void assert_no_result(TestType type, const char *output)
{
    Measurement measurement;

    assert_int_equal(test_parse_output(&(TestSpec){type}, 8, output, &measurement), -ENODATA);
}

static void test_perftest_output(UNUSED void **state)
{
    /* The figure of a healthy 100 Gbit/s link. */
    Measurement bandwidth =
        parse(TEST_WRITE, false,
              BANNER BANDWIDTH_HEADING
              "Conflicting CPU frequency values detected\n"
              " 8388608    5000             11819.12           11819.12\t\t   0.001477\n" RULE);
    assert_float_equal(bandwidth.bits_per_sec / 1e9, 99.146, 0.001);
    assert_float_equal(bandwidth.messages_per_sec, 1477, 0.01);

    Measurement latency = parse(
        TEST_READ, true,
        BANNER
        " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]\n"
        " 2       1000          1.70           9.51         1.75     \t   1.76\t0.05\t\t1.99 \t\t9.51\n");
    assert_float_equal(latency.typical_usec, 1.75, 0.001);
    assert_float_equal(latency.p99_usec, 1.99, 0.001);

    assert_no_result(TEST_WRITE, BANNER BANDWIDTH_HEADING);
    assert_no_result(TEST_WRITE, BANDWIDTH_HEADING " 65536 0 0.00 0.00 0.000000\n");
    assert_no_result(TEST_WRITE, BANDWIDTH_HEADING " 65536 10 0.00 inf -nan\n");
}

static void test_tcp_output(UNUSED void **state)
{
    Measurement iperf = parse(TEST_IPERF, false,
                              "19700101000000,10.0.0.1,48432,10.0.0.2,5001,2,0.0-1.0,1000,8000\n"
                              "19700101000000,10.0.0.1,48430,10.0.0.2,5001,1,0.0-1.0,2000,16000\n"
                              "19700101000000,10.0.0.1,0,10.0.0.2,5001,-1,0.0-1.0,3000,24000\n");
    assert_float_equal(iperf.bits_per_sec, 24000, 0.01);
    assert_no_result(TEST_IPERF, "tcp connect failed: Connection refused\n");

    assert_float_equal(parse(TEST_QPERF, false, "tcp_bw:\n    bw  =  1000 bytes/sec\n").bits_per_sec, 8000,
                       0.01);
    assert_float_equal(parse(TEST_QPERF, true, "tcp_lat:\n    latency  =  8755 ns\n").average_usec, 8.755,
                       0.001);
}

static void test_failures_are_explained(UNUSED void **state)
{
    AUTO_FREE char *cause =
        test_explain_failure(BANNER BANDWIDTH_HEADING " Completion with error at client\n"
                                                      " Failed status 12: wr_id 0 syndrom 0x81\n");

    assert_non_null(startswith(cause, "Completion with error at client; Failed status 12"));
    assert_contains(cause, "no RDMA packet was answered");

    string_take(&cause, test_explain_failure(BANNER " PCIe relax order: ON\n" BANDWIDTH_HEADING
                                                    " 4096 0 0.00 0.00 0.0\n"));
    assert_non_null(startswith(cause, "no message was completed"));
}

static TestEnd end_at(const char *address)
{
    TestEnd end = {.device = "no-such-device", .port = 1, .gid = {.index = 3, .roce_version = 2}, .tos = 106};

    assert_int_equal(inet_pton(AF_INET6, address, &end.gid.address), 1);
    return end;
}

/* perftest checks its options first, and only then looks for the device. */
static void test_perftest_takes_every_command(UNUSED void **state)
{
    AUTO_FREE char *installed = program_find("ib_write_bw");
    if (!installed)
        skip();

    for (unsigned variant = 0; variant < 8 * (TEST_RAW + 1); variant++) {
        TestSpec spec = {variant / 8, variant & 1, .seconds = 2, .iterations = 5,
                         .streams = variant & 1 ? 1 : 2};
        TestEnd end = end_at(variant & 2 ? "fd00::1" : "::ffff:192.0.2.1");
        AUTO_STRV command =
            test_command(&(TestRun){&spec, 512, &end, &end, 18515, false, variant & 4 ? "192.0.2.2" : NULL});
        AUTO_FREE char *line = strv_join(&command, " ");
        AUTO_CHILD child = {0};

        VEC_PUSH(&command, NULL);
        assert_int_equal(child_run((const char *const *)command.items, USEC_PER_MINUTE, &child), 0);
        if (!strstr(text_string(&child.output), "Did not detect devices") &&
            !strstr(text_string(&child.output), "no-such-device not found"))
            fail_msg("%s\n%s", line, text_string(&child.output));
    }
}

static void test_raw_ends_name_one_flow(UNUSED void **state)
{
    TestSpec spec = {TEST_RAW, .seconds = 2, .streams = 1};
    TestEnd caller = end_at("::ffff:192.0.2.1"), listener = end_at("::ffff:192.0.2.2");
    const TestRun runs[] = {{&spec, 9000, &caller, &listener, 18515, false, "192.0.2.2"},
                            {&spec, 9000, &listener, &caller, 18515, false, NULL}};

    for (size_t i = 0; i < ELEMENTSOF(runs); i++) {
        AUTO_STRV command = test_command(&runs[i]);
        AUTO_FREE char *line = strv_join(&command, " ");
        assert_contains(line, "-j 192.0.2.1 -J 192.0.2.2 -m 9000");
    }
}

static void test_a_peers_text_reaches_no_command(UNUSED void **state)
{
    AUTO_JSON *json = json_tokener_parse(
        "{\"host\": \"\\u001b[2J\", \"name\": 5, \"device\": \"--evil\", \"address\": \"10.0.0.1 --evil\","
        " \"mac\": \"--evil\", \"tos\": 999, \"gid_index\": -1, \"pfc\": [3, 8, 99], \"roce_version\": 7,"
        " \"counters\": {\"priorities\": [{\"priority\": 9, \"rx_bytes\": 1}, 7], \"port\": []}}");
    TestEnd own = end_at("::ffff:192.0.2.1");
    TestEnd peer = test_end_from_json(json);

    assert_string_equal(peer.host, "\\x1b[2J");
    assert_int_equal(peer.pfc, 1 << 3);
    for (TestType type = 0; type < TEST_TYPES; type++) {
        AUTO_STRV command =
            test_command(&(TestRun){&(TestSpec){type, false, 1, 5, 1}, 64, &own, &peer, 18515});
        AUTO_FREE char *line = strv_join(&command, " ");
        assert_null(strstr(line, "evil"));
    }
}

static void test_which_priority_carried_it(UNUSED void **state)
{
    TestEnd end = {.pfc = 1 << 3};

    assert_false(test_end_priority_used(&end, true, 1000).known);

    /* The peer's acknowledgements are lossless, and outweigh the data, which is not. */
    end.moved.at[3][COUNTER_RX_BYTES] = (Counter){true, 60000};
    end.moved.at[1][COUNTER_TX_BYTES] = (Counter){true, 9000};
    PriorityUsed used = test_end_priority_used(&end, true, 1000);
    assert_true(used.known && !used.lossless && used.priority == 1);

    end.moved.at[3][COUNTER_TX_BYTES] = (Counter){true, 1100};
    used = test_end_priority_used(&end, true, 1000);
    assert_true(used.known && used.lossless && used.priority == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_perftest_output),
        cmocka_unit_test(test_tcp_output),
        cmocka_unit_test(test_failures_are_explained),
        cmocka_unit_test(test_perftest_takes_every_command),
        cmocka_unit_test(test_raw_ends_name_one_flow),
        cmocka_unit_test(test_a_peers_text_reaches_no_command),
        cmocka_unit_test(test_which_priority_carried_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
