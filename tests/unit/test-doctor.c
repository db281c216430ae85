/* doctor's checks of files: each passes on a sound host, and finds the fault that is planted for it. */
#include "roced/base/child.h"
#include "roced/tools/doctor/doctor.h"
#include "support/config.h"
#include "support/host-tree.h"
#include "support/services.h"

/* A card and a GPU below the two downstream ports of one switch. */
#define SWITCH "0000:00:01.0/0000:01:00.0"
#define CARD_SLOT "0000:02:00.0"
#define GPU_SLOT "0000:02:01.0"
#define CARD "0000:03:00.0"
#define GPU "0000:04:00.0"
#define DEVICES "sys/bus/pci/devices/"
#define MODULES "lib/modules/6.1.0/"

/* This lets the test program pose as an installed kernel module. */
__attribute__((used, retain, section(".modinfo"))) static const char module_information[] =
    "version=24.10-2.1.8\0srcversion=NEW\0vermagic=6.1.0";

typedef struct Host {
    char *root;
    Port ports[2];
    RdmaPort rdma[2];
    size_t n_ports;
    Config *config;
} Host;

static void add_port(Host *host, const char *address, const char *firmware)
{
    size_t i = host->n_ports++;
    RdmaPort *rdma = &host->rdma[i];
    Port *port = &host->ports[i];
    *port = (Port){.driver = "mlx5_core", .number = 1, .rdma = {rdma, 1}};
    (void)snprintf(port->name, sizeof(port->name), "eth%zu", i);
    (void)snprintf(rdma->device, sizeof(rdma->device), "mlx5_%zu", i);
    STRING_COPY(port->pci, address);
    STRING_COPY(rdma->pci, address);
    tree_write(host->root, firmware, "sys/class/infiniband/%s/fw_ver", rdma->device);
    tree_write(host->root, "MT_0000000010", "sys/class/infiniband/%s/board_id", rdma->device);
    tree_write(host->root, "1c34:da03:005b:d1b8", "sys/class/infiniband/%s/node_guid", rdma->device);
}

static void add_pci_tree(const char *root)
{
    tree_add_pci(root, "0000:00:01.0", "0x8086", "0x060400");
    tree_add_pci(root, SWITCH, "0x1000", "0x060400");
    tree_add_pci(root, SWITCH "/" CARD_SLOT, "0x1000", "0x060400");
    tree_add_pci(root, SWITCH "/" GPU_SLOT, "0x1000", "0x060400");
    tree_add_pci(root, SWITCH "/" CARD_SLOT "/" CARD, "0x15b3", "0x020000");
    tree_add_pci(root, SWITCH "/" GPU_SLOT "/" GPU, "0x10de", "0x030200");
    tree_link(root, "../mlx5_core", DEVICES CARD "/driver/module");
    tree_set_link(root, CARD, "current", "8.0 GT/s PCIe", "16");
    tree_set_link(root, CARD, "max", "8 GT/s", "16");
    tree_set_link(root, CARD_SLOT, "max", "16.0 GT/s PCIe", "16");
    tree_set_config(root, CARD_SLOT, 0, 0, 4096);
    tree_set_config(root, GPU_SLOT, 0, 0x01, 4096);
}

static int host_new(void **state)
{
    Host *host = *state = NEW(Host);
    const char *root = host->root = scratch_new();
    services_reset();
    add_pci_tree(root);
    add_port(host, CARD, "16.27.1016");

    AUTO_STRV modules = strv_split("ib_core ib_uverbs rdma_cm rdma_ucm mlx5_core mlx_compat", " ");
    VEC_FOREACH(module, &modules)
        tree_write(root, "live", "sys/module/%s/initstate", *module);
    scratch_write(root, "proc/sys/kernel/osrelease", "6.1.0\n");
    /* What the kernel shows of 64 GiB. */
    scratch_write(root, "proc/meminfo", "MemTotal:       65751480 kB\n");
    scratch_write(root, "proc/1/comm", "systemd\n");
    scratch_write(root, "dev/kmsg", "6,1,0,-;Linux version 6.1.0\n12,2,5,-;a program says Oops\n");
    scratch_write(root, "dev/infiniband/uverbs0", "");
    scratch_write(root, "etc/libibverbs.d/mlx5.driver", "driver mlx5\n");
    scratch_write(root, "etc/security/limits.conf", "* soft memlock unlimited\n* hard memlock unlimited\n");
    return 0;
}

