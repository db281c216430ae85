/* Adapters, and the kernel modules and libraries that serve them. */
#include <inttypes.h>
#include <sys/utsname.h>

#include "roced/device/adapter.h"
#include "roced/kernel/module.h"
#include "roced/kernel/pci.h"
#include "roced/tools/doctor/doctor.h"
#include "roced/tools/doctor/module-file.h"

#define VENDOR_MELLANOX 0x15b3
#define BASE_CLASS_NETWORK 0x02
#define CLASS_OTHER_MEMORY 0x0580
#define CLASS_INFINIBAND 0x0c06

/* What turns a network driver's port into an RDMA device, in the kernel and in libibverbs. */
typedef struct RdmaDriver {
    const char *network, *module, *provider;
} RdmaDriver;

static const RdmaDriver *rdma_driver(const Port *port)
{
    static const RdmaDriver soft = {"", "rdma_rxe", "rxe"};
    static const RdmaDriver drivers[] = {
        {"mlx5_core", "mlx5_ib", "mlx5"},  {"mlx4_core", "mlx4_ib", "mlx4"},
        {"bnxt_en", "bnxt_re", "bnxt_re"}, {"ice", "irdma", "irdma"},
        {"i40e", "irdma", "irdma"},        {"qede", "qedr", "qedr"},
        {"hfi1", "hfi1", "hfi1verbs"},     {"hns3", "hns_roce_hw_v2", "hns"},
    };
    if (port->rdma.count > 0 && !port->rdma.items[0].pci[0])
        return &soft;
    for (size_t i = 0; i < ELEMENTSOF(drivers); i++)
        if (streq(drivers[i].network, port->driver))
            return &drivers[i];
    return NULL;
}

/* Whether it is an NVIDIA card that gives no port. */
static bool report_idle_card(Doctor *doctor, const char *address)
{
    uint64_t vendor = 0, class = 0;
    if (attr_read_number(AT_FDCWD, &vendor, PCI_DEVICE_PATH "/vendor", doctor->root, address) < 0 ||
        attr_read_number(AT_FDCWD, &class, PCI_DEVICE_PATH "/class", doctor->root, address) < 0 ||
        vendor != VENDOR_MELLANOX)
        return false;

    if (class >> 8 == CLASS_OTHER_MEMORY) {
        check_fix(doctor_report(doctor, "adapters", address, CHECK_FAIL,
                                "the card is in flash recovery mode: it found no valid firmware"),
                  "burn a firmware image with mstflint, then power-cycle the host");
        return true;
    }
    /* A VF may be waiting for a guest. */
    if ((class >> 16 != BASE_CLASS_NETWORK && class >> 8 != CLASS_INFINIBAND) ||
        path_exists(AT_FDCWD, PCI_DEVICE_PATH "/driver", doctor->root, address) ||
        path_exists(AT_FDCWD, PCI_DEVICE_PATH "/physfn", doctor->root, address))
        return false;
    check_fix(doctor_report(doctor, "adapters", address, CHECK_FAIL, "no driver is bound to this card"),
              "modprobe mlx5_core (mlx4_core up to ConnectX-3); if it is loaded, journalctl -k says why it "
              "gave up");
    return true;
}

static void check_adapters(Doctor *doctor)
{
    bool idle = false;
    AUTO_STRV addresses = doctor_pci_functions(doctor);
    VEC_FOREACH(address, &addresses)
        idle |= report_idle_card(doctor, *address);

    size_t functions = 0;
    VEC_FOREACH(port, &doctor->ports) {
        functions += doctor_first_of_function(doctor, *port);
        if ((*port)->subfunctions > 0)
            doctor_report(doctor, "adapters", (*port)->name, CHECK_SKIP,
                          "roced sets no ToS on its subfunctions (%u), and checks nothing of them",
                          (*port)->subfunctions);
    }
    if (functions > 0)
        doctor_report(doctor, "adapters", "host", CHECK_PASS, "%zu port%s on %zu PCI function%s",
                      doctor->ports.count, doctor->ports.count == 1 ? "" : "s", functions,
                      functions == 1 ? "" : "s");
    else if (!idle)
        check_fix(doctor_report(doctor, "adapters", "host", CHECK_FAIL, "no RDMA adapter was found"),
                  "if lspci shows the card, load its RDMA driver; else check its slot");
}

