#include "support/test.h"

#include "roced/health/symptom.h"
#include "roced/report/counter-metrics.h"

#define PFC_3 (1 << 3)

static void put(Counters *counters, unsigned row, CounterKind kind, uint64_t value)
{
    counters->at[row][kind] = (Counter){true, value};
}

static void assert_counted(const char *statistic, unsigned row, CounterKind kind)
{
    Counters counters = {0};

    counters_add_statistic(&counters, statistic, 7);
    assert_int_equal(counters.at[row][kind].value, 7);
}

static void test_each_drivers_names(UNUSED void **state)
{
    static const char *const others[] = {"rx_prio8_bytes", "rx_prio3_pause_transition", "rx_prio3",
                                         "rx3_bytes", ""};

    assert_counted("rx_prio3_pause", 3, COUNTER_RX_PAUSES);
    assert_counted("tx_prio7_pause_duration", 7, COUNTER_TX_PAUSE_USEC);
    assert_counted("rx_global_pause", COUNTER_WHOLE_PORT, COUNTER_RX_PAUSES);
    assert_counted("tx_bytes_pri5", 5, COUNTER_TX_BYTES);
    assert_counted("rx_priority_3_xoff.nic", 3, COUNTER_RX_PAUSES);
    assert_counted("rx_prio_0_packets", 0, COUNTER_RX_PACKETS);

    Counters counters = {0};
    for (size_t i = 0; i < ELEMENTSOF(others); i++)
        counters_add_statistic(&counters, others[i], 1);
    AUTO_JSON *json = counters_to_json(&counters);
    assert_string_equal(json_compact(json), "{\"priorities\":[],\"port\":{}}");
}

static void test_rdma_files(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    Counters counters = {0};

    scratch_write(root, "d/ports/2/counters/port_xmit_data", "100\n");
    scratch_write(root, "d/ports/2/counters/port_xmit_packets", "9\n");
    scratch_write(root, "d/ports/2/hw_counters/tx_pkts", "9\n");
    scratch_write(root, "d/ports/2/hw_counters/cnpSent", "4\n");
    scratch_write(root, "d/ports/2/counters/port_rcv_data", "N/A (no PMA)\n");
    counters_add_rdma(&counters, root, &(RdmaPort){.device = "d", .number = 2});

    AUTO_JSON *json = counters_to_json(&counters);
    assert_string_equal(json_compact(json_get(json, "port")),
                        "{\"rdma_tx_bytes\":400,\"rdma_tx_packets\":9,\"cnp_sent\":4}");
}

static void test_vendors_loss_counters(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    Counters broadcom = {0}, intel = {0};

    assert_counted("rx_stat_discard", COUNTER_WHOLE_PORT, COUNTER_RX_DISCARDS);
    assert_counted("rx_dropped.nic", COUNTER_WHOLE_PORT, COUNTER_RX_DISCARDS);
    assert_counted("link_xoff_tx.nic", COUNTER_WHOLE_PORT, COUNTER_TX_PAUSES);
    assert_counted("rx_prio3_buf_discard", 3, COUNTER_HOST_BUFFER_DISCARDS);

    scratch_write(root, "b/ports/1/hw_counters/rx_bytes", "100\n");
    scratch_write(root, "b/ports/1/hw_counters/oos_drop_count", "1\n");
    scratch_write(root, "b/ports/1/hw_counters/seq_err_naks_rcvd", "2\n");
    scratch_write(root, "b/ports/1/hw_counters/to_retransmits", "3\n");
    counters_add_rdma(&broadcom, root, &(RdmaPort){.device = "b", .number = 1});
    AUTO_JSON *json = counters_to_json(&broadcom);
    assert_string_equal(
        json_compact(json_get(json, "port")),
        "{\"rdma_rx_bytes\":100,\"out_of_sequence\":1,\"sequence_naks\":2,\"ack_timeouts\":3}");

    scratch_write(root, "i/ports/1/hw_counters/ip4InOctets", "100\n");
    scratch_write(root, "i/ports/1/hw_counters/ip6InOctets", "20\n");
    counters_add_rdma(&intel, root, &(RdmaPort){.device = "i", .number = 1});
    assert_int_equal(intel.at[COUNTER_WHOLE_PORT][COUNTER_RDMA_RX_BYTES].value, 120);
}

