/* The first file: it is valid without a warning, and gives each port what its role calls for. */
#include "roced/tools/init/first-file.h"
#include "roced/tools/init/routes.h"
#include "support/config.h"

#define GBIT UINT64_C(1000000)

typedef struct Host {
    Port ports[16];
    FoundPort found[16];
    size_t count;
    char *file;
    Config *config;
} Host;

static int host_new(void **state)
{
    *state = NEW(Host);
    return 0;
}

static int host_free(void **state)
{
    Host *host = *state;
    free(host->file);
    config_free(host->config);
    free(host);
    return 0;
}

static FoundPort *add(Host *host, const char *name, const char *driver, uint64_t gbit)
{
    size_t i = host->count++;
    Port *port = &host->ports[i];
    *port = fake_port(name, driver);
    port->link.ifindex = (int)i + 2;
    (void)snprintf(port->pci, sizeof(port->pci), "0000:%02zx:00.0", i + 1);
    (void)snprintf(port->link.mac, sizeof(port->link.mac), "0c:42:a1:00:00:%02zx", i);
    host->found[i] = (FoundPort){.port = port, .rate = gbit * GBIT, .path = path_unknown()};
    return &host->found[i];
}

/* For each port its rule and min-ports, or "-". */
static void assert_rules(Host *host, const char *expected)
{
    AUTO_FREE char *messages = NULL;
    string_take(&host->file, first_file(host->found, host->count));
    config_free(host->config);
    host->config = try_config(FILES(host->file), &messages);
    assert_string_equal(messages, "");

    AUTO_TEXT rules = {0};
    for (size_t i = 0; i < host->count; i++) {
        text_separate(&rules, " ");
        size_t before = rules.length;
        for (size_t r = 0; r < config_rule_count(host->config); r++) {
            const Rule *rule = config_rule(host->config, r);
            if (rule_matches(rule, &host->ports[i]))
                text_addf(&rules, "%s/%u", rule_name(rule), rule_min_ports(rule));
        }
        if (rules.length == before)
            text_add(&rules, "-");
    }
    assert_string_equal(text_string(&rules), expected);
}

static void assert_declares(const Host *host, size_t port, const char *line)
{
    AUTO_FREE char *values = resolved_text(host->config, &host->ports[port]),
                   *part = xasprintf("\n%s\n", line);
    assert_contains(values, part);
}

static void test_roles(void **state)
{
    Host *host = *state;
    add(host, "eno1", "mlx5_core", 25)->default_route = true;
    STRING_COPY(add(host, "ens0", "mlx5_core", 100)->board, "other");
    add(host, "ens1", "mlx5_core", 400);
    add(host, "ens2", "mlx5_core", 400);
    add(host, "ens3", "mlx5_core", 0);
    add(host, "ens4", "mlx5_core", 800);
    host->ports[5].link.bond_member = true;
    add(host, "ibs5", "mlx5_core", 200);
    host->ports[6].infiniband = true;
    add(host, "ens1v0", "mlx5_core", 400);
    host->ports[7].vf = true;
    host->ports[7].parent = &host->ports[2];

    assert_rules(host, "- storage/1 rails/2 rails/2 rails/2 storage-2/1 infiniband/1 rails-vfs/0");
    assert_contains(host->file, "  # management:\n  #   match: {name: [eno1]}\n");
    assert_declares(host, 2, "pfc=[3]");
    assert_declares(host, 6, "expect.state=active");
    assert_declares(host, 7, "tos=106");
    static const size_t written[] = {1, 2, 5, 7};
    for (size_t i = 0; i < ELEMENTSOF(written); i++)
        assert_declares(host, written[i], "on-drift=report");

    host->count = 1;
    assert_rules(host, "rails/1");
}