static void check_modules(Doctor *doctor)
{
    AUTO_STRV needed = strv_split("ib_core ib_uverbs rdma_cm rdma_ucm", " ");
    bool infiniband = false;
    VEC_FOREACH(port, &doctor->ports) {
        const RdmaDriver *driver = rdma_driver(*port);
        if (driver && (*port)->rdma.count == 0)
            strv_add_unique(&needed, driver->module);
        infiniband |= (*port)->infiniband;
    }
    if (infiniband)
        strv_add(&needed, "ib_umad");

    AUTO_STRV missing = {0};
    VEC_FOREACH(name, &needed)
        if (!module_is_loaded(doctor->root, *name))
            strv_add(&missing, *name);
    /* Verbs work without IPoIB, but rdma_cm has no addresses then. */
    CheckResult result = missing.count > 0 ? CHECK_FAIL : CHECK_WARN;
    if (infiniband && !module_is_loaded(doctor->root, "ib_ipoib"))
        strv_add(&missing, "ib_ipoib");

    AUTO_FREE char *names = strv_join(missing.count > 0 ? &missing : &needed, " ");
    if (missing.count == 0)
        doctor_report(doctor, "modules", "host", CHECK_PASS, "loaded: %s", names);
    else
        check_fix(doctor_report(doctor, "modules", "host", result, "not loaded: %s", names),
                  "modprobe -a %s; rdma-core or openibd loads them at boot", names);
}

static bool loaded_differs(Doctor *doctor, const char *name, const char *key, const char *installed)
{
    AUTO_FREE char *loaded = NULL;
    (void)module_attribute(doctor->root, name, key, &loaded);
    if (streq_ptr(loaded, installed))
        return false;

    check_fix(doctor_report(doctor, "driver", name, CHECK_FAIL,
                            "the loaded module has %s %s, the installed one %s", key, loaded ?: "(none)",
                            installed ?: "(none)"),
              "rebuild the initramfs (dracut -f, update-initramfs -u), then restart the driver or reboot");
    return true;
}

static void check_driver(Doctor *doctor, const char *name, const Port *port)
{
    AUTO_FREE char *release = NULL;
    int r = kernel_release(doctor->root, &release);
    AUTO_FREE char *directory = xasprintf("%s/lib/modules/%s", doctor->root, strempty(release));
    if (r >= 0 && !path_exists(AT_FDCWD, "%s/modules.dep.bin", directory))
        r = -errno;
    if (r < 0) {
        doctor_unreadable(doctor, "driver", name, "the running kernel's module index", r);
        return;
    }

    AUTO_MODULE_FILE file = {0};
    if (module_file_read(directory, name, &file) < 0) {
        doctor_report(doctor, "driver", name, CHECK_SKIP, "%s", module_file_unavailable());
        return;
    }
    const char *path = file.path;
    /* Only a module that came from a file has an initstate. */
    if (!path && path_exists(AT_FDCWD, "%s/sys/module/%s/initstate", doctor->root, name)) {
        check_fix(doctor_report(doctor, "driver", name, CHECK_FAIL, "loaded, but not installed for kernel %s",
                                release),
                  "install the driver for this kernel, and run depmod");
        return;
    }
    if (path && !file.vermagic) {
        doctor_unreadable(doctor, "driver", name, path, access(path, R_OK) < 0 ? -errno : -ENOEXEC);
        return;
    }
    if (path && (loaded_differs(doctor, name, "version", file.version) ||
                 loaded_differs(doctor, name, "srcversion", file.srcversion)))
        return;

    DriverStack stack;
    struct utsname system = {0};
    port_driver_stack(doctor->root, port, &stack);
    (void)uname(&system);
    doctor_report(doctor, "driver", name, CHECK_PASS, "%s%s%s on %s, loaded as installed", stack.name,
                  stack.version[0] ? " " : "", stack.version, system.machine);
}

static void check_loaded_drivers(Doctor *doctor)
{
    AUTO_STRV names = {0};
    VEC_FOREACH(port, &doctor->ports) {
        AUTO_FREE char *name = NULL;
        (void)link_read_name(AT_FDCWD, &name, PCI_DEVICE_PATH "/driver/module", doctor->root, (*port)->pci);
        const char *module = name ?: (*port)->driver;
        if (!strv_contains(&names, module))
            check_driver(doctor, module, *port);
        strv_add_unique(&names, module);
    }
}

