/* The parts of health that the simulator's devices cannot show: keys, rates, times and writers. */
#include <time.h>

#include "roced/base/moment.h"
#include "roced/config/changes.h"
#include "roced/host/actor.h"
#include "roced/report/health.h"
#include "support/config.h"

static void a_rule_overrules_the_top(UNUSED void **state)
{
    AUTO_CONFIG *config = load_config(FILES("health: {link-slow: fail, no-address: off, clear-after: 1h}\n"
                                            "ports:\n"
                                            "  all: {match: {name: 'ens*'}, health.link-slow: off}\n"
                                            "  one: {match: {name: ens1}, health: {link-slow: warn}}\n"));
    Port first = fake_port("ens1", "mlx5_core"), second = fake_port("ens2", "mlx5_core");
    HealthPolicy policy = config_health_of_port(config, &first);

    assert_int_equal(policy.severities[FINDING_LINK_SLOW], SEVERITY_WARN);
    assert_int_equal(policy.severities[FINDING_NO_ADDRESS], SEVERITY_OFF);
    assert_int_equal(policy.severities[FINDING_LOSSY], SEVERITY_UNSET);
    assert_int_equal(policy.clear_after, USEC_PER_HOUR);
    assert_int_equal(config_health_of_port(config, &second).severities[FINDING_LINK_SLOW], SEVERITY_OFF);
    assert_int_equal(config_health_of_rule(config, NULL).severities[FINDING_LINK_SLOW], SEVERITY_FAIL);

    AUTO_FREE char *saved = config_to_yaml(config);
    AUTO_CONFIG *again = load_config(FILES(saved));
    assert_string_equal(config_hash(again), config_hash(config));
}

static void a_reload_lists_its_changes(UNUSED void **state)
{
    AUTO_CONFIG *old =
        load_config(FILES("ports: {a: {match: {name: x}, tos: 106, mtu: 9000}, b: {match: {name: y}}}\n"));
    AUTO_CONFIG *new = load_config(FILES("ports: {a: {match: {name: x}, tos: 162}}\nhealth.lossy: warn\n"));
    AUTO_STRV changes = config_list_changes(old, new), none = config_list_changes(old, old);
    AUTO_FREE char *text = strv_join(&changes, "; ");

    assert_string_equal(
        text,
        "a.tos from 106 to 162; removed a.mtu: 9000; removed b.match.name: y; added health.lossy: warn");
    assert_int_equal(none.count, 0);
}

/* Two ports with links of these rates, in Gbit/s; the second may be another kind of card. */
static void assert_rates(const char *rule, unsigned first, unsigned second, const char *psid,
                         const char *wanted)
{
    AUTO_FREE char *file = xasprintf("ports: {r: {match: {name: 'ens*'}, %s}}\n", rule);
    AUTO_ENGINE engine = {.config = load_config(FILES(file))};
    AUTO_HEALTH health = {0};

    VEC_PUSH(&engine.subjects, subject_new(NULL));
    for (unsigned i = 0; i < 2; i++) {
        Port *port = inventory_remember(&engine.inventory, "0000:3b:00.0", i + 1);
        Subject *subject = port->userdata = *VEC_PUSH(&engine.subjects, subject_new(port));
        STRING_COPY(port->name, i == 0 ? "ens1" : "ens2");
        port->presence = PORT_PRESENT;
        subject->managed = config_resolve_port(engine.config, port, &subject->settings);

        Vitals *vitals = health_vitals(&health, subject);
        STRING_COPY(vitals->board.psid, i == 0 ? "MT_1" : psid);
        vitals_follow_link(
            vitals, &(LinkReading){.has_link = true, .rate = (i == 0 ? first : second) * 1000000ULL}, 1);
    }
    health_update(&health, &engine, &(Enforcement){0});
    AUTO_JSON *description = describe_health(&health, &engine, NULL);
    AUTO_FREE char *line = health_briefly(description);
    assert_string_equal(line, wanted);
}

