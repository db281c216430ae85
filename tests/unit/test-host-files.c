/* Reading and tuning a host through its files. */
#include "roced/base/version.h"
#include "roced/cli/listing.h"
#include "roced/kernel/irq.h"
#include "roced/kernel/module.h"
#include "support/config.h"
#include "support/host-tree.h"

#define CARD "0000:09:00.0"

static const uint8_t vpd_sample[] = "\x82\x1a\x00"
                                    "CX555A - ConnectX-5 QSFP28"
                                    "\x90\x2b\x00"
                                    "PN\x0e"
                                    "MCX555A-ECAT  "
                                    "EC\x02"
                                    "AA"
                                    "SN\x0e"
                                    "MT1234X56789  "
                                    "RV\x01\x00"
                                    "\x78";

static void assert_file(const char *root, const char *path, const char *want)
{
    AUTO_FREE char *have = NULL;
    assert_int_equal(attr_read(AT_FDCWD, &have, "%s/%s", root, path), 0);
    assert_string_equal(have, want);
}

static void test_versions(UNUSED void **state)
{
    static const struct {
        const char *version, *conditions;
        bool holds;
    } cases[] = {
        {"16.27.1016", ">=16.27.1016", true},
        {"16.27.1016", ">16.27.1016", false},
        {"16.27.0900", ">= 16.27.1016", false},
        {"16.100.1", ">=16.27.1016", true},
        {"16.27.0016", "16.27.16", true},
        {"16.27.1016", "16.27", true},
        {"16.27.1016", ">16.27", false},
        {"16.270.1", "16.27", false},
        {"16.35.1", ">=16.27, <17", true},
        {"20.1.1", ">=16.27 <17", false},
        {"16.35.1", ">=16 !=16.35", false},
        {"24.10-2.1.8", ">=5.8-3.0.7", true},
        {"6.12.9-amd64", "6.12.9", true},
        {"16", ">=16.0.1", false},
        {"", "<17", false},
        {"N/A", "!=1", false},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++)
        if (version_satisfies(cases[i].version, cases[i].conditions) != cases[i].holds)
            fail_msg("%s against %s", cases[i].version, cases[i].conditions);

    static const char *const invalid[] = {"", ">=", "latest", "16.", "16..2", "=>16", "16.x", "16 <"};
    for (size_t i = 0; i < ELEMENTSOF(invalid); i++)
        assert_false(version_conditions_valid(invalid[i]));
}

static void test_vpd_cut_or_damaged(UNUSED void **state)
{
    Vpd vpd;
    for (size_t size = 1; size <= sizeof(vpd_sample); size++) {
        AUTO_FREE uint8_t *bytes = memcpy(xcalloc(size, 1), vpd_sample, size);
        (void)vpd_parse(bytes, size, &vpd);
        assert_true(isempty(vpd.serial) || streq(vpd.serial, "MT1234X56789"));
        /* Any length may lie; the sanitizers judge. */
        for (size_t at = 0; at < size; at++) {
            bytes[at] ^= 0xff;
            (void)vpd_parse(bytes, size, &vpd);
            bytes[at] ^= 0xff;
        }
    }
    assert_int_equal(vpd_parse((const uint8_t *)"\xff\xff\xff\xff", 4, &vpd), -EBADMSG);
}

