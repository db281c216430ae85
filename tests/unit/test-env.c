#include "support/test.h"

#include <arpa/inet.h>

#include "roced/base/child.h"
#include "roced/report/env.h"

#define RAILS_MAX 4

typedef struct Host {
    Port ports[RAILS_MAX];
    RdmaPort rdma[RAILS_MAX];
    EnvPort entries[RAILS_MAX];
    EnvPorts list;
} Host;

static EnvPort *add_rail(Host *host, const char *name, const char *device, int tos, unsigned index,
                         const char *address)
{
    size_t i = host->list.count++;
    Port *port = &host->ports[i];
    EnvPort *entry = &host->entries[i];

    host->list.items = host->entries;
    host->rdma[i].number = 1;
    STRING_COPY(host->rdma[i].device, device);
    *port = (Port){.rdma = {&host->rdma[i], 1}};
    STRING_COPY(port->name, name);
    STRING_COPY(port->link.name, name);
    *entry = (EnvPort){port,
                       tos,
                       PRIORITY_UNKNOWN,
                       {ORIGIN_READY, true, {.index = index, .roce_version = 2, .subnet_length = 120}}};
    STRING_COPY(entry->origin.interface, name);
    assert_int_equal(inet_pton(AF_INET6, address, &entry->origin.gid.address), 1);
    return entry;
}

static void assert_prints(const Host *host, const char *program, const char *subnet, const char *wanted)
{
    const Consumer *consumer = consumer_find(program);
    AUTO_ENV env = env_for(consumer, &host->list, subnet);
    AUTO_FREE char *text = env_format(&env, consumer->syntax);

    assert_int_equal(env.conflicts.count, 0);
    assert_string_equal(text, wanted);
}

static void assert_conflict(const Host *host, const char *program, const char *wanted)
{
    AUTO_ENV env = env_for(consumer_find(program), &host->list, NULL);

    assert_int_equal(env.conflicts.count, 1);
    assert_contains(env.conflicts.items[0], wanted);
}

static void test_one_port(UNUSED void **state)
{
    Host host = {0};

    STRING_COPY(add_rail(&host, "ens1", "mlx5_0", 106, 5, "::ffff:10.0.0.1")->origin.interface, "ens1.100");
    assert_prints(&host, "nccl", NULL,
                  "export NCCL_IB_HCA='=mlx5_0:1'\nexport NCCL_IB_TC=106\nexport NCCL_IB_FIFO_TC=106\n"
                  "export NCCL_GIN_IB_TC=106\n");
    assert_prints(&host, "ucx", "10.0.0.0/8",
                  "export UCX_NET_DEVICES=mlx5_0:1\nexport UCX_IB_TRAFFIC_CLASS=106\n"
                  "export UCX_IB_ROCE_SUBNETS=10.0.0.0/8\n");
    assert_prints(
        &host, "libfabric", NULL,
        "export FI_VERBS_DEVICE_NAME=mlx5_0\nexport FI_VERBS_IFACE=ens1.100\nexport FI_VERBS_GID_IDX=5\n");
    assert_prints(
        &host, "ceph", NULL,
        "ms_async_rdma_device_name = mlx5_0\nms_async_rdma_port_num = 1\nms_async_rdma_gid_idx = 5\n"
        "ms_async_rdma_dscp = 106\n");
    assert_prints(&host, "perftest", NULL, "--ib-dev=mlx5_0 --ib-port=1 --gid-index=5 --tclass=106\n");
    assert_prints(&host, "nvme", NULL, "--transport=rdma --host-traddr=10.0.0.1 --tos=106\n");
    assert_prints(&host, "spdk", NULL, "--transport-tos=106\n");
    assert_prints(&host, "mooncake", NULL, "export MC_TE_FILTERS=mlx5_0\nexport MC_IB_TC=106\n");
    assert_prints(&host, "lustre", NULL,
                  "options lnet networks=\"o2ib0(ens1.100)\"\noptions ko2iblnd tos=106\n");
}

