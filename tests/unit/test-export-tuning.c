/* What export makes of tuning, which has no fixed default. */
#include "roced/tools/export/sysctls.h"
#include "roced/tools/export/tuning.h"
#include "support/host-tree.h"

#define CARD "0000:09:00.0"

static void assert_kept(const Settings *state, const char *want)
{
    AUTO_TEXT kept = {0};
    VEC_FOREACH(setting, state) {
        assert_true(setting->due && setting->known);
        text_separate(&kept, ", ");
        text_addf(&kept, "%s=%s", setting->name, setting->have.text);
    }
    assert_string_equal(text_string(&kept), want);
}

/* Forty CPUs, so that a mask has two parts. */
static void add_card(const char *root)
{
    tree_write(root, "0-39", "sys/devices/system/cpu/online");
    tree_write(root, "20-39", "sys/bus/pci/devices/" CARD "/local_cpulist");
    tree_write(root, "ffff,ffffffff", "proc/irq/default_smp_affinity");
}

static void set_irq(const char *root, int irq, const char *hint, const char *cpus)
{
    tree_write(root, "msix", "sys/bus/pci/devices/" CARD "/msi_irqs/%d", irq);
    tree_write(root, "", "proc/irq/%d/mlx5_comp/.keep", irq);
    tree_write(root, hint, "proc/irq/%d/affinity_hint", irq);
    tree_write(root, cpus, "proc/irq/%d/smp_affinity_list", irq);
}

static void assert_irqs(const char *root, const char *want, size_t want_notes)
{
    const Port port = {.name = "ens1", .pci = CARD};
    AUTO_SETTINGS state = {0};
    AUTO_STRV notes = {0};
    tuning_find_irqs(root, &port, &state, &notes);
    assert_kept(&state, want);
    assert_int_equal(notes.count, want_notes);
}

static void test_irqs_that_nobody_moved(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    add_card(root);
    assert_irqs(root, "", 0);
    set_irq(root, 100, "0002,00000000", "33");
    set_irq(root, 101, "0000,00000004", "2");
    assert_irqs(root, "", 0);
    set_irq(root, 102, "0000,00000000", "0-47");
    set_irq(root, 103, "0000,00000000", "20-39");
    assert_irqs(root, "", 0);
}

static void test_irqs_that_a_script_moved(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    add_card(root);
    set_irq(root, 100, "0002,00000000", "33");
    set_irq(root, 101, "0000,00000004", "34");
    assert_irqs(root, "irq-affinity=33-34", 0);
    set_irq(root, 101, "0000,00000004", "20-39");
    set_irq(root, 102, "0000,00000008", "21");
    assert_irqs(root, "irq-affinity=local", 0);
    set_irq(root, 103, "0000,00000010", "0-19");
    assert_irqs(root, "", 1);

    tree_write(root, "irqbalance", "proc/812/comm");
    assert_irqs(root, "", 0);
}

static void assert_governor(const char *root, const char *want)
{
    AUTO_SETTINGS state = {0};
    tuning_find_governor(root, &state);
    assert_kept(&state, want);
}

static void test_governor(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    assert_governor(root, "");
    tree_write(root, "powersave", "sys/devices/system/cpu/cpufreq/policy0/scaling_governor");
    tree_write(root, "schedutil", "sys/module/cpufreq/parameters/default_governor");
    assert_governor(root, "");
    tree_write(root, "performance", "sys/devices/system/cpu/cpufreq/policy0/scaling_governor");
    assert_governor(root, "host.cpu-governor=performance");
    tree_write(root, "performance", "sys/module/cpufreq/parameters/default_governor");
    assert_governor(root, "");
}

static void assert_sysctls(const char *root, const char *want)
{
    AUTO_STRV interfaces = strv_split("ens1 ens1.100", " ");
    AUTO_SETTINGS state = {0};
    sysctls_find_changed(root, &interfaces, &state);
    assert_kept(&state, want);
}

static void test_sysctls_against_the_kernels_defaults(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    tree_write(root, "212992\n", "proc/sys/net/core/rmem_max");
    tree_write(root, "4096\t131072\t6291456\n", "proc/sys/net/ipv4/tcp_rmem");
    tree_write(root, "4096\t16384\t3809280\n", "proc/sys/net/ipv4/tcp_wmem");
    tree_write(root, "0\n", "proc/sys/net/ipv4/conf/ens1.100/arp_ignore");
    assert_sysctls(root, "");

    tree_write(root, "4194304\n", "proc/sys/net/core/rmem_max");
    tree_write(root, "4096\t131072\t16777216\n", "proc/sys/net/ipv4/tcp_rmem");
    tree_write(root, "1\n", "proc/sys/net/ipv4/conf/ens1.100/arp_ignore");
    assert_sysctls(root, "host.sysctl.net.core.rmem_max=4194304, "
                         "host.sysctl.net.ipv4.tcp_rmem=4096 131072 16777216, "
                         "host.sysctl.net.ipv4.conf.ens1/100.arp_ignore=1");
}

static void test_sysctls_against_sysctl_d(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    tree_write(root,
               "net.ipv4.conf.default.rp_filter = 2\nnet.ipv4.conf.*.rp_filter = 2\n"
               "-net.ipv4.conf.all.rp_filter\n# net.ipv4.tcp_ecn = 1\n",
               "usr/lib/sysctl.d/50-default.conf");
    tree_write(root, "net.core.rmem_max=1\n", "usr/lib/sysctl.d/70-site.conf");
    tree_write(root, "net.core.rmem_max=2\n", "etc/sysctl.d/10-early.conf");
    tree_write(root, "  -net/core/rmem_max = 4194304\r\n", "etc/sysctl.d/70-site.conf");
    tree_write(root, "4194304\n", "proc/sys/net/core/rmem_max");
    tree_write(root, "0\n", "proc/sys/net/ipv4/conf/all/rp_filter");
    tree_write(root, "2\n", "proc/sys/net/ipv4/conf/default/rp_filter");
    tree_write(root, "2\n", "proc/sys/net/ipv4/conf/ens1/rp_filter");
    assert_sysctls(root, "");

    /* The kernel's default is a change too, where the boot would set another. */
    tree_write(root, "0\n", "proc/sys/net/ipv4/conf/ens1/rp_filter");
    tree_write(root, "1\n", "proc/sys/net/ipv4/tcp_ecn");
    assert_sysctls(root, "host.sysctl.net.ipv4.tcp_ecn=1, host.sysctl.net.ipv4.conf.ens1.rp_filter=0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_irqs_that_nobody_moved),
        cmocka_unit_test(test_irqs_that_a_script_moved),
        cmocka_unit_test(test_governor),
        cmocka_unit_test(test_sysctls_against_the_kernels_defaults),
        cmocka_unit_test(test_sysctls_against_sysctl_d),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