static void test_counters_by_queue(UNUSED void **state)
{
    /* Priorities 0 and 1 share queue 4, and priority 3 has queue 0. */
    AUTO_STRV names =
        strv_split("rx_bytes_cos0 rx_discard_packets_cos0 rx_bytes_cos4 rx_discard_packets_cos4 "
                   "rx_bytes_pri0 rx_bytes_pri1 rx_bytes_pri3",
                   " ");
    Counters counters = {0};

    counters_add_statistics(&counters, &names, (const uint64_t[]){9000, 5, 700, 1, 700, 700, 9000});
    AUTO_JSON *json = counters_to_json(&counters);
    assert_string_equal(json_compact(json_get(json, "priorities")),
                        "[{\"priority\":0,\"rx_bytes\":700,\"rx_discards\":1},"
                        "{\"priority\":3,\"rx_bytes\":9000,\"rx_discards\":5}]");
}

static void test_refused_and_unwanted_files(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    Counters counters = {0};

    scratch_write(root, "d/ports/1/counters/port_xmit_wait", "N/A (no PMA)\n");
    scratch_write(root, "d/ports/1/counters/symbol_error", "5\n");
    scratch_write(root, "d/ports/1/hw_counters/np_cnp_sent", "4\n");
    RdmaPort port = {.device = "d", .number = 1};
    assert_int_equal(counters_add_some_rdma(&counters, root, &port, ~COUNTER_BIT(COUNTER_CNP_SENT)),
                     COUNTER_BIT(COUNTER_TX_WAIT));
    assert_false(counters.at[COUNTER_WHOLE_PORT][COUNTER_CNP_SENT].known);
    assert_false(counters.at[COUNTER_WHOLE_PORT][COUNTER_SYMBOL_ERRORS].known);

    port.infiniband = true;
    counters_add_rdma(&counters, root, &port);
    assert_int_equal(counters.at[COUNTER_WHOLE_PORT][COUNTER_SYMBOL_ERRORS].value, 5);
}

static void test_differences(UNUSED void **state)
{
    Counters earlier = {0};
    Counters later = {0};

    put(&earlier, 3, COUNTER_RX_BYTES, 100);
    put(&later, 3, COUNTER_RX_BYTES, UINT64_MAX);
    put(&earlier, 3, COUNTER_TX_BYTES, 5000);
    put(&later, 3, COUNTER_TX_BYTES, 20);
    /* It shows up when PFC is switched on, with all that it counted before. */
    put(&later, 3, COUNTER_RX_PAUSE_USEC, 99999999);

    Counters moved = counters_since(&earlier, &later);
    AUTO_JSON *json = counters_to_json(&moved);
    moved = counters_from_json(json);
    assert_int_equal(moved.at[3][COUNTER_RX_BYTES].value, UINT64_MAX - 100);
    assert_int_equal(moved.at[3][COUNTER_TX_BYTES].value, 20);
    assert_false(moved.at[3][COUNTER_RX_PAUSE_USEC].known);
}

static void test_metrics(UNUSED void **state)
{
    const Port first = {.name = "ens1"};
    const Port second = {.name = "a\"b\\"};
    Counters counters[2] = {0};
    AUTO_TEXT text = {0};

    put(&counters[0], 3, COUNTER_RX_PAUSE_USEC, 1000050);
    put(&counters[0], COUNTER_WHOLE_PORT, COUNTER_RX_PAUSE_USEC, 1);
    put(&counters[1], 3, COUNTER_TX_PAUSE_USEC, 0);
    counter_metrics_format(&text, (const Port *const[]){&first, &second}, counters, 2);
    assert_string_equal(
        strstr(text_string(&text), "# TYPE"),
        "# TYPE roced_pause_seconds_total counter\n"
        "roced_pause_seconds_total{port=\"ens1\",priority=\"3\",direction=\"rx\"} 1.000050\n"
        "roced_pause_seconds_total{port=\"a\\\"b\\\\\",priority=\"3\",direction=\"tx\"} 0.000000\n");
}