static void slow_links(UNUSED void **state)
{
    assert_rates("mtu: 9000", 100, 100, "MT_1", "ok: 2 ports are fit");
    assert_rates("mtu: 9000", 100, 25, "MT_1", "warn: link-slow on ens2");
    assert_rates("mtu: 9000", 100, 25, "MT_2", "ok: 2 ports are fit");
    assert_rates("expect.rate: 100Gbit", 50, 25, "MT_2", "fail: link-slow on ens1 ens2");
    assert_rates("expect.rate: 100Gbit", 100, 200, "MT_1", "ok: 2 ports are fit");
}

static void times_as_journalctl_takes_them(UNUSED void **state)
{
    static const long now = 1798164600; /* 2026-12-25 03:10 in the zone below */
    static const struct {
        const char *text;
        long offset;
    } good[] = {
        {"now", 0},
        {"02:10", -3600},
        {"03:10:30", 30},
        {"02:10 UTC", 0},
        {"today", -11400},
        {"yesterday", -97800},
        {"2026-12-25", -11400},
        {"Fri 2026-12-25 03:11", 60},
        {"2026-12-25T02:10:05Z", 5},
        {"2026-12-24T21:10:00-05:00", 0},
        {"-1h 30min", -5400},
        {"10min ago", -600},
        {"+5", 5},
        {"@1798164601", 1},
    };
    static const char *const bad[] = {"",  "25:00",          "2026-02-31",     "soon",
                                      "-", "02:10 and more", "1 fortnight ago"};
    usec_t time = 0;

    setenv("TZ", "CET-1", true);
    tzset();
    for (size_t i = 0; i < ELEMENTSOF(good); i++)
        if (moment_parse(good[i].text, now * USEC_PER_SEC, &time) < 0 ||
            time != (now + good[i].offset) * USEC_PER_SEC)
            fail_msg("%s is misread", good[i].text);
    for (size_t i = 0; i < ELEMENTSOF(bad); i++)
        if (moment_parse(bad[i], now * USEC_PER_SEC, &time) >= 0)
            fail_msg("%s is taken", bad[i]);
}

static void assert_cgroup(const char *path, const char *unit, const char *pod)
{
    Actor actor = ACTOR_UNKNOWN;
    actor_set_cgroup(&actor, path);
    assert_string_equal(actor.unit, unit);
    assert_string_equal(actor.pod, pod);
}

static void units_and_pods(UNUSED void **state)
{
    static const char pod[] = "0a1b2c3d-0000-4000-8000-123456789abc";

    assert_cgroup("/", "", "");
    assert_cgroup("/system.slice/tuned.service/worker", "tuned.service", "");
    assert_cgroup("/kubepods/burstable/pod0a1b2c3d-0000-4000-8000-123456789abc/77", "", pod);
    assert_cgroup("/kubepods.slice/kubepods-pod0a1b2c3d_0000_4000_8000_123456789abc.slice/crio-77.scope",
                  "crio-77.scope", pod);
    /* A user names what is below their own manager. */
    assert_cgroup(
        "/user.slice/user@1000.service/kubepods-pod0a1b2c3d_0000_4000_8000_123456789abc.slice/sshd.service",
        "user@1000.service", "");
}

static void two_writers_leave_what_they_share(UNUSED void **state)
{
    Actor actor = {7, 0, 1000, "dcb", "session-4.scope"};

    actor_narrow(&actor, &(Actor){8, 0, 1000, "mlnx_qos", "session-4.scope"});
    AUTO_FREE char *text = actor_describe(&actor);
    assert_string_equal(text, "a process (uid 0, logged in as uid 1000, session-4.scope)");
    actor_narrow(&actor, &ACTOR_UNKNOWN);
    assert_null(actor_describe(&actor));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_overrules_the_top),
        cmocka_unit_test(a_reload_lists_its_changes),
        cmocka_unit_test(slow_links),
        cmocka_unit_test(times_as_journalctl_takes_them),
        cmocka_unit_test(units_and_pods),
        cmocka_unit_test(two_writers_leave_what_they_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
