/* Matching, merging, profiles and contradictions. */
#include <sys/utsname.h>

#include "support/config.h"

#define OTHER_RULE "ports:\n  other:\n    match: {driver: \"*\"}\n"

static char *resolve_for(const char *driver, const char *const *texts)
{
    Port port = fake_port("eth0", driver);
    AUTO_CONFIG *config = load_config(texts);
    return resolved_text(config, &port);
}

static char *resolve(const char *const *texts)
{
    return resolve_for("mlx5_core", texts);
}

static bool matches(const char *keys, const Port *port)
{
    AUTO_FREE char *text = xasprintf("ports: {r: {%s}}", keys);
    AUTO_CONFIG *config = load_config(FILES(text));
    return rule_matches(config_rule(config, 0), port);
}

static void matching(UNUSED void **state)
{
    AUTO_STRV altnames = strv_split("enP1s0", " ");
    AUTO_STRV uppers = strv_split("bond0 bond0.100", " ");
    AUTO_STRV rdma = strv_split("mlx5_bond_0", " ");
    Port port = fake_port("ens1f0", "mlx5_core"), vf = fake_port("ens1f0v0", "mlx5_core");
    port.link.altnames = altnames;
    port.upper_names = uppers;
    port.rdma_names = rdma;
    vf.vf = true;
    vf.parent = &port;
    STRING_COPY(vf.parent_pci, port.pci);

    static const char *const hits[] = {
        "match.name: ens*",
        "match.name: [x, \"ens[0,1]f?\"]",
        "match.name: \"x, enP1s0\"",
        "match.name: bond0.100",
        "match.driver: MLX5*",
        "match.pci: \"3B:00.0\"",
        "match.pci: \"0000:3b:*\"",
        "match.mac: 0C-42-A1-00-00-01",
        "match.rdma: mlx5_bond_0",
        "match: {function: pf, link-layer: ethernet, stack: inbox}",
        "match.name: ens*, exclude: {name: ens1f0, function: vf}",
    };
    static const char *const misses[] = {
        "match.name: ens",
        "match.name: enp1s0",
        "match.pci: \"0001:3b:00.0\"",
        "match.rdma: mlx5_0",
        "match.function: vf",
        "match.stack: ofed",
        "match.link-layer: infiniband",
        "match.parent: \"*\"",
        "match: {name: ens*, driver: ice}",
        "match.name: ens*, exclude.name: bond0",
        "match.host: no-such-host",
    };
    for (size_t i = 0; i < ELEMENTSOF(hits); i++)
        if (!matches(hits[i], &port))
            fail_msg("%s does not match", hits[i]);
    for (size_t i = 0; i < ELEMENTSOF(misses); i++)
        if (matches(misses[i], &port))
            fail_msg("%s matches", misses[i]);

    assert_true(matches("match.parent: ens1f0", &vf));
    assert_true(matches("match.parent: enP1s0", &vf));
    assert_true(matches("match.parent: \"3B:00.0\"", &vf));
    assert_false(matches("match.parent: ens2f0", &vf));

    struct utsname system;
    assert_int_equal(uname(&system), 0);
    AUTO_FREE char *by_host =
        xasprintf("match.host: \"%.*s\"", (int)strcspn(system.nodename, "."), system.nodename);
    assert_true(matches(by_host, &port));
}

static void a_port_without_a_rule_gets_nothing(UNUSED void **state)
{
    AUTO_CONFIG *config = load_config(FILES("ports: {r: {match.name: ens*, profile: lossless}}"));
    AUTO_SETTINGS settings = {0};
    Port port = fake_port("eth0", "mlx5_core");
    assert_false(config_resolve_port(config, &port, &settings));
    assert_int_equal(settings.count, 0);
}

