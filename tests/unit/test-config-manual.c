/* roce.yaml(5) against the key table and the drivers' quirks. */
#include <fnmatch.h>

#include "roced/config/vocabulary.h"
#include "support/config.h"

static int read_manual(void **state)
{
    char *text = NULL;
    if (file_read("man/roce.yaml.5", SIZE_MAX / 2, &text, NULL) < 0)
        return -1;
    for (char *at = text; (at = strstr(at, "\\-"));)
        memmove(at, at + 1, strlen(at));
    *state = text;
    return 0;
}

static int free_manual(void **state)
{
    free(*state);
    return 0;
}

static char *heading_of(const Key *key)
{
    const char *parameter = name_below(key->name, "ecn.params");
    const char *criterion = name_below(key->name, "match") ?: name_below(key->name, "exclude");
    if (parameter)
        return xasprintf("\n%s\t", parameter);
    if (key->family)
        return xasprintf("\n.TP\n.BI %s. ", key->name);
    return xasprintf("\n.TP\n.B %s\n", criterion ?: key->name);
}

static void every_key_is_documented(void **state)
{
    size_t missing = 0;
    for (int in_rule = 0; in_rule < 2; in_rule++) {
        const KeyList *keys = vocabulary_keys(in_rule);
        VEC_FOREACH(key, keys) {
            AUTO_FREE char *heading = heading_of(*key);
            if (!strstr(*state, heading)) {
                print_error("man/roce.yaml.5 has no entry for %s\n", (*key)->name);
                missing++;
            }
        }
    }
    assert_int_equal(missing, 0);
}

static void check_driver_row(const char *row)
{
    static const char *const drivers[] = {"mlx5_core", "mlx5_core", "mlx4_core", "bnxt_en",
                                          "ice",       "qede",      "hns3",      "other"};
    AUTO_STRV cells = strv_split(row, "\t");
    assert_int_equal(cells.count, 1 + ELEMENTSOF(drivers));

    size_t found = 0;
    GROUP_FOREACH(group)
        KEY_FOREACH(key, *group) {
            if (fnmatch(cells.items[0], key->name, 0) != 0)
                continue;
            found++;
            for (size_t i = 0; i < ELEMENTSOF(drivers); i++) {
                Port port = fake_port("eth0", drivers[i]);
                port.ofed = i == 0;
                bool lacks = (*group)->lacks && (*group)->lacks(&port, key);
                if (!streq(cells.items[1 + i], lacks ? "no" : "yes"))
                    fail_msg("The manual is wrong about %s on %s", key->name, drivers[i]);
            }
        }
    if (found == 0)
        fail_msg("There is no key %s", cells.items[0]);
}

static void the_table_of_drivers_is_true(void **state)
{
    const char *start = strstr(*state, "\tother\n_\n");
    assert_non_null(start);
    AUTO_STRV rows = strv_split(start + strlen("\tother\n_\n"), "\n");
    for (size_t i = 0; !streq(rows.items[i], ".TE"); i++)
        check_driver_row(rows.items[i]);
}

static void the_examples_are_valid(void **state)
{
    size_t count = 0;
    for (const char *at = *state; (at = strstr(at, "\n.EX\n")); count++) {
        at += strlen("\n.EX\n");
        AUTO_FREE char *example = xstrndup(at, strstr(at, ".EE\n") - at);
        config_free(load_config(FILES(example)));
    }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_documented),
        cmocka_unit_test(the_table_of_drivers_is_true),
        cmocka_unit_test(the_examples_are_valid),
    };
    return cmocka_run_group_tests(tests, read_manual, free_manual);
}