static int host_free(void **state)
{
    Host *host = *state;
    scratch_removep(&host->root);
    config_free(host->config);
    free(host);
    return 0;
}

/* The worst finding of a check must have this result, and part in its subject, detail or fix. */
static void assert_check_at(Host *host, const char *id, CheckResult result, const char *part, int line)
{
    AUTO_DOCTOR doctor = {.root = host->root, .all_ports = true, .config = host->config};
    for (size_t i = 0; i < host->n_ports; i++)
        VEC_PUSH(&doctor.ports, &host->ports[i]);
    doctor_check_drivers(&doctor);
    doctor_check_host(&doctor);
    doctor_check_cards(&doctor);

    const Check *worst = NULL;
    VEC_FOREACH(check, &doctor.checks) {
        assert_true(check->fix || check->result == CHECK_PASS || check->result == CHECK_SKIP);
        if (streq(check->id, id) && (!worst || check->result > worst->result))
            worst = check;
    }
    AUTO_FREE char *text = worst ? xasprintf("%s! %s: %s; %s", check_result_name(worst->result),
                                             worst->subject, worst->detail, strempty(worst->fix))
                                 : NULL;
    AUTO_FREE char *verdict = xasprintf("%s!", check_result_name(result));
    assert_contains_at(text, verdict, __FILE__, line);
    assert_contains_at(text, part, __FILE__, line);
}
#define assert_check(id, result, part) assert_check_at(host, id, result, part, __LINE__)

static void test_adapters(void **state)
{
    Host *host = *state;
    assert_check("adapters", CHECK_PASS, "1 port on 1 PCI function");
    host->n_ports = 0;
    assert_check("adapters", CHECK_FAIL, "no RDMA adapter");
    tree_remove(host->root, DEVICES CARD "/driver");
    assert_check("adapters", CHECK_FAIL, "no driver is bound");
    scratch_write(host->root, DEVICES CARD "/class", "0x058000");
    assert_check("adapters", CHECK_FAIL, "flash recovery");
}

static void run_program(const char *const argv[])
{
    AUTO_CHILD child = {0};
    assert_int_equal(child_run(argv, USEC_PER_MINUTE, &child), 0);
    assert_int_equal(child.status, 0);
}

static void test_driver(void **state)
{
    Host *host = *state;
    assert_check("driver", CHECK_SKIP, "module index");
    if (!path_exists(AT_FDCWD, "/sbin/depmod"))
        skip();

    const char *const depmod[] = {"depmod", "--basedir", host->root, "6.1.0", NULL};
    scratch_write(host->root, MODULES "updates/README", "");
    run_program(depmod);
    if (!HAVE_LIBKMOD) {
        assert_check("driver", CHECK_SKIP, "libkmod-dev");
        return;
    }
    assert_check("driver", CHECK_FAIL, "not installed for kernel 6.1.0");

    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    tree_link(host->root, self, MODULES "updates/mlx5_core.ko");
    run_program(depmod);
    assert_check("driver", CHECK_FAIL, "version (none), the installed one 24.10-2.1.8");
    scratch_write(host->root, "sys/module/mlx5_core/version", "24.10-2.1.8\n");
    scratch_write(host->root, "sys/module/mlx5_core/srcversion", "OLD\n");
    assert_check("driver", CHECK_FAIL, "srcversion OLD");
    scratch_write(host->root, "sys/module/mlx5_core/srcversion", "NEW\n");
    assert_check("driver", CHECK_PASS, "inbox 6.1.0");
    host->ports[0].ofed = true;
    assert_check("driver", CHECK_PASS, "ofed 24.10-2.1.8");
}

static void test_modules(void **state)
{
    Host *host = *state;
    assert_check("modules", CHECK_PASS, "rdma_ucm");
    host->ports[0].infiniband = true;
    assert_check("modules", CHECK_FAIL, "modprobe -a ib_umad ib_ipoib");
    scratch_write(host->root, "sys/module/ib_umad/initstate", "live");
    assert_check("modules", CHECK_WARN, "modprobe -a ib_ipoib");
    host->ports[0].rdma.count = 0;
    assert_check("modules", CHECK_FAIL, "mlx5_ib");
}