static void lossless_profile(UNUSED void **state)
{
    static const char *const lines[] = {
        "\ndcbx=host\n",       "\ntrust=dscp\n",
        "\ndscp-map={}\n",     "\npfc=[3]\n",
        "\npause=off\n",       "\ntos=106\n",
        "\nforce-tos=106\n",   "\necn.np=on\n",
        "\necn.cnp-dscp=48\n", "\necn.cnp-priority=6\n",
        "\nroce-version=2\n",  "\nprofile=lossless\n",
    };
    AUTO_CONFIG *config = load_config(FILES(RULE "    profile: lossless\n"));
    Port port = fake_port("eth0", "mlx5_core");
    AUTO_FREE char *text = resolved_text(config, &port);
    for (size_t i = 0; i < ELEMENTSOF(lines); i++)
        assert_contains(text, lines[i]);

    AUTO_SETTINGS settings = {0};
    assert_true(config_resolve_port(config, &port, &settings));
    assert_int_equal(settings.count, ELEMENTSOF(lines) + 1);
    assert_int_equal(settings_find(&settings, "ecn.rp")->want.number, 0xff);
    const Setting *pfc = settings_find(&settings, "pfc");
    assert_string_equal(pfc->implier, "profile lossless");
    assert_string_equal(pfc->rule, "r");
    assert_true(endswith(pfc->source, "/10.yaml:4"));
    assert_null(settings_find(&settings, "profile")->implier);
}

static void one_number_moves_the_profile(UNUSED void **state)
{
    AUTO_FREE char *five = resolve(FILES(RULE "    profile: lossless\n    tos: 162\n"));
    assert_contains(five, "\npfc=[5]\n");
    assert_contains(five, "\nforce-tos=162\n");

    AUTO_FREE char *mapped =
        resolve(FILES(RULE "    profile: lossless\n    tos: 41\n    dscp-map: {10: 0, 48: 7}\n"));
    assert_contains(mapped, "\npfc=[0]\n");
    assert_contains(mapped, "\necn.cnp-priority=7\n");
}

static void other_profiles(UNUSED void **state)
{
    AUTO_SETTINGS lossy = {0};
    AUTO_CONFIG *config = load_config(FILES(RULE "    profile: lossy\n"));
    config_resolve_rule(config_rule(config, 0), &lossy);
    assert_int_equal(settings_find(&lossy, "pfc")->want.number, 0);
    assert_null(settings_find(&lossy, "pause"));

    AUTO_FREE char *managed = resolve(FILES(RULE "    profile: switch-managed\n"));
    assert_contains(managed, "\ndcbx=firmware\n");
    assert_contains(managed, "\nexpect.lossless=true\n");
    assert_null(strstr(managed, "pfc="));
}

static void without_a_profile_little_is_implied(UNUSED void **state)
{
    AUTO_FREE char *tos = resolve(FILES(RULE "    tos: 106\n"));
    assert_string_equal(tos, "\ntos=106\n");
    AUTO_FREE char *map = resolve(FILES(RULE "    dscp-map: {26: 4}\n"));
    assert_contains(map, "\ntrust=dscp\n");
    AUTO_FREE char *trust = resolve(FILES(RULE "    trust: dscp\n"));
    assert_contains(trust, "\ndscp-map={}\n");
    AUTO_FREE char *pcp = resolve(FILES(RULE "    profile: lossless\n    trust: pcp\n    pfc: [3]\n"));
    assert_null(strstr(pcp, "dscp-map"));
}

static void quirks_shape_the_profile(UNUSED void **state)
{
    AUTO_CONFIG *config = load_config(FILES(RULE "    profile: lossless\n    dscp-map: {8: 1, 48: 7}\n"));
    AUTO_SETTINGS settings = {0};
    Port port = fake_port("eth0", "bnxt_en");
    config_resolve_port(config, &port, &settings);

    const uint8_t *map = settings_find(&settings, "dscp-map")->want.map;
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        assert_int_equal(map[dscp], dscp == 8 ? 1 : dscp == 26 ? 3 : dscp == 48 ? 7 : DSCP_UNMAPPED);

    AUTO_FREE char *text = resolved_text(config, &port);
    assert_contains(text, "\nets.prio-tc=[0, 0, 0, 1, 0, 0, 0, 2]\n");
    assert_contains(text, "\nets.tsa=[ets, ets, strict, strict, strict, strict, strict, strict]\n");
    assert_contains(text, "\nets.share=[50, 50, 0, 0, 0, 0, 0, 0]\n");

    AUTO_FREE char *ice = resolve_for("ice", FILES(RULE "    profile: lossless\n"));
    assert_null(strstr(ice, "ets."));
}

