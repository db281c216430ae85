/* The stored formats, and the arithmetic of back-offs. The samples are version 1 as released: add to them,
 * and never change them. */
#include "roced/engine/hold.h"
#include "roced/engine/saved-state.h"
#include "roced/settings/group.h"
#include "support/test.h"

static const char memory_1[] =
    "{'version': 1, 'managed': true, 'incarnation': [7], 'ready_incarnation': [7], 'flaps': [3], 'settings': "
    "{"
    "  'pfc': {'want': [8], 'original': [0], 'failure': 'no room', 'withheld': true, 'failures': [2],"
    "          'retry_at': [5000000000], 'flaw': [1], 'repairs': [30, 20], 'interruptions': [30],"
    "          'contested_until': [600000030], 'writes': [0, 2, 0, 1], 'later_field': 1},"
    "  'pause': {'want': [0], 'original': 'rx only'},"
    "  'ets.share': {'want': [10, 0, 0, 90, 0, 0, 0, 0]},"
    "  'host.sysctl.net.ipv4.tcp_ecn': {'want': '1', 'original': '2'},"
    "  'later-key': {'want': [1]}}}";

static const char holds_1[] =
    "{'version': 1, 'holds': [{'port': null, 'until': 100, 'uid': 0, 'who': 'root', 'reason': ''},"
    "  {'port': '0000:3b:00.0-1', 'until': 200, 'uid': 0, 'who': 'ops', 'reason': 'cable'}]}";

static void assert_sample(const Subject *subject)
{
    assert_int_equal(subject->arrival.incarnation, 7);
    assert_int_equal(subject->arrival.ready_incarnation, 7);
    assert_int_equal(subject->link.flaps, 3);
    assert_int_equal(subject->histories.count, 4);

    const History *pfc = histories_find(&subject->histories, "pfc");
    assert_true(pfc->has_original && pfc->episode.withheld);
    assert_int_equal(pfc->want.number, 8);
    assert_string_equal(pfc->episode.failure, "no room");
    assert_int_equal(pfc->episode.backoff.failures, 2);
    assert_int_equal(pfc->episode.backoff.retry_at, 5000000000);
    assert_int_equal(pfc->memo.state, 1);
    assert_int_equal(pfc->episode.repairs[1], 20);
    assert_int_equal(pfc->episode.contested_until, 600000030);
    assert_int_equal(pfc->writes[CAUSE_DRIFT], 2);
    assert_int_equal(pfc->writes[CAUSE_START], 1);

    assert_string_equal(histories_find(&subject->histories, "pause")->original.text, "rx only");
    assert_int_equal(histories_find(&subject->histories, "ets.share")->want.each[3], 90);
    assert_false(histories_find(&subject->histories, "ets.share")->has_original);
    assert_string_equal(histories_find(&subject->histories, "host.sysctl.net.ipv4.tcp_ecn")->original.text,
                        "2");
}

static void memory_opens_and_is_saved_whole(UNUSED void **state)
{
    AUTO_JSON *sample = json_tokener_parse(memory_1);
    AUTO_SUBJECT *first = subject_new(NULL), *second = subject_new(NULL);
    saved_state_unpack(first, sample);
    assert_sample(first);

    AUTO_JSON *saved = saved_state_pack(first, false);
    saved_state_unpack(second, saved);
    assert_sample(second);
}

static void damaged_memory_is_no_memory(UNUSED void **state)
{
    static const char *const damaged[] = {"", "[]", "{'settings': 1}",
                                          "{'settings': {'pfc': {'want': [1, 2]}, 'tos': 3}}"};
    for (size_t i = 0; i < ELEMENTSOF(damaged); i++) {
        AUTO_JSON *sample = json_tokener_parse(damaged[i]);
        AUTO_SUBJECT *subject = subject_new(NULL);
        saved_state_unpack(subject, sample);
        assert_int_equal(subject->histories.count, 0);
    }
}

static void holds_open_and_the_longest_rules(UNUSED void **state)
{
    AUTO_JSON *sample = json_tokener_parse(holds_1);
    CLEANUP(holds_done) Holds holds = {0};
    holds_unpack(sample, &holds);

    const Port held = {.id = "0000:3b:00.0-1"}, other = {.id = "0000:3b:00.1-1"};
    assert_string_equal(holds_find(&holds, &held, 50)->reason, "cable");
    assert_string_equal(holds_find(&holds, &other, 50)->who, "root");
    assert_non_null(holds_find(&holds, NULL, 50));
    assert_null(holds_find(&holds, &other, 100));
    assert_null(holds_find(&holds, &held, 200));
}

static void repairs_wear_out_and_recover(UNUSED void **state)
{
    History quiet = {0}, flapping = {0};
    usec_t now = USEC_PER_SEC;
    for (int i = 0; i < 5; i++) {
        assert_false(history_is_worn_out(&quiet, false, false, now));
        history_note_repair(&quiet, false, now);
    }
    assert_true(history_is_worn_out(&quiet, false, false, now + 9 * USEC_PER_MINUTE));
    assert_false(history_is_worn_out(&quiet, false, false, now + 10 * USEC_PER_MINUTE));

    flapping.episode.first_interruption = now;
    history_note_repair(&flapping, true, now);
    assert_false(history_is_worn_out(&flapping, true, false, now));
    assert_true(history_is_worn_out(&flapping, true, true, now));
    history_note_repair(&flapping, true, now);
    assert_true(history_is_worn_out(&flapping, true, false, now));
    assert_false(history_is_worn_out(&flapping, false, false, now));
}

static void retries_double_up_to_ten_minutes(UNUSED void **state)
{
    History history = {0};
    for (unsigned i = 0; i < 100; i++) {
        history_note_failure(&history, xstrdup("refused"), 0);
        assert_int_equal(history.episode.backoff.retry_at, (i < 9 ? 2U << i : 600) * USEC_PER_SEC);
    }
    history_clear_failure(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_opens_and_is_saved_whole),  cmocka_unit_test(damaged_memory_is_no_memory),
        cmocka_unit_test(holds_open_and_the_longest_rules), cmocka_unit_test(repairs_wear_out_and_recover),
        cmocka_unit_test(retries_double_up_to_ten_minutes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