static void test_libraries(void **state)
{
    Host *host = *state;
    assert_check("verbs", CHECK_PASS, "mlx5");
    tree_remove(host->root, "dev/infiniband");
    assert_check("verbs", CHECK_FAIL, "uverbs");
    tree_remove(host->root, "etc/libibverbs.d");
    assert_check("verbs", CHECK_FAIL, "install ibverbs-providers");

    assert_check("omni-path", CHECK_PASS, "");
    scratch_write(host->root, "usr/lib64/libopamgt.so.0", "");
    assert_check("omni-path", CHECK_WARN, "remove opa-libopamgt");
}

static void test_mtt(void **state)
{
    Host *host = *state;
    if (sysconf(_SC_PAGESIZE) != 4096)
        skip();
    scratch_write(host->root, "sys/module/mlx4_core/parameters/log_mtts_per_seg", "0\n");
    assert_check("mtt", CHECK_SKIP, "by itself");
    scratch_write(host->root, "sys/module/mlx4_core/parameters/log_num_mtt", "23\n");
    assert_check("mtt", CHECK_FAIL, "options mlx4_core log_num_mtt=24 log_mtts_per_seg=1");
    scratch_write(host->root, "sys/module/mlx4_core/parameters/log_num_mtt", "24\n");
    assert_check("mtt", CHECK_WARN, "log_num_mtt=24 log_mtts_per_seg=1");
    scratch_write(host->root, "sys/module/mlx4_core/parameters/log_mtts_per_seg", "1\n");
    assert_check("mtt", CHECK_PASS, "128 GiB");
    scratch_write(host->root, "proc/meminfo", "MemTotal:       67108864 kB\n");
    assert_check("mtt", CHECK_PASS, "with 64 GiB");
}

static void test_memlock(void **state)
{
    Host *host = *state;
    assert_check("memlock", CHECK_PASS, "unlimited");
    services_set("containerd.service", (Service){.installed = true, .memlock = 65536});
    assert_check("memlock", CHECK_WARN, "containerd");
    services_set("slurmd.service", (Service){.installed = true, .memlock = 65536});
    assert_check("memlock", CHECK_FAIL, "systemctl edit slurmd");
    tree_remove(host->root, "etc/security");
    assert_check("memlock", CHECK_FAIL, "* - memlock unlimited");
}

static void test_kernel_log(void **state)
{
    Host *host = *state;
    assert_check("kernel-log", CHECK_PASS, "");
    scratch_write(host->root, "dev/kmsg", "3,7,9,-;Out of memory: Killed process 7\n");
    assert_check("kernel-log", CHECK_WARN, "Killed process 7");
    scratch_write(host->root, "dev/kmsg", "3,7,9,-;Out of memory\n4,8,9,-;Oops: 0002 [#1] SMP\n");
    assert_check("kernel-log", CHECK_FAIL, "Oops: 0002");
    tree_remove(host->root, "dev/kmsg");
    assert_check("kernel-log", CHECK_SKIP, "cannot read");
}

static void test_rivals(void **state)
{
    Host *host = *state;
    assert_check("lldpad", CHECK_PASS, "");
    assert_check("irqbalance", CHECK_PASS, "");
    scratch_write(host->root, "proc/7/comm", "lldpad\n");
    scratch_write(host->root, "proc/8/comm", "irqbalance\n");
    assert_check("lldpad", CHECK_WARN, "lldpad.socket");
    assert_check("irqbalance", CHECK_WARN, "");
    host->config = load_config(FILES(RULE "    profile: lossless\n    irq-affinity: local\n"));
    assert_check("lldpad", CHECK_FAIL, "");
    assert_check("irqbalance", CHECK_FAIL, "");
    tree_remove(host->root, "proc");
    assert_check("lldpad", CHECK_SKIP, "");
}