static void a_vf_follows_its_pf(UNUSED void **state)
{
    Port pf = fake_port("pf", "mlx5_core"), vf = fake_port("vf", "mlx5_core");
    vf.vf = true;
    vf.parent = &pf;
    const char *base =
        "ports:\n  pfs: {match.name: pf, tos: 162}\n  vfs: {match.name: vf, profile: lossless}\n";

    AUTO_CONFIG *config = load_config(FILES(base));
    AUTO_SETTINGS settings = {0};
    config_resolve_port(config, &vf, &settings);
    assert_int_equal(settings_find(&settings, "tos")->want.number, 162);
    assert_int_equal(settings_find(&settings, "force-tos")->want.number, 162);
    assert_string_equal(settings_find(&settings, "tos")->implier, "the PF's tos");
    assert_true(endswith(settings_find(&settings, "tos")->source, ":2"));

    AUTO_CONFIG *written = load_config(FILES(base, "ports.vfs.tos: 96"));
    AUTO_FREE char *own = resolved_text(written, &vf);
    assert_contains(own, "\ntos=96\n");

    AUTO_CONFIG *unmatched = load_config(FILES(base, "ports.vfs: null"));
    AUTO_FREE char *nothing = resolved_text(unmatched, &vf);
    assert_string_equal(nothing, "\n");
}

static void the_later_file_wins(UNUSED void **state)
{
    AUTO_FREE char *same = resolve(FILES(RULE "    pfc: [3, 4]\n    tos: 106\n", "ports.r.pfc: [3]"));
    assert_contains(same, "\npfc=[3]\n");
    assert_contains(same, "\ntos=106\n");

    AUTO_FREE char *other =
        resolve(FILES(RULE "    tos: 1\n", OTHER_RULE "    tos: 2\n", "ports.r.pause: off"));
    assert_contains(other, "\ntos=2\n");
    AUTO_FREE char *documents = resolve(FILES(RULE "    tos: 1\n---\n" OTHER_RULE "    tos: 2\n"));
    assert_string_equal(documents, "\ntos=2\n");

    AUTO_FREE char *written = resolve(FILES(RULE "    pfc: [3, 5]\n", OTHER_RULE "    profile: lossless\n"));
    assert_contains(written, "\npfc=[3, 5]\n");
}

static void null_makes_a_key_unmanaged(UNUSED void **state)
{
    AUTO_FREE char *profile =
        resolve(FILES(RULE "    profile: lossless\n", OTHER_RULE "    ecn: null\n    force-tos: ~\n"));
    assert_null(strstr(profile, "ecn"));
    assert_null(strstr(profile, "force-tos"));
    assert_contains(profile, "\ntos=106\n");

    const char *flags = RULE "    priv-flags: {a: on, b: on}\n";
    AUTO_FREE char *one = resolve(FILES(flags, "ports.r.priv-flags.a: null"));
    assert_string_equal(one, "\npriv-flags.b=on\n");
    AUTO_FREE char *all =
        resolve(FILES(flags, OTHER_RULE "    priv-flags: null\n", "ports.r.priv-flags.c: off"));
    assert_string_equal(all, "\npriv-flags.c=off\n");

    AUTO_CONFIG *config =
        load_config(FILES("host.sysctl.net.ipv4.tcp_ecn: 1\ndaemon.poll-interval: 5s\n" RULE,
                          "host.sysctl: null\ndaemon.poll-interval: null\nports.r: null\n"));
    AUTO_FREE char *yaml = config_to_yaml(config);
    assert_string_equal(yaml, "version: 1\n");
    assert_int_equal(config_poll_interval(config), 30 * USEC_PER_SEC);
}

static void daemon_keys_and_min_ports(UNUSED void **state)
{
    AUTO_CONFIG *config =
        load_config(FILES(RULE "    min-ports: 0\n  a: {match.name: a}\n"
                               "daemon: {poll-interval: 2min, metrics-file: /run/x.prom}\n"));
    assert_int_equal(config_poll_interval(config), 2 * USEC_PER_MINUTE);
    assert_string_equal(config_metrics_file(config), "/run/x.prom");
    assert_int_equal(rule_min_ports(config_rule(config, 0)), 1);
    assert_int_equal(rule_min_ports(config_rule(config, 1)), 0);
    AUTO_FREE char *host = resolved_text(config, NULL);
    assert_string_equal(host, "\n");
}