static void test_ipv6_must_be_asked_for(UNUSED void **state)
{
    Host host = {0};

    add_rail(&host, "ens1", "mlx5_0", 106, 3, "fd00::1");
    add_rail(&host, "ens2", "mlx5_1", 106, 5, "fd00::2");
    assert_prints(&host, "nvshmem", NULL,
                  "export NVSHMEM_HCA_LIST=mlx5_0:1,mlx5_1:1\n"
                  "export NVSHMEM_IB_TRAFFIC_CLASS=106\nexport NVSHMEM_IB_ADDR_FAMILY=AF_INET6\n");
}

static void test_bond_is_one_device(UNUSED void **state)
{
    Host host = {0};

    add_rail(&host, "ens1", "mlx5_bond_0", 106, 3, "::ffff:10.0.0.1");
    add_rail(&host, "ens2", "mlx5_bond_0", 106, 3, "::ffff:10.0.0.1");
    assert_prints(&host, "perftest", NULL, "--ib-dev=mlx5_bond_0 --ib-port=1 --gid-index=3 --tclass=106\n");
}

static void test_infiniband_has_no_tos(UNUSED void **state)
{
    Host host = {0};

    add_rail(&host, "ibs1", "mlx5_0", 106, 0, "fe80::1")->origin.gid.roce_version = 0;
    host.rdma[0].infiniband = true;
    assert_prints(&host, "nccl", NULL, "export NCCL_IB_HCA='=mlx5_0:1'\n");
    assert_prints(&host, "perftest", NULL, "--ib-dev=mlx5_0 --ib-port=1\n");
}

static void test_ports_that_differ(UNUSED void **state)
{
    Host host = {0};

    add_rail(&host, "rail-0", "mlx5_0", 106, 3, "::ffff:10.0.0.1");
    add_rail(&host, "rail.0", "mlx5_1", 162, 5, "::ffff:10.0.1.1");
    add_rail(&host, "gone", "mlx5_2", 0, 0, "::1");
    host.ports[2].presence = PORT_GONE;

    AUTO_FREE char *file = env_file_format(&host.list);
    assert_contains(file, "\nROCE_DEVICES=mlx5_0:1,mlx5_1:1\n");
    assert_contains(file, "\nROCE_rail_0_TOS=106\n");
    assert_contains(file, "\nROCE_rail_0__GID_INDEX=5\n");
    assert_contains(file, "\nROCE_PORTS='rail_0 rail_0_'\n");
    assert_null(strstr(file, "NCCL_IB_TC"));
    assert_null(strstr(file, "FI_VERBS_GID_IDX"));

    host.list.count = 2;
    assert_conflict(&host, "nccl", "ToS is 106 on rail-0 but 162 on rail.0");
    assert_prints(&host, "libfabric", NULL, "");
}

static void test_service_level_and_device_names(UNUSED void **state)
{
    Host host = {0};

    add_rail(&host, "ens1", "rocep1s0", TOS_NONE, 3, "::ffff:10.0.0.1")->service_level = 3;
    assert_prints(&host, "nccl", NULL, "export NCCL_IB_HCA='=rocep1s0:1'\nexport NCCL_IB_SL=3\n");
    assert_prints(&host, "perftest", NULL, "--ib-dev=rocep1s0 --ib-port=1 --gid-index=3 --sl=3\n");
    add_rail(&host, "ens2", "rocep2s0", TOS_NONE, 3, "::ffff:10.0.0.2")->service_level = 3;
    assert_prints(&host, "nvshmem", NULL,
                  "export NVSHMEM_HCA_LIST=rocep1s0:1,rocep2s0:1\nexport NVSHMEM_HCA_PREFIX=rocep\nexport "
                  "NVSHMEM_IB_SL=3\n");
}