static void test_firmware_and_guid(void **state)
{
    Host *host = *state;
    assert_check("firmware", CHECK_PASS, "16.27.1016 for board MT_0000000010");
    add_port(host, "0000:05:00.0", "16.35.1012");
    assert_check("firmware", CHECK_WARN, "eth1 is the same model and has 16.35.1012");
    host->config = load_config(FILES(RULE "    expect.firmware: \">=16.30\"\n"));
    assert_check("firmware", CHECK_FAIL, "expects >=16.30");

    assert_check("node-guid", CHECK_PASS, "1c34:da03:005b:d1b8");
    scratch_write(host->root, "sys/class/infiniband/mlx5_0/node_guid", "0000:0000:0000:0000\n");
    host->ports[0].infiniband = true;
    assert_check("node-guid", CHECK_FAIL, "zero");
}

static void test_pcie(void **state)
{
    Host *host = *state;
    assert_check("pcie", CHECK_PASS, "8 GT/s x16");
    tree_set_link(host->root, CARD, "current", "8.0 GT/s PCIe", "8");
    assert_check("pcie", CHECK_FAIL, "a bad link");
    tree_set_link(host->root, CARD_SLOT, "max", "16.0 GT/s PCIe", "8");
    assert_check("pcie", CHECK_WARN, "the slot gives only 16 GT/s x8");
    tree_set_link(host->root, CARD, "current", "2.5 GT/s PCIe", "8");
    assert_check("pcie", CHECK_FAIL, "2.5 GT/s x8: a bad link");
    tree_set_link(host->root, CARD_SLOT, "max", "Unknown", "255");
    assert_check("pcie", CHECK_WARN, "cannot be seen");
    tree_set_link(host->root, CARD, "current", "Unknown", "0");
    assert_check("pcie", CHECK_SKIP, "");
}

static void test_pcie_above_a_switch(void **state)
{
    Host *host = *state;
    tree_set_link(host->root, "0000:00:01.0", "max", "16.0 GT/s PCIe", "16");
    tree_set_link(host->root, "0000:01:00.0", "max", "16.0 GT/s PCIe", "16");
    tree_set_link(host->root, "0000:01:00.0", "current", "16.0 GT/s PCIe", "16");
    assert_check("pcie", CHECK_PASS, "8 GT/s x16");
    tree_set_link(host->root, "0000:01:00.0", "current", "16.0 GT/s PCIe", "4");
    assert_check("pcie", CHECK_FAIL, "above the switch 0000:01:00.0 runs at 16 GT/s x4");
    tree_set_link(host->root, "0000:00:01.0", "max", "16.0 GT/s PCIe", "4");
    assert_check("pcie", CHECK_WARN, "carries less than the card's");
}

static void test_daemon(void **state)
{
    Host *host = *state;
    host->config = load_config(FILES(RULE "    profile: lossless\n"));
    assert_check("daemon", CHECK_WARN, "systemctl enable --now roced");
    scratch_write(host->root, "proc/7/comm", "roced\n");
    assert_check("daemon", CHECK_PASS, "running");
}

static void test_gpudirect(void **state)
{
    Host *host = *state;
    assert_check("acs", CHECK_PASS, "");
    tree_set_config(host->root, GPU_SLOT, 0, 0x1d, 4096);
    assert_check("acs", CHECK_WARN, "pci=disable_acs_redir=" GPU_SLOT);
    tree_set_config(host->root, CARD_SLOT, 0, 0x1d, 64);
    assert_check("acs", CHECK_SKIP, "cannot read");

    assert_check("iommu", CHECK_PASS, "off");
    scratch_write(host->root, DEVICES CARD "/iommu_group/type", "identity\n");
    assert_check("iommu", CHECK_PASS, "passthrough");
    scratch_write(host->root, DEVICES CARD "/iommu_group/type", "DMA-FQ\n");
    assert_check("iommu", CHECK_WARN, "iommu=pt");

    scratch_write(host->root, DEVICES GPU "/vendor", "0x1a03");
    assert_check("iommu", CHECK_SKIP, "no GPU");
}

#define host_test(function) cmocka_unit_test_setup_teardown(function, host_new, host_free)

int main(void)
{
    const struct CMUnitTest tests[] = {
        host_test(test_adapters),   host_test(test_driver),    host_test(test_modules),
        host_test(test_libraries),  host_test(test_mtt),       host_test(test_memlock),
        host_test(test_kernel_log), host_test(test_rivals),    host_test(test_firmware_and_guid),
        host_test(test_pcie),       host_test(test_gpudirect), host_test(test_pcie_above_a_switch),
        host_test(test_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
