/* From a state in memory to the file that describes it. */
#include "roced/config/export.h"
#include "roced/config/spelling.h"
#include "roced/settings/group.h"
#include "support/config.h"

#define FRESH                                                                                    \
    "dcbx=host;trust=pcp;pfc=none;pause=on;cable-length=7;mtu=1500;ets.prio-tc=1,0,2,3,4,5,6,7;" \
    "ets.tsa=vendor,vendor,vendor,vendor,vendor,vendor,vendor,vendor;ets.share=0,0,0,0,0,0,0,0;" \
    "buffers.size=130944,0,0,0,0,0,0,0;ecn.np=on;ecn.rp=all;ecn.cnp-dscp=48;ecn.cnp-priority=6;" \
    "ecn.params.rpg_ai_rate=5;force-tos=off;tos=0;roce-version=2;priv-flags.rx_cqe_moder=on;"    \
    "priv-flags.dropless_rq=off;"
#define LOSSLESS FRESH "trust=dscp;dscp-map={};pfc=3;pause=off;tos=106;force-tos=106;"

/* "key=value;...", where the last value of a key counts. */
static Settings state_of(const char *description)
{
    Settings state = {0};
    AUTO_STRV pairs = strv_split(description, ";");
    VEC_FOREACH(pair, &pairs) {
        char *value = *pair;
        const char *name = strsep(&value, "=");
        Setting *setting = settings_find(&state, name) ?: settings_add(&state, name);
        value_done(&setting->have);
        assert_null(value_from_string(setting->key, name, value, &setting->have));
        setting->known = true;
    }
    return state;
}

static void add(Export *export, const char *name, const char *driver, const Settings *state)
{
    Port port = fake_port(name, driver);
    port.ofed = streq(driver, "mlx5_core");
    export_add(export, &port, state);
}

static char *export_one(const char *driver, const Settings *state, bool all)
{
    AUTO_EXPORT export = {.all = all};
    add(&export, "eth0", driver, state);
    return export_to_yaml(&export);
}

static void assert_exports(const char *description, const char *rule, const char *keys)
{
    AUTO_SETTINGS state = state_of(description);
    AUTO_FREE char *yaml = export_one("mlx5_core", &state, false);
    AUTO_FREE char *expected =
        xasprintf("version: 1\nports:\n  %s:\n    match:\n      name: eth0\n%s", rule, keys);
    assert_string_equal(yaml, expected);
}

static void a_profile_is_used_where_it_fits(UNUSED void **state)
{
    assert_exports(LOSSLESS, "lossless", "    profile: lossless\n");
    assert_exports(LOSSLESS "tos=162;force-tos=162;pfc=5", "lossless",
                   "    profile: lossless\n    tos: 162\n");
    assert_exports(LOSSLESS "force-tos=off;cable-length=30;priv-flags.dropless_rq=on", "lossless",
                   "    profile: lossless\n    force-tos: off\n    cable-length: 30\n    priv-flags:\n      "
                   "dropless_rq: on\n");
    assert_exports(LOSSLESS "ecn.params.np_cnp_prio_mode=1", "lossless", "    profile: lossless\n");
    assert_exports(LOSSLESS "ecn.params.np_cnp_prio_mode=1;ecn.cnp-priority=7", "lossless",
                   "    profile: lossless\n    ecn:\n      cnp-priority: 7\n      params:\n        "
                   "np_cnp_prio_mode: 1\n");
    assert_exports(LOSSLESS "pfc=none", "lossy", "    profile: lossy\n    pause: off\n");
    assert_exports(LOSSLESS "dcbx=firmware", "switch-managed",
                   "    profile: switch-managed\n    pfc: [3]\n    pause: off\n");
}

static void buffers_are_kept_unless_firmware_chose_them(UNUSED void **state)
{
#define MAP "buffers.prio-buffer=0,0,0,1,0,0,0,0;"
    assert_exports(LOSSLESS MAP "buffers.size=130944,130944,0,0,0,0,0,0", "lossless",
                   "    profile: lossless\n");
    assert_exports(LOSSLESS MAP "buffers.size=32768,491520,0,0,0,0,0,0", "lossless",
                   "    profile: lossless\n    buffers:\n      prio-buffer: [0, 0, 0, 1, 0, 0, 0, 0]\n"
                   "      size: [32768, 491520, 0, 0, 0, 0, 0, 0]\n");
    assert_exports(LOSSLESS "buffers.prio-buffer=0,0,0,1,0,0,1,0;buffers.size=130944,130944,0,0,0,0,0,0",
                   "lossless",
                   "    profile: lossless\n    buffers:\n      prio-buffer: [0, 0, 0, 1, 0, 0, 1, 0]\n"
                   "      size: [130944, 130944, 0, 0, 0, 0, 0, 0]\n");
}

static void any_roce_setting_touches_a_port(UNUSED void **state)
{
    static const char *const changes[] = {
        "mtu=9000",  "pfc=3",    "trust=dscp",      "tos=106",         "force-tos=106",
        "pause=off", "ecn.rp=3", "ecn.cnp-dscp=46", "cable-length=30", "ecn.params.rpg_ai_rate=50"};
    Port port = fake_port("eth0", "mlx5_core");

    for (size_t i = 0; i < ELEMENTSOF(changes); i++) {
        AUTO_FREE char *description = xasprintf(FRESH "%s", changes[i]);
        AUTO_SETTINGS settings = state_of(description);
        assert_int_equal(export_is_untouched(&port, &settings), startswith(changes[i], "mtu") != NULL);
    }
}

static void the_essentials_are_always_pinned(UNUSED void **state)
{
    assert_exports(FRESH, "rails",
                   "    dcbx: host\n    trust: pcp\n    pfc: none\n    pause: on\n    tos: 0\n    force-tos: "
                   "off\n    ecn:\n"
                   "      cnp-dscp: 48\n      cnp-priority: 6\n      np: on\n      rp: all\n");
}

