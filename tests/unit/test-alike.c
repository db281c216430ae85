#include "roced/cli/alike.h"
#include "support/test.h"

static void assert_folds(const char *names, const char *expected)
{
    AUTO_STRV list = strv_split(names, " ");
    AUTO_FREE char *folded = names_fold(&list);
    assert_string_equal(folded, expected);
}

static void few_names_are_listed(UNUSED void **state)
{
    assert_folds("", "");
    assert_folds("eth10 eth2", "eth2, eth10");
}

static void numbers_share_brackets(UNUSED void **state)
{
    assert_folds("mlx5_0 mlx5_2 mlx5_1 mlx5_10 mlx5_9", "mlx5_[0-2,9-10]");
    assert_folds("enp24s0np0 enp41s0np0 enp154s0np0", "enp[24,41,154]s0np0");
    assert_folds("rail08 rail09 rail10", "rail[08-10]");
    assert_folds("host ib0 ib1 eth0", "host, eth0, ib[0-1]");
}

static void the_physical_port_is_a_star(UNUSED void **state)
{
    assert_folds("ens1f0np0 ens1f1np1 ens2f0np0 ens2f1np1 ens3f0np0 ens3f1np1 ens4f0np0 ens4f1np1",
                 "ens[1-4]f[0-1]np*");
    assert_folds("ens1np0 ens1np1 ens2np0", "ens1np[0-1], ens2np0");
}

static void a_missing_name_is_not_covered(UNUSED void **state)
{
    assert_folds("ens1f0np0 ens1f1np1 ens2f0np0 ens3f0np0 ens3f1np1", "ens[1,3]f[0-1]np*, ens2f0np*");
    assert_folds("ens1f0v0 ens1f1v1 ens1f1v2", "ens1f0v0, ens1f1v[1-2]");
    assert_folds("ens1 ens1d1 ens2 ens2d1 ens3", "ens[1-2], ens[1-2]d1, ens3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_names_are_listed),
        cmocka_unit_test(numbers_share_brackets),
        cmocka_unit_test(the_physical_port_is_a_star),
        cmocka_unit_test(a_missing_name_is_not_covered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
