/* However many calls are refused, few entries are written, and each caller is named. */
#include "roced/report/refusals.h"
#include "support/test.h"

static Strv entries;

static void keep(const Event *event)
{
    strv_take(&entries, xasprintf("%s %d %s", event_name(event->kind),
                                  event->has_caller ? (int)event->caller : -1, event->detail));
}

static int forget(UNUSED void **state)
{
    strv_done(&entries);
    return 0;
}

static void a_flood_hides_no_other_caller(UNUSED void **state)
{
    Refusals refusals = {0};
    for (int i = 0; i < 50000; i++)
        assert_int_equal(refusals_add(&refusals, "Reload", 1000, keep), i == 0);
    refusals_add(&refusals, "Hold", 1001, keep);
    refusals_flush(&refusals, keep);

    assert_int_equal(entries.count, 12);
    assert_string_equal(entries.items[0],
                        "config 1000 refused Reload from uid 1000: only root may change anything");
    assert_contains(entries.items[10], "hold 1001 refused Hold from uid 1001");
    assert_contains(entries.items[11], "config 1000 refused 49990 more calls from uid 1000");

    assert_true(refusals_add(&refusals, "Apply", 1000, keep));
    refusals_flush(&refusals, keep);
    assert_int_equal(entries.count, 13);
}

static void many_uids_are_no_way_round(UNUSED void **state)
{
    Refusals refusals = {0};
    for (uid_t uid = 100000; uid < 105000; uid++)
        for (int i = 0; i < 11; i++)
            refusals_add(&refusals, "Reload", uid, keep);
    refusals_flush(&refusals, keep);

    assert_int_equal(entries.count, 8 * 11 + 1);
    assert_contains(entries.items[88], "config -1 refused 54912 calls from uid 100008, 100009, ");
    assert_contains(entries.items[88], ", 104095 and others: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_flood_hides_no_other_caller, forget),
        cmocka_unit_test_teardown(many_uids_are_no_way_round, forget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