/* wanted is "code@row ...". With a span, the counters are what moved within it. */
static void assert_symptoms(const Counters *counters, uint8_t pfc, bool bonded, usec_t span,
                            const char *wanted)
{
    AUTO_SYMPTOMS symptoms = {0};
    AUTO_TEXT text = {0};

    symptoms_from_rates(counters, span, &symptoms);
    symptoms_from_counts(counters, pfc, bonded, &symptoms);
    VEC_FOREACH(symptom, &symptoms) {
        text_separate(&text, " ");
        text_addf(&text, "%s@%u", symptom->code, symptom->row);
    }
    assert_string_equal(text_string(&text), wanted);
}

static void test_storms_and_drops(UNUSED void **state)
{
    Counters counters = {0};

    put(&counters, 0, COUNTER_RX_DISCARDS, 50);
    put(&counters, 3, COUNTER_RX_PAUSES, 500000);
    put(&counters, 3, COUNTER_RX_PAUSE_USEC, USEC_PER_SEC / 10);
    assert_symptoms(&counters, PFC_3, false, USEC_PER_SEC, "");

    put(&counters, 3, COUNTER_RX_PAUSE_USEC, USEC_PER_SEC * 9 / 10);
    assert_symptoms(&counters, PFC_3, false, USEC_PER_SEC, "pause-storm@3");
    assert_symptoms(&counters, PFC_3, false, 0, "");
    counters.at[3][COUNTER_RX_PAUSE_USEC] = (Counter){0};
    assert_symptoms(&counters, PFC_3, false, USEC_PER_SEC, "pause-storm@3");

    put(&counters, 3, COUNTER_RX_DISCARDS, 1);
    put(&counters, COUNTER_WHOLE_PORT, COUNTER_STORM_ERRORS, 1);
    assert_symptoms(&counters, PFC_3, false, 0, "pause-storm@8 lossless-drops@3");
}

static void test_rdma_on_a_lossy_priority(UNUSED void **state)
{
    Counters counters = {0};

    /* TCP beside RDMA, and CNPs on their own priority, are as they should be. */
    put(&counters, COUNTER_WHOLE_PORT, COUNTER_RDMA_TX_PACKETS, 13000);
    put(&counters, COUNTER_WHOLE_PORT, COUNTER_CNP_SENT, 3000);
    put(&counters, 0, COUNTER_TX_PACKETS, 900000);
    put(&counters, 3, COUNTER_TX_PACKETS, 10000);
    put(&counters, 6, COUNTER_TX_PACKETS, 3000);
    assert_symptoms(&counters, PFC_3, false, 0, "");

    put(&counters, 3, COUNTER_TX_PACKETS, 5000);
    assert_symptoms(&counters, PFC_3, false, 0, "rdma-on-lossy@0");
    assert_symptoms(&counters, PFC_3, true, 0, "");
    assert_symptoms(&counters, 0, false, 0, "");

    put(&counters, 3, COUNTER_TX_PACKETS, 0);
    assert_symptoms(&counters, PFC_3, true, 0, "rdma-on-lossy@0");

    /* Loopback traffic never reaches the port. */
    put(&counters, 0, COUNTER_TX_PACKETS, 10);
    put(&counters, 6, COUNTER_TX_PACKETS, 0);
    assert_symptoms(&counters, PFC_3, false, 0, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_drivers_names),
        cmocka_unit_test(test_rdma_files),
        cmocka_unit_test(test_vendors_loss_counters),
        cmocka_unit_test(test_counters_by_queue),
        cmocka_unit_test(test_refused_and_unwanted_files),
        cmocka_unit_test(test_differences),
        cmocka_unit_test(test_metrics),
        cmocka_unit_test(test_storms_and_drops),
        cmocka_unit_test(test_rdma_on_a_lossy_priority),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