static void test_steering(UNUSED void **state)
{
    Host host = {0};

    add_rail(&host, "a", "mlx5_0", TOS_NONE, 5, "::ffff:10.0.1.7")->origin.steering = STEER_BY_SUBNET;
    assert_prints(&host, "nccl", NULL,
                  "export NCCL_IB_HCA='=mlx5_0:1'\nexport NCCL_IB_ADDR_RANGE=10.0.1.0/24\n");

    EnvPort *second = add_rail(&host, "b", "mlx5_1", TOS_NONE, 5, "::ffff:10.0.2.7");
    assert_prints(&host, "nccl", NULL,
                  "export NCCL_IB_HCA='=mlx5_0:1,mlx5_1:1'\nexport NCCL_IB_GID_INDEX=5\n");
    assert_prints(
        &host, "ucx", NULL,
        "export UCX_NET_DEVICES=mlx5_0:1,mlx5_1:1\nexport UCX_IB_ROCE_SUBNETS=10.0.1.0/24,10.0.2.0/24\n");
    second->origin.gid.index = 7;
    assert_conflict(&host, "nccl", "GID index is 5 on a but 7 on b");
}

static void assert_devices(const Host *host, const char *wanted)
{
    AUTO_FREE char *file = env_file_format(&host->list), *line = xasprintf("\nROCE_DEVICES=%s\n", wanted);

    assert_contains(file, line);
}

static void test_harmful_ports_are_left_out(UNUSED void **state)
{
    Host host = {0};
    EnvPort *rail = add_rail(&host, "a", "a", 106, 3, "::ffff:10.0.0.1");
    EnvPort *other = add_rail(&host, "b", "b", 106, 3, "::ffff:10.0.1.1");

    for (other->origin.state = ORIGIN_STANDBY; other->origin.state < ORIGIN_READY; other->origin.state++)
        assert_devices(&host, "a:1");
    other->default_route = true;
    assert_devices(&host, "a:1,b:1");
    rail->rate = 2 * (other->rate = 100000000);
    assert_devices(&host, "a:1");

    /* The management port does not stand in for rails that are down. */
    other->tos = TOS_NONE;
    rail->origin.state = ORIGIN_DOWN;
    assert_devices(&host, "a:1");
    other->default_route = false;
    host.ports[1].infiniband = host.rdma[1].infiniband = true;
    assert_devices(&host, "a:1");
    rail->tos = TOS_NONE;
    assert_devices(&host, "b:1");
}

static void test_names_stay_text(UNUSED void **state)
{
    static const char name[] = "a'$(id)`id`;\"\\";
    Host host = {0};

    add_rail(&host, name, "mlx5_0", 106, 3, "::ffff:10.0.0.1");
    add_rail(&host, "ens2", "x\nPATH=y", 106, 3, "::ffff:10.0.0.2");
    assert_false(env_port_usable(&host.ports[1]));

    AUTO_FREE char *file = env_file_format(&host.list);
    AUTO_CHILD shell = {0};
    const char *const argv[] = {"sh", "-ec", "eval \"$1\"; printf %s \"$FI_VERBS_IFACE\"", "sh", file, NULL};
    assert_int_equal(child_run(argv, USEC_PER_MINUTE, &shell), 0);
    assert_string_equal(text_string(&shell.output), name);
    assert_null(strstr(file, "PATH=y"));

    host.list.count = 1;
    assert_conflict(&host, "lustre", "no interface that LNet can name");
}

static void test_no_ports_set_nothing(UNUSED void **state)
{
    AUTO_FREE char *file = env_file_format(&(EnvPorts){0});

    assert_null(strchr(file, '='));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_one_port),           cmocka_unit_test(test_ipv6_must_be_asked_for),
        cmocka_unit_test(test_bond_is_one_device), cmocka_unit_test(test_infiniband_has_no_tos),
        cmocka_unit_test(test_ports_that_differ),  cmocka_unit_test(test_service_level_and_device_names),
        cmocka_unit_test(test_steering),           cmocka_unit_test(test_harmful_ports_are_left_out),
        cmocka_unit_test(test_names_stay_text),    cmocka_unit_test(test_no_ports_set_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