static void test_vendors(void **state)
{
    Host *host = *state;
    add(host, "ens1", "bnxt_en", 0);
    add(host, "ens2", "ice", 0);
    add(host, "ens3", "mlx4_core", 0);
    add(host, "ens4", "ionic", 0)->path.flow_control.pfc_absent = true;

    assert_rules(host, "rails/1 storage/1 storage-2/1 storage-3/1");
    assert_declares(host, 0, "ecn.cnp-priority=7");
    assert_declares(host, 1, "priv-flags.fw-lldp-agent=off");
    assert_contains(host->file, "ignores DSCP");
    AUTO_FREE char *without_dcb = resolved_text(host->config, &host->ports[3]);
    assert_string_equal(without_dcb, "\non-drift=report\ntos=106\n");
}

static void test_a_lossless_port_keeps_its_class(void **state)
{
    Host *host = *state;
    FoundPort *found = add(host, "ens1", "mlx5_core", 100);
    for (int tos = 0; tos <= UINT8_MAX; tos++) {
        found->path = (Path){{.trust_known = true, .trusts_dscp = true, .pfc_known = true, .pfc = 0x30},
                             {tos, TOS_NONE}};
        memcpy(found->path.flow_control.dscp_map, dscp_map_default().map, DSCPS);
        found->path.flow_control.dscp_map[48] = 7;
        found->path.flow_control.dscp_map[TOS_TO_DSCP(tos)] = 5;
        assert_rules(host, "rails/1");

        AUTO_SETTINGS settings = {0};
        config_resolve_port(host->config, found->port, &settings);
        Path declared = path_declared(&settings);
        assert_int_equal(path_route(&declared).tos, tos);
        assert_int_equal(path_route(&declared).priority, 5);
        assert_int_equal(declared.flow_control.pfc, 0x30);
    }
    assert_declares(host, 0, "ecn.cnp-priority=7");
    found->firmware_dcbx = true;
    assert_rules(host, "rails/1");
    assert_declares(host, 0, "dcbx=firmware");
}

static void test_names_that_cannot_be_relied_on(void **state)
{
    Host *host = *state;
    static const char *const names[] = {"eth0", "a*", "x]:#\"", "null", "\xff\x1b"};
    add(host, "ens1", "mlx5_core", 100);
    add(host, "ab", "mlx5_core", 25)->default_route = true;
    for (size_t i = 0; i < ELEMENTSOF(names); i++) {
        STRING_COPY(host->ports[0].name, names[i]);
        STRING_COPY(host->ports[0].link.name, names[i]);
        assert_rules(host, "rails/1 -");
        assert_contains(host->file, "match: {pci: [\"0000:01:00.0\"]");
    }
    STRING_COPY(host->ports[1].pci, host->ports[0].pci);
    assert_rules(host, "rails/1 -");
}

static void test_default_route(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    assert_null(default_route_interface(root));
    scratch_write(root, "proc/net/ipv6_route",
                  "00 00 00 00 00 00000000 1 0 00200200 lo\n20 40 00 00 00 00000001 1 0 1 ens1\n"
                  "00 00 00 00 fe 0000040a 1 0 3 bond0\n");
    AUTO_FREE char *ipv6 = default_route_interface(root);
    assert_string_equal(ipv6, "bond0");
    scratch_write(root, "proc/net/route",
                  "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\n"
                  "ens1\t00000000\t0100000A\t0003\t0\t0\t1001\t00000000\nens2\t0000000A\t00000000\t0001\t0\t0"
                  "\t0\t00FFFFFF\n"
                  "eno1\t00000000\t0101A8C0\t0003\t0\t0\t100\t00000000\n");
    AUTO_FREE char *ipv4 = default_route_interface(root);
    assert_string_equal(ipv4, "eno1");
}

#define host_test(function) cmocka_unit_test_setup_teardown(function, host_new, host_free)

int main(void)
{
    const struct CMUnitTest tests[] = {
        host_test(test_roles),
        host_test(test_vendors),
        host_test(test_a_lossless_port_keeps_its_class),
        host_test(test_names_that_cannot_be_relied_on),
        cmocka_unit_test(test_default_route),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