static void check_verbs(Doctor *doctor)
{
    AUTO_STRV providers = {0};
    VEC_FOREACH(port, &doctor->ports)
        if (rdma_driver(*port))
            strv_add_unique(&providers, rdma_driver(*port)->provider);

    AUTO_STRV nodes = {0};
    sysroot_glob(doctor->root, &nodes, "/dev/infiniband/uverbs*");
    VEC_FOREACH(provider, &providers)
        if (!path_exists(AT_FDCWD, "%s/etc/libibverbs.d/%s.driver", doctor->root, *provider))
            check_fix(doctor_report(doctor, "verbs", *provider, CHECK_FAIL,
                                    "libibverbs has no such provider, so applications see no device"),
                      "install ibverbs-providers (libibverbs on RPM systems)");
        else if (nodes.count == 0)
            check_fix(
                doctor_report(doctor, "verbs", *provider, CHECK_FAIL, "there is no /dev/infiniband/uverbs*"),
                "load ib_uverbs and the card's RDMA driver; give a container /dev/infiniband");
        else
            doctor_report(doctor, "verbs", *provider, CHECK_PASS,
                          "libibverbs has the provider and its devices");
}

static bool uses_driver(const Doctor *doctor, const char *prefix)
{
    VEC_FOREACH(port, &doctor->ports)
        if (startswith((*port)->driver, prefix))
            return true;
    return false;
}

/* Found by their libraries, which serves for dpkg and rpm alike. */
static void check_omni_path(Doctor *doctor)
{
    if (!uses_driver(doctor, "mlx") || uses_driver(doctor, "hfi1"))
        return;

    AUTO_STRV libraries = {0};
    sysroot_glob(doctor->root, &libraries, "/usr/{lib64,lib,lib/*-linux-*}/{libopamgt,libopasadb}.so*");
    if (libraries.count == 0)
        doctor_report(doctor, "omni-path", "host", CHECK_PASS, "no Omni-Path library is installed");
    else
        check_fix(doctor_report(doctor, "omni-path", "host", CHECK_WARN,
                                "%s belongs to Omni-Path, whose packages conflict with OFED",
                                libraries.items[0] + strlen(doctor->root)),
                  "remove opa-libopamgt (libopamgt0 on Debian) and opa-address-resolution");
}

static unsigned log2_rounded_up(uint64_t number)
{
    return number <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(number - 1);
}

/* mlx4 can register 2^log_num_mtt * 2^log_mtts_per_seg pages, which should cover twice the memory. */
static void check_mtt(Doctor *doctor)
{
    if (!module_is_loaded(doctor->root, "mlx4_core"))
        return;

    uint64_t segments = 0, per_segment = 0, memory = doctor_memory_size(doctor);
    int r =
        attr_read_number(AT_FDCWD, &segments, "%s/sys/module/mlx4_core/parameters/log_num_mtt", doctor->root);
    if (r == -ENOENT || (r >= 0 && segments == 0)) {
        doctor_report(doctor, "mtt", "mlx4_core", CHECK_SKIP, "this driver sizes its table by itself");
        return;
    }
    if (r >= 0)
        r = attr_read_number(AT_FDCWD, &per_segment, "%s/sys/module/mlx4_core/parameters/log_mtts_per_seg",
                             doctor->root);
    if (r < 0 || memory == 0 || segments > 32 || per_segment > 8) {
        doctor_unreadable(doctor, "mtt", "mlx4_core", "its parameters or the memory size",
                          r < 0 ? r : -EINVAL);
        return;
    }

    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), registrable = page << (segments + per_segment);
    CheckResult result = registrable < memory ? CHECK_FAIL : CHECK_WARN;
    Check *check = doctor_report(doctor, "mtt", "mlx4_core", registrable >= 2 * memory ? CHECK_PASS : result,
                                 "%.4g GiB can be registered, with %.4g GiB of memory",
                                 (double)registrable / 0x1p30, (double)memory / 0x1p30);
    per_segment = MAX(per_segment, 1);
    if (check->result != CHECK_PASS)
        check_fix(check,
                  "put \"options mlx4_core log_num_mtt=%u log_mtts_per_seg=%" PRIu64
                  "\" in /etc/modprobe.d/mlx4_core.conf, and restart the driver",
                  log2_rounded_up(2 * memory / page >> per_segment), per_segment);
}

void doctor_check_drivers(Doctor *doctor)
{
    check_adapters(doctor);
    if (doctor->ports.count == 0)
        return;
    check_loaded_drivers(doctor);
    check_modules(doctor);
    check_verbs(doctor);
    check_omni_path(doctor);
    check_mtt(doctor);
}