static void contradictions_in_a_rule(UNUSED void **state)
{
    assert_refused(
        FILES(RULE "    profile: lossless\n", "ports.r.pause: on"),
        "20.yaml:1:1: error: pause: on (20.yaml:1) contradicts pfc: [3] (10.yaml:4, by profile lossless)");
    assert_refused(FILES(RULE "    trust: pcp\n    dscp-map: {26: 4}\n"),
                   "a port with a DSCP map trusts DSCP");
    assert_refused(FILES(RULE "    trust: dscp\n    dscp-map: null\n"), "write dscp-map: {}");
    assert_refused(FILES(RULE "    profile: lossless\n    trust: pcp\n"), "cannot tell which priority");
    assert_refused(FILES(RULE "    profile: lossless\n    tos: null\n"), "because of tos: null (10.yaml:5)");
    assert_refused(FILES(RULE "    ets.share: 10,80,0,0,0,0,0,0\n"), "add up to 90");
    assert_refused(
        FILES(RULE "    ets: {share: [50,50,0,0,0,0,0,0], tsa: [ets,strict,ets,ets,ets,ets,ets,ets]}\n"),
        "add up to 50");
    assert_refused(
        FILES(RULE
              "    pfc: 3\n    buffers: {prio-buffer: [0,0,0,1,0,0,0,0], size: [32768,0,0,0,0,0,0,0]}\n"),
        "buffer 1 has no room");
}

static void contradictions_on_a_port(UNUSED void **state)
{
    AUTO_CONFIG *config = load_config(FILES(RULE "    profile: lossless\n    tos: 106\n    mtu: 9000\n"
                                                 "  s: {match.name: eth0, tos: 162, mtu: 9000}\n"));
    Port port = fake_port("eth0", "mlx5_core"), other = fake_port("eth1", "mlx5_core");
    AUTO_SETTINGS settings = {0};
    config_resolve_port(config, &port, &settings);
    assert_contains(settings_find(&settings, "tos")->conflict, "10.yaml:5");
    assert_contains(settings_find(&settings, "tos")->conflict, "10.yaml:7");
    assert_non_null(settings_find(&settings, "pfc")->conflict);
    assert_non_null(settings_find(&settings, "force-tos")->conflict);
    assert_null(settings_find(&settings, "mtu")->conflict);
    assert_null(settings_find(&settings, "trust")->conflict);
    AUTO_FREE char *fine = resolved_text(config, &other);
    assert_null(strchr(fine, '!'));

    AUTO_FREE char *pause = resolve(FILES(RULE "    pfc: 3\n", OTHER_RULE "    pause: on\n"));
    assert_contains(pause, "\npfc=[3]!\n");
    assert_contains(pause, "\npause=on!\n");
    AUTO_FREE char *null = resolve(FILES(RULE "    tos: null\n  s: {match.name: eth0, tos: 1}\n"));
    assert_string_equal(null, "\ntos=1!\n");
    AUTO_FREE char *no_priority =
        resolve(FILES(RULE "    profile: lossless\n", OTHER_RULE "    trust: pcp\n"));
    assert_contains(no_priority, "!\n");
}

static void warnings(UNUSED void **state)
{
    assert_warned(FILES(RULE "    tos: 26\n"), "10.yaml:4:5: warning: tos: 26 looks like a DSCP");
    assert_warned(FILES(RULE "    tos: 26\n"), "write 106");
    assert_warned(FILES(RULE "    profile: lossless\n    pfc: 5\n"), "leads to priority 3, but pfc is [5]");
    assert_warned(FILES(RULE "    profile: lossless\n    force-tos: 162\n"), "force-tos 162");
    assert_warned(
        FILES(RULE
              "    profile: lossless\n    ets: {prio-tc: [0,0,0,1,0,0,0,0], share: [10,0,0,90,0,0,0,0]}\n"),
        "class 1, whose share is 0");

    AUTO_FREE char *messages = NULL;
    config_free(
        try_config(FILES(RULE "    profile: lossy\n    tos: 40\n    dscp-map: {10: 0}\n"), &messages));
    assert_string_equal(messages, "");
}

