/* The path of RDMA traffic, and that those who ask about it give one answer. */
#include "roced/settings/dcb/app-table.h"
#include "roced/settings/group.h"
#include "roced/tools/doctor/doctor.h"
#include "support/config.h"

/* What a port is read to have, as "key: value" pairs between semicolons. Each is loaded by itself, since a
 * port can have what no file may declare. */
static Settings readings(const char *text)
{
    Settings all = {0};
    AUTO_FREE char *with_defaults =
        xasprintf("trust: dscp;dscp-map: {};pause: off;force-tos: off;tos: 106;pfc: [3];"
                  "buffers.prio-buffer: 0,0,0,1,0,0,0,0;buffers.size: 1024,2048,0,0,0,0,0,0;%s",
                  text);
    AUTO_STRV lines = strv_split(with_defaults, ";");
    VEC_FOREACH(line, &lines) {
        AUTO_FREE char *file = xasprintf(RULE "    %s\n", *line),
                       *name = xstrndup(*line, strcspn(*line, ":"));
        AUTO_CONFIG *config = load_config(FILES(file));
        AUTO_SETTINGS one = {0};
        config_resolve_rule(config_rule(config, 0), &one);

        Setting *setting = settings_find(&all, name) ?: settings_add(&all, name);
        setting->have = setting->want = settings_find(&one, name)->want;
        setting->known = true;
    }
    return all;
}

static const struct {
    const char *port;
    bool tagged, unmapped;
    PathVerdict verdict;
    const char *way;
} cases[] = {
    {"", .verdict = PATH_LOSSLESS, "default ToS 106 > DSCP 26 > priority 3 > PFC > buffer 1 of 2048 bytes"},
    {"pfc: none", .verdict = PATH_PFC_OFF, "no priority has PFC"},
    {"pfc: none;pause: on", .verdict = PATH_PFC_OFF, "no priority has PFC"},
    {"pfc: [4]", .verdict = PATH_LOSSY_PRIORITY, "DSCP 26 > priority 3, which has no PFC"},
    {"dscp-map: {26: 5}", .verdict = PATH_LOSSY_PRIORITY, "DSCP 26 > priority 5, which has no PFC"},
    {"force-tos: 162", .verdict = PATH_LOSSY_PRIORITY, "forced ToS 162 > DSCP 40 > priority 5, which"},
    {"force-tos: 106;tos: 0", .verdict = PATH_LOSSLESS, "forced ToS 106 > DSCP 26 > priority 3 > PFC"},
    {"buffers.size: 1024,0,0,0,0,0,0,0", .verdict = PATH_NO_BUFFER, "PFC > buffer 1 of 0 bytes"},
    {"", .unmapped = true, PATH_UNMAPPED, "DSCP 26, which has no entry in the DSCP map"},
    {"pfc: all", .unmapped = true, PATH_LOSSLESS, "DSCP 26 > any priority > PFC"},
    {"trust: pcp", .unmapped = true, PATH_LOSSY_PRIORITY,
     "trust pcp > no VLAN tag > priority 0, which has no"},
    {"trust: pcp;pfc: all", .unmapped = true, PATH_LOSSLESS, "no VLAN tag > priority 0 > PFC"},
    {"trust: pcp", true, true, PATH_TAG_DECIDES, "the VLAN tag that each application chooses"},
    {"trust: pcp;pfc: all", true, true, PATH_LOSSLESS, "any VLAN tag > any priority > PFC"},
};

