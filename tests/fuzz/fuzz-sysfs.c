/* The input's lines become the attributes of a card in a scratch copy of sysfs. */
#include <ftw.h>
#include <sys/stat.h>

#include "fuzz.h"
#include "roced/base/file.h"
#include "roced/device/adapter.h"
#include "roced/device/counters.h"
#include "roced/device/gid.h"
#include "roced/kernel/cpu.h"
#include "roced/kernel/pci.h"

#define ADDRESS "0000:3b:00.0"
#define RDMA_DEVICE "sys/class/infiniband/mlx5_0/"
#define RDMA_PORT RDMA_DEVICE "ports/1/"
#define FUNCTION "sys/bus/pci/devices/" ADDRESS "/"

static const char *const attributes[] = {
    RDMA_PORT "gids/0",
    RDMA_PORT "gid_attrs/types/0",
    RDMA_PORT "gid_attrs/ndevs/0",
    RDMA_PORT "state",
    RDMA_PORT "rate",
    RDMA_PORT "counters/port_rcv_data",
    RDMA_DEVICE "fw_ver",
    RDMA_DEVICE "board_id",
    FUNCTION "current_link_speed",
    FUNCTION "current_link_width",
    FUNCTION "max_link_speed",
    FUNCTION "max_link_width",
    FUNCTION "numa_node",
    FUNCTION "local_cpulist",
    "sys/devices/system/cpu/online",
};

static char *root;
static int descriptors[ELEMENTSOF(attributes)];

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static void remove_tree(void)
{
    (void)nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void make_tree(void)
{
    root = xasprintf("%s/roced-fuzz.XXXXXX", getenv("TMPDIR") ?: "/tmp");
    REQUIRE(mkdtemp(root) && atexit(remove_tree) == 0);

    for (size_t i = 0; i < ELEMENTSOF(attributes); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", root, attributes[i]);
        for (char *slash = path + strlen(root) + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
            *slash = 0;
            REQUIRE(mkdir(path, 0755) == 0 || errno == EEXIST);
        }
        descriptors[i] = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
        REQUIRE(descriptors[i] >= 0);
    }
}

static void fill_tree(const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < ELEMENTSOF(attributes); i++) {
        const uint8_t *newline = memchr(data, '\n', size);
        size_t length = newline ? (size_t)(newline + 1 - data) : size;
        REQUIRE(pwrite(descriptors[i], data, length, 0) == (ssize_t)length);
        REQUIRE(ftruncate(descriptors[i], (off_t)length) == 0);
        data += length;
        size -= length;
    }
}

static void read_rdma(void)
{
    RdmaPort rdma = {.device = "mlx5_0", .number = 1, .pci = ADDRESS};
    const Port port = {.pci = ADDRESS, .infiniband = true, .rdma = {&rdma, 1}};
    AUTO_FREE char *class_dir = xasprintf("%s/sys/class/infiniband", root);

    AUTO_GID_TABLE table = {0};
    (void)gid_table_read(class_dir, &rdma, &table);
    const Gid *gid = gid_choose(&table, &(GidFilter){0});
    if (gid)
        free(gid_describe(gid));

    Counters counters = {0};
    counters_add_rdma(&counters, class_dir, &rdma);

    Board board;
    PortState state = PORT_STATE_DOWN;
    uint64_t rate = 0;
    if (adapter_board(root, &port, &board) >= 0)
        REQUIRE(memchr(board.firmware, 0, sizeof(board.firmware)) &&
                memchr(board.psid, 0, sizeof(board.psid)));
    if (adapter_state(root, &port, &state) >= 0)
        REQUIRE(port_state_name(state));
    (void)adapter_rate(root, &port, &rate);
}

static void read_pci(void)
{
    PcieLink link;
    if (pcie_link_read(root, ADDRESS, &link) >= 0)
        free(pcie_mode_format(link.current));
    (void)pci_numa_node(root, ADDRESS);

    CpuSet cpus, again;
    if (cpus_local(root, ADDRESS, &cpus) >= 0 && !cpu_set_is_empty(&cpus)) {
        AUTO_FREE char *list = cpu_set_format(&cpus);
        REQUIRE(cpu_set_parse(list, &again) >= 0 && memcmp(&cpus, &again, sizeof(cpus)) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!root)
        make_tree();
    fill_tree(data, size);
    read_rdma();
    read_pci();
    return 0;
}
