#include "support/test.h"

#include "roced/device/gid.h"

#define TABLE_LENGTH 12
#define LINK_LOCAL "fe80:0000:0000:0000:1e34:daff:fe01:0000"
#define V1 "IB/RoCE v1"
#define V2 "RoCE v2"

typedef struct Slot {
    unsigned index;
    const char *address;
    const char *type;
    const char *netdev;
} Slot;

static void write_slot_file(const char *root, const char *folder, unsigned index, const char *content)
{
    AUTO_FREE char *path = xasprintf("mlx5_0/ports/1/%s/%u", folder, index);
    AUTO_FREE char *line = xasprintf("%s\n", content);

    scratch_write(root, path, line);
}

/* slots ends with a NULL address. As in sysfs, a hole has zeroes and no attributes. */
static GidTable table_of(bool infiniband, const Slot *slots)
{
    AUTO_SCRATCH *root = scratch_new();
    GidTable table = {0};

    for (unsigned index = 0; index < TABLE_LENGTH; index++)
        write_slot_file(root, "gids", index, infiniband ? "fe80:0000:0000:0000:0000:0000:0000:0000" : "::");
    for (; slots->address; slots++) {
        write_slot_file(root, "gids", slots->index, slots->address);
        if (slots->type)
            write_slot_file(root, "gid_attrs/types", slots->index, slots->type);
        if (slots->netdev)
            write_slot_file(root, "gid_attrs/ndevs", slots->index, slots->netdev);
    }
    RdmaPort port = {.device = "mlx5_0", .number = 1, .infiniband = infiniband};
    assert_int_equal(gid_table_read(root, &port, &table), 0);
    assert_int_equal(table.length, TABLE_LENGTH);
    return table;
}

static GidFilter filter_of(const char *words)
{
    GidFilter filter = {0};
    AUTO_FREE char *error = NULL;

    if (words)
        assert_int_equal(gid_filter_parse(words, &filter, &error), 0);
    return filter;
}

/* -1 for none. */
static int chosen(const GidTable *table, const char *words)
{
    GidFilter filter = filter_of(words);
    const Gid *gid = gid_choose(table, &filter);

    return gid ? (int)gid->index : -1;
}

static void assert_none(const GidTable *table, const char *words, const char *reason)
{
    GidFilter filter = filter_of(words);
    AUTO_FREE char *why = gid_explain_none(table, &filter);

    assert_int_equal(chosen(table, words), -1);
    assert_contains(why, reason);
}

static void test_simplest_layout(UNUSED void **state)
{
    AUTO_GID_TABLE table = table_of(false, (const Slot[]){{0, LINK_LOCAL, V1, "ens1"},
                                                          {1, LINK_LOCAL, V2, "ens1"},
                                                          {2, "::ffff:10.0.0.1", V1, "ens1"},
                                                          {3, "::ffff:10.0.0.1", V2, "ens1"},
                                                          {0}});

    assert_int_equal(chosen(&table, NULL), 3);
    assert_int_equal(chosen(&table, "v2,ipv4"), 3);
    assert_int_equal(chosen(&table, "V1"), 2);
    assert_int_equal(chosen(&table, "ipv6"), 1);
    assert_int_equal(chosen(&table, "10.0.0.1"), 3);
    assert_none(&table, "10.0.1.0/24", "no address in 10.0.1.0/24");
    assert_none(&table, "v2,ens2", "interface named ens2");

    AUTO_FREE char *description = gid_describe(&table.entries.items[3]);
    assert_string_equal(description, "3 (RoCE v2, 10.0.0.1 on ens1)");
}

static void test_holes_and_the_last_slot(UNUSED void **state)
{
    AUTO_GID_TABLE table =
        table_of(false, (const Slot[]){{1, LINK_LOCAL, V2, "bond0"},
                                       /* Its address went away in the middle of the read. */
                                       {4, "::ffff:10.0.0.9", NULL, NULL},
                                       {TABLE_LENGTH - 1, "::ffff:10.0.0.1", V2, "bond0"},
                                       {0}});

    assert_int_equal(table.entries.count, 2);
    assert_int_equal(chosen(&table, "v2,ipv4"), TABLE_LENGTH - 1);
    assert_none(&table, "v1", "no RoCE v1 GID");
}

static void test_routable_comes_first(UNUSED void **state)
{
    AUTO_GID_TABLE table = table_of(false, (const Slot[]){{0, LINK_LOCAL, V2, "ens1"},
                                                          {1, "::ffff:169.254.3.4", V2, "ens1"},
                                                          {2, "fd00::1", V2, "ens1"},
                                                          {0}});

    assert_int_equal(chosen(&table, NULL), 2);
    assert_int_equal(chosen(&table, "ipv6"), 2);
    assert_int_equal(chosen(&table, "fd00::/9"), 2);
    assert_int_equal(chosen(&table, "::/0"), 2);
    assert_none(&table, "fd80::/9", "no address in fd80::/9");
}

static void test_interfaces_on_top(UNUSED void **state)
{
    AUTO_GID_TABLE table = table_of(false, (const Slot[]){{0, LINK_LOCAL, V2, "ens1"},
                                                          {1, "::ffff:10.100.0.1", V2, "ens1.100"},
                                                          {2, "::ffff:10.0.0.1", V2, "ens1"},
                                                          {3, LINK_LOCAL, V2, "ens1.200"},
                                                          {0}});

    assert_int_equal(chosen(&table, "v2,ipv4"), 2);
    assert_int_equal(chosen(&table, "ens1.100"), 1);
    assert_int_equal(chosen(&table, "10.96.0.0/11"), 1);
    assert_int_equal(chosen(&table, "0.0.0.0/0"), 2);
    assert_none(&table, "ipv4,ens1.200", "ens1.200 has no IPv4 address");
}

static void test_infiniband_and_empty(UNUSED void **state)
{
    AUTO_GID_TABLE infiniband = table_of(true, (const Slot[]){{0, LINK_LOCAL, V1, NULL}, {0}});
    AUTO_GID_TABLE empty = table_of(false, (const Slot[]){{0}});
    GidTable absent = {0};

    assert_int_equal(infiniband.entries.count, 1);
    assert_int_equal(chosen(&infiniband, NULL), 0);
    assert_none(&infiniband, "v1", "InfiniBand");
    assert_none(&infiniband, "ipv6", "InfiniBand");
    assert_none(&empty, NULL, "empty");
    assert_int_equal(gid_table_read("/nonexistent", &(RdmaPort){.device = "x", .number = 1}, &absent),
                     -ENOENT);
}

static void test_bad_filters(UNUSED void **state)
{
    static const char *const bad[] = {
        "",           ",",         "v1,v2",           "ipv4,ipv6",
        "3",          "10.0.0",    "10.0.0.0/33",     "10.0.0.0/",
        "fd00::/129", "ens1,ens2", "ipv6,10.0.0.0/8", "longer-than-any-interface"};

    for (size_t i = 0; i < ELEMENTSOF(bad); i++) {
        GidFilter filter;
        AUTO_FREE char *error = NULL;
        if (gid_filter_parse(bad[i], &filter, &error) != -EINVAL || isempty(error))
            fail_msg("\"%s\" was taken", bad[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_simplest_layout),      cmocka_unit_test(test_holes_and_the_last_slot),
        cmocka_unit_test(test_routable_comes_first), cmocka_unit_test(test_interfaces_on_top),
        cmocka_unit_test(test_infiniband_and_empty), cmocka_unit_test(test_bad_filters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