static void test_everyone_agrees(UNUSED void **state)
{
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        AUTO_SETTINGS settings = readings(cases[i].port);
        if (cases[i].unmapped)
            memset(settings_find(&settings, "dscp-map")->have.map, DSCP_UNMAPPED, DSCPS);
        Port port = fake_port("eth0", "mlx5_core");
        char *vlan = (char[]){"eth0.5"};
        port.upper_names = (Strv){&vlan, cases[i].tagged};
        AUTO_TARGET target = {0};
        target_init(&target, &port, &settings);

        Path path;
        assert_int_equal(path_read(&target, &path, NULL), 0);
        AUTO_FREE char *way = path_describe(&path);
        assert_contains(way, cases[i].way);
        assert_int_equal(path_verdict(&path), cases[i].verdict);

        bool lossless = cases[i].verdict == PATH_LOSSLESS, undecided = cases[i].verdict == PATH_TAG_DECIDES;
        assert_int_equal(path_route(&path).pfc == PROTECTION_FULL, lossless);

        Setting *expected = settings_add(&settings, "expect.lossless");
        expected->want.number = true;
        (void)setting_check(&target, expected);
        assert_int_equal(expected->status, lossless    ? STATUS_OK
                                           : undecided ? STATUS_UNKNOWN
                                                       : STATUS_DRIFTED);

        AUTO_DOCTOR doctor = {0};
        doctor_judge_path(&doctor, port.name, &path, &settings, false);
        const Check *check = &doctor.checks.items[0];
        assert_int_equal(check->result, lossless ? CHECK_PASS : undecided ? CHECK_SKIP : CHECK_FAIL);
        assert_contains(check->detail, cases[i].way);
        assert_int_equal(check->fix == NULL, lossless);
    }
}

static Path path_of(const char *text)
{
    AUTO_SETTINGS settings = readings(text);
    return path_declared(&settings);
}

static void test_doctor_heeds_the_intent(UNUSED void **state)
{
    const Path path = path_of("pfc: none");
    AUTO_SETTINGS lossy = readings("pfc: none");
    AUTO_DOCTOR doctor = {0};
    doctor_judge_path(&doctor, "eth0", &path, &(Settings){0}, false);
    doctor_judge_path(&doctor, "eth0", &path, &lossy, false);
    assert_int_equal(doctor.checks.items[0].result, CHECK_WARN);
    assert_int_equal(doctor.checks.items[1].result, CHECK_PASS);
    assert_string_equal(doctor.checks.items[1].detail, "lossy, as declared");
}

static void test_what_is_not_known(UNUSED void **state)
{
    static const char *const needed[] = {"pfc", "trust", "tos", "force-tos"};
    for (size_t i = 0; i < ELEMENTSOF(needed); i++) {
        Path path = path_of("");
        path_set(&path, key_find(needed[i], NULL), NULL);
        assert_int_equal(path_verdict(&path), PATH_UNREAD);
        assert_int_equal(path_route(&path).any, PROTECTION_UNKNOWN);
    }

    Path path = path_of("");
    path_set(&path, key_find("buffers.size", NULL), NULL);
    path_set_absent(&path, key_find("force-tos", NULL));
    assert_int_equal(path_verdict(&path), PATH_LOSSLESS);
    path_set_absent(&path, key_find("pfc", NULL));
    assert_int_equal(path_verdict(&path), PATH_UNREAD);
}

static void test_pause_and_writes(UNUSED void **state)
{
    Path path = path_of("pfc: none;pause: on");
    assert_int_equal(path_route(&path).any, PROTECTION_FULL);
    assert_int_equal(path_route(&path).pfc, PROTECTION_NONE);

    path_write(&path, key_find("pfc", NULL), &(Value){.number = 1 << 5});
    assert_int_equal(path_route(&path).any, PROTECTION_NONE);

    Value sparse = app_table_dscp_map(&(DcbState){0}, NULL);
    sparse.map[26] = 5;
    path_write(&path, key_find("dscp-map", NULL), &sparse);
    assert_int_equal(path_route(&path).pfc, PROTECTION_FULL);
    assert_int_equal(flow_control_priority(&path.flow_control, 48 << 2), 6);

    path.flow_control.unbuffered = 1 << 5;
    AUTO_FREE char *way = path_describe(&path);
    assert_contains(way, "priority 5, which has no lossless buffer");
}

