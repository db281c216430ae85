/* These frames are synthetic, built from the TLVs' layouts. test-neighbors.sh has real ones. */
#include "support/test.h"

#include "roced/tools/neighbors/capture.h"
#include "roced/tools/neighbors/compare.h"

#define ETHERNET "0180c200000e 020000000001 88cc "
#define IDENTITY "0207 04020000000001  0405 0573777031 "
#define HEAD ETHERNET IDENTITY "0602 0078 "
#define PFC(mask) "fe06 0080c20b 08 " mask " "
#define ETS(subtype, classes, shares) \
    "fe19 0080c2" subtype " 00 " classes " " shares "000000000000 0202000000000000 "
#define APP(entry) "fe08 0080c20c 00 " entry " "
#define FRAME_SIZE(size) "fe06 00120f04 " size " "
#define CEE                                                                \
    "fe37 001b2102  020a 0000 00000001 00000000 "                          \
    "0411 0000 80 00 0001000f 3232000000000000 08  0606 0000 c0 00 08 08 " \
    "080a 0000 80 00 12b7 011b21 18 "

static Text bytes_of(const char *hex)
{
    Text bytes = {0};

    for (; *(hex += strspn(hex, " ")); hex += 2) {
        uint8_t byte = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
        text_add_bytes(&bytes, &byte, 1);
    }
    return bytes;
}

static int decode(const char *hex, Neighbor *ret)
{
    AUTO_TEXT frame = bytes_of(hex);

    return lldp_decode((const uint8_t *)frame.data, frame.length, ret);
}

static PortQos lossless_host(void)
{
    PortQos host = {
        .path.flow_control = {.pfc_known = true, .pfc = 1 << 3, .trust_known = true, .trusts_dscp = true},
        .has_ets = true,
        .ets.prio_tc = {1, 0, 2, 3, 4, 5, 6, 7},
        .mtu = 9000,
        .tos = 106,
        .roce_version = 2};

    memset(host.ets.tsa, ETS_VENDOR, PRIORITIES);
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        host.path.flow_control.dscp_map[dscp] = dscp / 8;
    return host;
}

/* wanted is "+topic" for each that agrees, then "-topic: message" for each mismatch. */
static void assert_compares(const PortQos *host, const char *hex, const char *wanted)
{
    AUTO_NEIGHBOR neighbor = {0};
    AUTO_TEXT text = {0};

    assert_int_equal(decode(hex, &neighbor), 0);
    assert_int_equal(neighbor.bad_tlvs, 0);
    AUTO_COMPARISON comparison = neighbor_compare(&neighbor, host);
    VEC_FOREACH(topic, &comparison.agreed)
        text_addf(&text, "+%s", *topic);
    VEC_FOREACH(mismatch, &comparison.mismatches)
        text_addf(&text, "-%s: %s", mismatch->topic, mismatch->message);
    assert_string_equal(text_string(&text), wanted);
}

static void test_cee(UNUSED void **state)
{
    AUTO_NEIGHBOR neighbor = {0};
    AUTO_NEIGHBOR both = {0};
    const Dcbx *dcbx = &neighbor.dcbx;

    assert_int_equal(decode(HEAD CEE "0000", &neighbor), 0);
    assert_string_equal(neighbor.chassis, "02:00:00:00:00:01");
    assert_string_equal(neighbor.port_id, "swp1");
    assert_int_equal(neighbor.bad_tlvs, 0);
    assert_int_equal(dcbx->dialect, DIALECT_CEE);
    assert_true(dcbx->has_pfc && dcbx->pfc_willing && dcbx->has_ets && !dcbx->ets_willing);
    assert_int_equal(dcbx->pfc, 1 << 3);
    assert_memory_equal(dcbx->ets.prio_tc, ((uint8_t[]){0, 0, 0, 1, 0, 0, 0, 15}), PRIORITIES);
    assert_int_equal(dcbx->ets.share[1], 50);
    assert_int_equal(dcbx->apps.count, 2);
    assert_int_equal(dcbx->apps.items[1].protocol, 4791);
    assert_int_equal(dcbx->apps.items[1].priority, 4);

    assert_int_equal(decode(HEAD PFC("20") CEE, &both), 0);
    assert_int_equal(both.dcbx.dialect, DIALECT_IEEE);
    assert_int_equal(both.dcbx.pfc, 1 << 5);
}

static void test_damage(UNUSED void **state)
{
    AUTO_NEIGHBOR neighbor = {0};

    assert_int_equal(decode("0180c200000e 020000000001 0800 4500", &neighbor), -ENOMSG);
    assert_int_equal(decode(ETHERNET IDENTITY "0000", &neighbor), -EBADMSG);
    assert_int_equal(decode(HEAD "fe06 0080c20b", &neighbor), -EBADMSG);

    /* A PFC TLV that is too short must not read as "no PFC". */
    assert_int_equal(decode(HEAD "fe05 0080c20b 08  0a05 611b5b0062 " FRAME_SIZE("2400"), &neighbor), 0);
    assert_false(neighbor.dcbx.has_pfc);
    assert_int_equal(neighbor.bad_tlvs, 1);
    assert_int_equal(neighbor.max_frame, 9216);
    assert_string_equal(neighbor.system, "a\\x1b[\\x00b");
}