static const char *pick(const char *const *choices, size_t count, unsigned *seed)
{
    return choices[(size_t)rand_r(seed) % count];
}

static char *random_file(unsigned *seed)
{
    static const char *const names[] = {"a", "b", "\"c: \\\"\\t\\u2028\u00e9\"", "\"null\""};
    static const char *const lines[] = {
        "tos: 106",           "tos: 162",           "tos: null",        "pfc: [3]",
        "pfc: none",          "pfc: null",          "profile: lossy",   "profile: lossless",
        "pause: on",          "ecn: null",          "ecn.rp: 3",        "dscp-map: {26: 3}",
        "dscp-map: {}",       "dscp-map: {1-9: 5}", "trust: pcp",       "priv-flags: null",
        "priv-flags.a: on",   "priv-flags.a: off",  "priv-flags.b: on", "priv-flags.b: null",
        "exclude.name: eth1", "exclude: null",      "force-tos: off",   "on-drift: report",
        "min-ports: 2",
    };
    AUTO_TEXT text = {0};
    text_add(&text, "ports:\n");
    for (size_t i = 0; i < ELEMENTSOF(names); i++)
        if (rand_r(seed) % 2)
            text_addf(&text, "  %s: {match.name: %s, %s, %s}\n", names[i],
                      rand_r(seed) % 4 ? "eth*" : "[eth0, x]", pick(lines, ELEMENTSOF(lines), seed),
                      pick(lines, ELEMENTSOF(lines), seed));
    return text_take(&text);
}

static void assert_same_meaning(const Config *a, const Config *b)
{
    const Port ports[] = {fake_port("eth0", "mlx5_core"), fake_port("eth1", "bnxt_en")};
    for (size_t i = 0; i < ELEMENTSOF(ports); i++) {
        AUTO_FREE char *before = resolved_text(a, &ports[i]), *after = resolved_text(b, &ports[i]);
        assert_string_equal(before, after);
    }
    assert_string_equal(config_hash(a), config_hash(b));
}

static void printing_keeps_the_meaning(UNUSED void **state)
{
    unsigned seed = 1, layered = 0;
    for (int round = 0; round < 1000; round++) {
        AUTO_FREE char *a = random_file(&seed), *b = random_file(&seed), *c = random_file(&seed),
                       *messages = NULL;
        AUTO_CONFIG *config = try_config(FILES(a, b, c), &messages);
        if (!config)
            continue;

        AUTO_FREE char *yaml = config_to_yaml(config);
        AUTO_CONFIG *again = load_config(FILES(yaml));
        assert_same_meaning(config, again);
        layered += strstr(yaml, "\n---\n") != NULL;
    }
    assert_in_range(layered, 100, 1000);
}

static void the_hash_is_of_the_meaning(UNUSED void **state)
{
    AUTO_CONFIG *one = load_config(FILES(RULE "    pfc: 3\n    tos: 106\n"));
    AUTO_CONFIG *split = load_config(FILES(RULE "    tos: 0x6a # same\n", "ports.r.pfc: [3]"));
    AUTO_CONFIG *other = load_config(FILES(RULE "    pfc: 3\n    tos: 104\n"));
    assert_string_equal(config_hash(one), config_hash(split));
    assert_string_not_equal(config_hash(one), config_hash(other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matching),
        cmocka_unit_test(a_port_without_a_rule_gets_nothing),
        cmocka_unit_test(lossless_profile),
        cmocka_unit_test(one_number_moves_the_profile),
        cmocka_unit_test(other_profiles),
        cmocka_unit_test(without_a_profile_little_is_implied),
        cmocka_unit_test(quirks_shape_the_profile),
        cmocka_unit_test(a_vf_follows_its_pf),
        cmocka_unit_test(the_later_file_wins),
        cmocka_unit_test(null_makes_a_key_unmanaged),
        cmocka_unit_test(daemon_keys_and_min_ports),
        cmocka_unit_test(contradictions_in_a_rule),
        cmocka_unit_test(contradictions_on_a_port),
        cmocka_unit_test(warnings),
        cmocka_unit_test(printing_keeps_the_meaning),
        cmocka_unit_test(the_hash_is_of_the_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