static int advised(const char *text)
{
    const Path path = path_of(text);
    return path_advised_tos(&path);
}

static void test_advised_tos(UNUSED void **state)
{
    assert_int_equal(advised(""), 106);
    assert_int_equal(advised("force-tos: 162"), 162);
    assert_int_equal(advised("tos: 0"), TOS_NONE);
    assert_int_equal(advised("tos: 0;pfc: [0]"), 0);
}

static Path path_with(const char *text)
{
    AUTO_SETTINGS all = readings(text);
    Path path = path_unknown();
    VEC_FOREACH(setting, &all)
        path_set(&path, setting->key, &setting->have);
    return path;
}

static void test_advised_service_level(UNUSED void **state)
{
    static const struct {
        const char *readings;
        int level;
    } ports[] = {
        {"trust: dscp", PRIORITY_UNKNOWN},
        {"trust: pcp;pfc: none", PRIORITY_UNKNOWN},
        {"trust: pcp;pfc: [5]", 5},
        {"trust: pcp;pfc: [1, 3];tos: 0", 3},
        {"trust: pcp;pfc: [3, 5];tos: 162", 5},
    };
    for (size_t i = 0; i < ELEMENTSOF(ports); i++) {
        Path path = path_with(ports[i].readings);
        assert_int_equal(path_advised_service_level(&path), ports[i].level);
    }
}

static void test_what_the_packets_carry(UNUSED void **state)
{
    Path path = path_with("trust: dscp");
    path.marking.roce_v1 = true;
    assert_int_equal(path_verdict(&path), PATH_NO_DSCP);

    path = path_with("trust: pcp");
    path_start_at(&path, &(Origin){.state = ORIGIN_READY, .stack.tagged = true});
    assert_int_equal(path_verdict(&path), PATH_TAG_DECIDES);
    path_start_at(&path, &(Origin){.state = ORIGIN_READY});
    assert_int_equal(path_verdict(&path), PATH_LOSSY_PRIORITY);
}

static void test_validation_goes_by_the_tos_in_force(UNUSED void **state)
{
    AUTO_FREE char *messages = NULL;
    config_free(
        try_config(FILES(RULE "    trust: dscp\n    tos: 0\n    force-tos: 162\n    pfc: [5]\n"), &messages));
    assert_string_equal(messages, "");
    assert_warned(FILES(RULE "    profile: lossless\n    force-tos: 162\n"),
                  "force-tos 162 is DSCP 40 and leads to priority 5, but pfc is [3]");
}

static void test_app_table(UNUSED void **state)
{
    DcbState dcb = {.n_apps = 2,
                    .apps = {{IEEE_8021QAZ_APP_SEL_DGRAM, 3, 26},
                             {IEEE_8021QAZ_APP_SEL_DSCP, 3, DSCPS},
                             {IEEE_8021QAZ_APP_SEL_DSCP, 3, 26},
                             {IEEE_8021QAZ_APP_SEL_DSCP, 5, 26}}};
    assert_false(app_table_trusts_dscp(&dcb));
    assert_int_equal(app_table_dscp_map(&dcb, NULL).map[26], DSCP_UNMAPPED);

    dcb.n_apps = 4;
    const Value want = dscp_map_default();
    assert_true(app_table_trusts_dscp(&dcb));
    assert_int_equal(app_table_dscp_map(&dcb, NULL).map[26], 3);
    assert_int_equal(app_table_dscp_map(&dcb, &want).map[26], 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_everyone_agrees),
        cmocka_unit_test(test_doctor_heeds_the_intent),
        cmocka_unit_test(test_what_is_not_known),
        cmocka_unit_test(test_pause_and_writes),
        cmocka_unit_test(test_advised_tos),
        cmocka_unit_test(test_validation_goes_by_the_tos_in_force),
        cmocka_unit_test(test_app_table),
        cmocka_unit_test(test_advised_service_level),
        cmocka_unit_test(test_what_the_packets_carry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