static void test_every_truncation(UNUSED void **state)
{
    AUTO_TEXT frame = bytes_of(HEAD ETS("09", "00010000", "3232") APP("65001a") CEE PFC("08"));

    for (size_t length = 1; length <= frame.length; length++) {
        /* A block of its own, so that a sanitizer sees a read past it. */
        AUTO_FREE uint8_t *cut = memcpy(xcalloc(length, 1), frame.data, length);
        AUTO_NEIGHBOR neighbor = {0};
        (void)lldp_decode(cut, length, &neighbor);
        assert_int_equal(neighbor.dcbx.dialect == DIALECT_IEEE && neighbor.dcbx.has_pfc,
                         length == frame.length);
    }
}

static void hear(LldpCapture *capture, const char *hex)
{
    AUTO_TEXT frame = bytes_of(hex);

    lldp_capture_add_frame(capture, (const uint8_t *)frame.data, frame.length);
}

static void test_the_last_word_counts(UNUSED void **state)
{
    AUTO_LLDP_CAPTURE capture = {0};

    hear(&capture, HEAD PFC("08"));
    hear(&capture, "0180c200000e 020000000001 8100 0064 88cc " IDENTITY "0602 0078 " PFC("10"));
    assert_int_equal(capture.neighbors.count, 1);
    assert_int_equal(capture.neighbors.items[0].dcbx.pfc, 1 << 4);
    hear(&capture, ETHERNET IDENTITY "0602 0000");
    assert_int_equal(capture.neighbors.count, 0);

    for (unsigned i = 0; i <= NEIGHBORS_MAX; i++) {
        AUTO_FREE char *hex = xasprintf(ETHERNET "0203 04%04x  0402 0561  0602 0078", i);
        hear(&capture, hex);
    }
    assert_int_equal(capture.neighbors.count, NEIGHBORS_MAX);
    assert_true(capture.overflowed);
}

static void test_pfc_and_frame_size(UNUSED void **state)
{
    PortQos host = lossless_host();

    assert_compares(&host, HEAD, "");
    assert_compares(&host, HEAD PFC("08") FRAME_SIZE("2400"), "+pfc+frame-size");
    assert_compares(&host, HEAD FRAME_SIZE("2328"), "+frame-size");
    assert_compares(&host, HEAD PFC("18"), "-pfc: the neighbor has PFC on 3, 4, this host on 3");
    assert_compares(&host, HEAD PFC("00"),
                    "-pfc: the neighbor has PFC on none, this host on 3: RoCE's priority 3 is not lossless");
    assert_compares(
        &host, HEAD FRAME_SIZE("05ee"),
        "-frame-size: the neighbor takes frames of up to 1518 bytes, but this host's MTU is 9000");
    host.path.flow_control.pfc_known = false;
    assert_compares(&host, HEAD PFC("10"), "");
}

static void test_dscp(UNUSED void **state)
{
    PortQos host = lossless_host();

    assert_compares(&host, HEAD APP("65001a") APP("a5001a") APP("6312b7"), "+dscp");
    assert_compares(&host, HEAD APP("840cbc") APP("65ffff"), "");
    assert_compares(&host, HEAD APP("a5001a"),
                    "-dscp: the neighbor puts DSCP 26 on priority 5, this host on 3");
    assert_compares(
        &host, HEAD APP("a312b7"),
        "-dscp: the neighbor wants RoCE on priority 5, but this host's ToS 106 (DSCP 26) leads to 3");
    host.path.flow_control.trusts_dscp = false;
    assert_compares(&host, HEAD APP("65001a"),
                    "-dscp: the neighbor maps DSCP to priorities, but this host trusts PCP");
}

static void test_ets(UNUSED void **state)
{
    PortQos host = lossless_host();

    assert_compares(&host, HEAD ETS("09", "00000000", "6400"), "");
    assert_compares(
        &host, HEAD ETS("09", "00010000", "283c"),
        "-ets: the neighbor has ets.prio-tc [0, 0, 0, 1, 0, 0, 0, 0] and ets.share [40, 60, 0, 0, 0, 0, "
        "0, 0]; this host has no ETS set");

    host.ets = (EtsTables){.prio_tc = {[3] = 1}, .share = {40, 60}, .tsa = {ETS_SHARED, ETS_SHARED}};
    assert_compares(&host, HEAD ETS("09", "00010000", "283c"), "+ets");
    /* The same schedule, with the classes numbered the other way round. */
    assert_compares(&host, HEAD ETS("09", "11101111", "3c28"), "+ets");
    assert_compares(&host, HEAD ETS("09", "00010000", "3232") ETS("0a", "00010000", "283c"), "+ets");
    assert_compares(
        &host, HEAD ETS("09", "00010000", "3232"),
        "-ets: the neighbor has ets.share [50, 50, 0, 0, 0, 0, 0, 0], this host [40, 60, 0, 0, 0, 0, 0, 0]");
    assert_compares(
        &host, HEAD ETS("09", "0001000f", "283c"),
        "-ets: the neighbor has ets.prio-tc [0, 0, 0, 1, 0, 0, 0, 15], this host [0, 0, 0, 1, 0, 0, 0, 0]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cee),
        cmocka_unit_test(test_damage),
        cmocka_unit_test(test_every_truncation),
        cmocka_unit_test(test_the_last_word_counts),
        cmocka_unit_test(test_pfc_and_frame_size),
        cmocka_unit_test(test_dscp),
        cmocka_unit_test(test_ets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