static void test_ibdev2netdev(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    tree_add_pci(root, CARD, "0x15b3", "0x020700");
    tree_write_bytes(root, "sys/bus/pci/devices/" CARD "/vpd", vpd_sample, sizeof(vpd_sample));
    scratch_write(root, "sys/bus/pci/devices/" CARD "/numa_node", "-1\n");
    scratch_write(root, "sys/class/infiniband/mlx5_0/hca_type", "MT4119\n");
    scratch_write(root, "sys/class/infiniband/mlx5_0/fw_ver", "16.27.1016\n");
    scratch_write(root, "sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
    scratch_write(root, "sys/class/infiniband/mlx5_0/ports/1/rate", "2.5 Gb/sec (1X SDR)\n");

    RdmaPort rdma = {.device = "mlx5_0", .number = 1, .pci = CARD};
    Port port = {.name = "ib0",
                 .pci = CARD,
                 .infiniband = true,
                 .link = {.up = true, .carrier = true},
                 .rdma = {&rdma, 1}};
    Listing listing;
    listing_read(root, &port, &listing);
    assert_string_equal(listing.vpd.serial, "MT1234X56789");
    assert_int_equal(listing.rate, 2500000);
    assert_int_equal(listing.numa_node, -1);
    AUTO_FREE char *brief = listing_ibdev2netdev(root, &listing, &rdma, false),
                   *full = listing_ibdev2netdev(root, &listing, &rdma, true);
    assert_string_equal(brief, "mlx5_0 port 1 ==> ib0 (Up)");
    assert_string_equal(full, CARD " mlx5_0 (MT4119 - MCX555A-ECAT) CX555A - ConnectX-5 QSFP28 fw 16.27.1016 "
                                   "port 1 (ACTIVE) ==> ib0 (Up)");

    scratch_write(root, "sys/class/infiniband/mlx5_0/ports/1/state", "1: DOWN\n");
    tree_remove(root, "sys/bus/pci/devices/" CARD "/vpd");
    port.link.carrier = false;
    listing_read(root, &port, &listing);
    assert_int_equal(listing.rate, 0);
    AUTO_FREE char *down = listing_ibdev2netdev(root, &listing, &rdma, true);
    assert_contains(down, "(MT4119 - NA         )");
    assert_contains(down, "(DOWN  ) ==> ib0 (Down)");

    scratch_write(root, "sys/class/infiniband/mlx5_0/ports/1/gid_attrs/ndevs/0", "bond0\n");
    scratch_write(root, "sys/class/net/bond0/carrier", "1\n");
    AUTO_FREE char *bonded = listing_ibdev2netdev(root, &listing, &rdma, false);
    assert_string_equal(bonded, "mlx5_0 port 1 ==> bond0 (Up)");
}

static void test_ethtool_board(UNUSED void **state)
{
    Board board;
    board_parse_ethtool("22.36.1010 (MT_0000000359)", &board);
    assert_string_equal(board.firmware, "22.36.1010");
    assert_string_equal(board.psid, "MT_0000000359");
    board_parse_ethtool("226.0.145.0/pkg 226.1.107.1", &board);
    assert_string_equal(board.firmware, "226.0.145.0");
    assert_string_equal(board.psid, "");
    board_parse_ethtool("N/A", &board);
    assert_string_equal(board.firmware, "");
}

static void test_max_read_request(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    unsigned bytes = 0;
    tree_set_config(root, CARD, 0x293f, 0, 4096);
    assert_int_equal(pci_get_max_read_request(root, CARD, &bytes), 0);
    assert_int_equal(bytes, 512);

    assert_int_equal(pci_set_max_read_request(root, CARD, 1000), -EINVAL);
    assert_int_equal(pci_set_max_read_request(root, CARD, 4096), 0);
    AUTO_FREE char *path = xasprintf(PCI_DEVICE_PATH "/config", root, CARD), *config = NULL;
    assert_int_equal(file_read(path, 4096, &config, NULL), 0);
    assert_memory_equal(config + TREE_DEVICE_CONTROL, "\x3f\x59\0\0", 4);

    tree_set_config(root, CARD, 0xffff, 0, 4096);
    assert_int_equal(pci_set_max_read_request(root, CARD, 4096), -ENODEV);
    tree_set_config(root, CARD, 0x293f, 0, 64);
    assert_int_equal(pci_get_max_read_request(root, CARD, &bytes), -EPERM);
}

static void test_cpu_lists(UNUSED void **state)
{
    CpuSet set;
    assert_int_equal(cpu_set_parse("65, 3,0-2,63-64,8191", &set), 0);
    AUTO_FREE char *list = cpu_set_format(&set);
    assert_string_equal(list, "0-3,63-65,8191");

    static const char *const invalid[] = {"3-1", "1-", "-1", "all", "0-7:2", "8192", "0x3"};
    for (size_t i = 0; i < ELEMENTSOF(invalid); i++)
        assert_true(cpu_set_parse(invalid[i], &set) < 0);
}

static void add_irq(const char *root, int irq, const char *handler, const char *cpus)
{
    tree_write(root, "msix", "sys/bus/pci/devices/" CARD "/msi_irqs/%d", irq);
    tree_write(root, cpus, "proc/irq/%d/smp_affinity_list", irq);
    if (handler)
        tree_write(root, "", "proc/irq/%d/%s/.keep", irq, handler);
}

static void test_only_stray_queue_irqs_move(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    CpuSet cpus, have;
    assert_int_equal(irqs_get_cpus(root, CARD, &have), -EOPNOTSUPP);
    add_irq(root, 98, "mlx5_async0@pci:" CARD, "0");
    add_irq(root, 99, NULL, "0");
    assert_int_equal(irqs_get_cpus(root, CARD, &have), -ENOENT);

    add_irq(root, 100, "mlx5_comp0", "0-15");
    add_irq(root, 101, "mlx5_comp1", "8");
    add_irq(root, 102, "mlx5_comp2", "1");
    assert_int_equal(cpu_set_parse("8-10", &cpus), 0);
    assert_int_equal(irqs_confine(root, CARD, &cpus), 0);
    assert_file(root, "proc/irq/98/smp_affinity_list", "0");
    assert_file(root, "proc/irq/99/smp_affinity_list", "0");
    assert_file(root, "proc/irq/100/smp_affinity_list", "9");
    assert_file(root, "proc/irq/101/smp_affinity_list", "8");
    assert_file(root, "proc/irq/102/smp_affinity_list", "10");
    assert_int_equal(irqs_get_cpus(root, CARD, &have), 0);
    assert_memory_equal(&have, &cpus, sizeof(have));
}

static void test_built_in_module_counts_as_loaded(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    scratch_write(root, "proc/sys/kernel/osrelease", "6.1.0\n");
    scratch_write(root, "lib/modules/6.1.0/modules.builtin", "kernel/net/rdma-ucm.ko\n");
    scratch_write(root, "sys/module/ib_core/initstate", "live");
    assert_true(module_is_loaded(root, "ib-core"));
    assert_true(module_is_loaded(root, "rdma_ucm"));
    assert_false(module_is_loaded(root, "ucm"));
}

static void test_keys_refuse_nonsense(UNUSED void **state)
{
    assert_refused(FILES(RULE "    irq-affinity: 7-0\n"), "list of CPUs");
    assert_refused(FILES(RULE "    max-read-request: 1000\n"), "2048 or 4096");
    assert_refused(FILES(RULE "    expect: {firmware: newest}\n"), "expected a version");
    assert_refused(FILES(RULE "    firmware: {\"-x\": 1}\n"), "-x");
    assert_refused(FILES(RULE "    firmware: {A: \"1 B=2\"}\n"), "a label such as");
    assert_refused(FILES(RULE "    accel: {\"a=1,b\": 1}\n"), "a=1,b");
    assert_refused(FILES("host.cpu-governor: ../x\n"), "name of a governor");
    assert_refused(FILES("host.expect.driver: mofed\n"), "ofed or inbox");
    assert_refused(FILES("host.expect.modules: [../x]\n"), "../x");
    assert_refused(FILES("host.expect.module-params: {mlx4_core: 1}\n"), "MODULE.PARAMETER");
    assert_refused(FILES("host.expect.memlock: {\"a/b\": 1G}\n"), "a/b");
    assert_refused(FILES("host.expect.services: {a: [enabled, disabled]}\n"), "one of each");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_versions),
        cmocka_unit_test(test_vpd_cut_or_damaged),
        cmocka_unit_test(test_ibdev2netdev),
        cmocka_unit_test(test_ethtool_board),
        cmocka_unit_test(test_max_read_request),
        cmocka_unit_test(test_cpu_lists),
        cmocka_unit_test(test_only_stray_queue_irqs_move),
        cmocka_unit_test(test_built_in_module_counts_as_loaded),
        cmocka_unit_test(test_keys_refuse_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