static void ports_that_agree_share_a_rule(UNUSED void **state)
{
    AUTO_SETTINGS three = state_of(LOSSLESS), five = state_of(LOSSLESS "tos=162;force-tos=162;pfc=5");
    AUTO_EXPORT export = {0};
    add(&export, "eth0", "mlx5_core", &three);
    add(&export, "eth1", "mlx5_core", &five);
    add(&export, "eth2", "mlx5_core", &three);
    add(&export, "e*\xff", "mlx5_core", &three);

    AUTO_FREE char *yaml = export_to_yaml(&export);
    assert_contains(yaml, "  lossless:\n    match:\n      name: [eth0, eth2]\n    min-ports: 2\n");
    assert_contains(yaml, "  lossless-2:\n    match:\n      name: eth1\n");
    assert_contains(yaml, "  lossless-3:\n    match:\n      pci: \"0000:3b:00.0\"\n");
}

static void what_cannot_be_said_is_noted(UNUSED void **state)
{
    AUTO_SETTINGS odd = state_of(LOSSLESS "pause=on");
    settings_find(&odd, "ecn.np")->have.text = xstrdup("partly on");
    settings_find(&odd, "ecn.cnp-dscp")->known = false;
    settings_find(&odd, "dscp-map")->have.map[5] = DSCP_UNMAPPED;

    AUTO_FREE char *yaml = export_one("mlx5_core", &odd, false);
    assert_contains(yaml, "# eth0: ecn.np is left out: a configuration cannot say partly on\n");
    assert_contains(yaml, "# eth0: ecn.cnp-dscp is left out: it cannot be read\n");
    assert_contains(yaml, "# eth0: pause is left out");
    assert_contains(yaml, "# eth0: dscp-map lacks entries");

    Port port = fake_port("eth0", "mlx5_core");
    AUTO_CONFIG *config = load_config(FILES(yaml));
    AUTO_FREE char *resolved = resolved_text(config, &port);
    assert_contains(resolved, "\npfc=[3]\n");
    assert_contains(resolved, "\ntrust=dscp\n");
    assert_null(strstr(resolved, "ecn.np"));
    assert_null(strstr(resolved, "cnp-dscp"));
    assert_null(strstr(resolved, "pause"));
}

static void a_sparse_map_keeps_its_entries(UNUSED void **state)
{
    AUTO_SETTINGS ice = state_of("dcbx=host;trust=dscp;dscp-map={};pfc=3;pause=off;tos=0");
    uint8_t *map = settings_find(&ice, "dscp-map")->have.map;
    memset(map, DSCP_UNMAPPED, DSCPS);
    map[24] = 3;

    AUTO_FREE char *yaml = export_one("ice", &ice, false);
    assert_contains(yaml, "    dscp-map: {24: 3}\n");
    assert_null(strchr(yaml, '#'));
}

static void a_default_is_written_when_it_is_due(UNUSED void **state)
{
    AUTO_SETTINGS original = state_of(LOSSLESS);
    settings_find(&original, "mtu")->due = true;
    AUTO_FREE char *yaml = export_one("mlx5_core", &original, false);
    assert_contains(yaml, "    mtu: 1500\n");
}

static void random_states_come_back(UNUSED void **state)
{
    static const char *const changes[] = {
        "tos=162",
        "tos=0",
        "force-tos=off",
        "force-tos=96",
        "pfc=5",
        "pfc=3,5",
        "pfc=none",
        "dcbx=firmware",
        "dscp-map={26: 5}",
        "dscp-map={48-50: 7}",
        "ecn.rp=3",
        "ecn.np=off",
        "ecn.cnp-dscp=46",
        "mtu=9000",
        "roce-version=1",
        "ecn.params.rpg_ai_rate=50",
        "ets.tsa=ets,ets,ets,ets,ets,ets,strict,ets;ets.share=10,0,0,90,0,0,0,0",
    };
    Port port = fake_port("eth0", "mlx5_core");
    unsigned seed = 1;

    for (int round = 0; round < 60; round++) {
        AUTO_TEXT description = {0};
        text_add(&description, LOSSLESS);
        for (int i = 0; i < 4; i++)
            text_addf(&description, "%s;", changes[(size_t)rand_r(&seed) % ELEMENTSOF(changes)]);

        bool all = round % 4 == 0;
        AUTO_SETTINGS actual = state_of(text_string(&description)), fresh = state_of(FRESH "dscp-map={}"),
                      wanted = {0};
        AUTO_FREE char *yaml = export_one("mlx5_core", &actual, all);
        AUTO_CONFIG *config = load_config(FILES(yaml));
        config_resolve_port(config, &port, &wanted);

        VEC_FOREACH(setting, &actual) {
            const Setting *declared = settings_find(&wanted, setting->name);
            const Value *after = declared ? &declared->want : &settings_find(&fresh, setting->name)->have;
            if (!value_equal(setting->key, after, &setting->have) || (all && !declared))
                fail_msg("%s is lost in:\n%s", setting->name, yaml);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_is_used_where_it_fits),
        cmocka_unit_test(buffers_are_kept_unless_firmware_chose_them),
        cmocka_unit_test(any_roce_setting_touches_a_port),
        cmocka_unit_test(the_essentials_are_always_pinned),
        cmocka_unit_test(ports_that_agree_share_a_rule),
        cmocka_unit_test(what_cannot_be_said_is_noted),
        cmocka_unit_test(a_sparse_map_keeps_its_entries),
        cmocka_unit_test(a_default_is_written_when_it_is_due),
        cmocka_unit_test(random_states_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
