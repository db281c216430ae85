/* What systemd's answers mean, and the expectations that rest on them. */
#include <sys/socket.h>

#include "roced/host/memlock.h"
#include "roced/host/systemd.h"
#include "roced/settings/group.h"
#include "support/config.h"
#include "support/services.h"

#define MIB (UINT64_C(1) << 20)

static Service parsed(const char *load, const char *file, const char *wanted_by, const char *active,
                      const char *sub)
{
    CLEANUP(systemd_disconnect) sd_bus *bus = NULL;
    CLEANUP(sd_bus_message_unrefp) sd_bus_message *reply = NULL;
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    AUTO_CLOSE UNUSED int other_end = ends[1];
    assert_true(sd_bus_new(&bus) >= 0 && sd_bus_set_fd(bus, ends[0], ends[0]) >= 0 && sd_bus_start(bus) >= 0);
    assert_true(sd_bus_message_new_signal(bus, &reply, "/a", "a.b", "c") >= 0);
    assert_true(sd_bus_message_append(reply, "a{sv}", 8, "Job", "(uo)", 0, "/", "WantedBy", "as", 1,
                                      wanted_by, "LoadState", "s", load, "UnitFileState", "s", file,
                                      "ActiveState", "s", active, "SubState", "s", sub, "MainPID", "u", 42,
                                      "LimitMEMLOCKSoft", "t", UINT64_MAX) >= 0);
    assert_true(sd_bus_message_seal(reply, 1, 0) >= 0 && sd_bus_message_rewind(reply, true) >= 0);

    Service service;
    assert_int_equal(systemd_reply_parse(reply, &service), 0);
    assert_int_equal(service.main_pid, 42);
    assert_true(service.memlock == MEMLOCK_UNLIMITED);
    return service;
}

static void test_answers(UNUSED void **state)
{
    static const struct {
        const char *load, *file, *wanted_by, *active, *sub;
        bool is_installed, is_enabled, is_active;
    } cases[] = {
        {"loaded", "enabled", "multi-user.target", "active", "running", true, true, true},
        {"loaded", "enabled-runtime", "a.service", "activating", "start", true, true, true},
        {"loaded", "generated", "multi-user.target", "active", "exited", true, true, true},
        {"loaded", "static", "sysinit.target", "activating", "auto-restart", true, true, false},
        {"loaded", "static", "a.service", "failed", "failed", true, false, false},
        {"loaded", "disabled", "multi-user.target", "inactive", "dead", true, false, false},
        {"masked", "masked", "sysinit.target", "active", "running", false, false, true},
        {"not-found", "", "sysinit.target", "inactive", "dead", false, false, false},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        Service service =
            parsed(cases[i].load, cases[i].file, cases[i].wanted_by, cases[i].active, cases[i].sub);
        assert_int_equal(service.installed, cases[i].is_installed);
        assert_int_equal(service.enabled, cases[i].is_enabled);
        assert_int_equal(service.active, cases[i].is_active);
    }
}

static uint64_t memlock_of(const char *root, const char *subject)
{
    uint64_t limit = 0;
    assert_int_equal(memlock_read(root, subject, &limit), 0);
    return limit;
}

static void test_login_memlock(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    services_reset();
    services_set(SERVICE_DEFAULTS, (Service){.memlock = 16 * MIB});
    scratch_write(root, "etc/security/limits.conf",
                  "#* - memlock unlimited\n@rdma - memlock unlimited\n* - nofile 9\n");
    assert_int_equal(memlock_of(root, "logins"), 16 * MIB);
    scratch_write(root, "etc/security/limits.conf", "* soft memlock unlimited\n");
    assert_int_equal(memlock_of(root, "logins"), 16 * MIB);
    services_fail(-EOPNOTSUPP);
    assert_int_equal(memlock_of(root, "logins"), 8 * MIB);
    services_fail(-ETIMEDOUT);
    assert_int_equal(memlock_read(root, "logins", &(uint64_t){0}), -ETIMEDOUT);

    scratch_write(root, "etc/security/limits.d/a.conf", "*\thard\tmemlock\tunlimited # RDMA\n");
    assert_int_equal(memlock_of(root, "logins"), MEMLOCK_UNLIMITED);
    scratch_write(root, "etc/security/limits.d/b.conf", "* - memlock 2048\n");
    assert_int_equal(memlock_of(root, "logins"), 2 * MIB);
}

static void test_service_memlock(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    services_reset();
    assert_int_equal(memlock_read(root, "osd@1", &(uint64_t){0}), -ESRCH);
    services_set("osd@1.service", (Service){.installed = true, .memlock = 3 * MIB});
    assert_int_equal(memlock_of(root, "osd@1"), 3 * MIB);

    /* They have not been restarted since the unit changed. */
    services_set("main.service", (Service){.installed = true, .memlock = 3 * MIB, .main_pid = 42});
    services_set("script.service", (Service){.installed = true, .memlock = 3 * MIB, .cgroup = "/a.slice/b"});
    scratch_write(root, "sys/fs/cgroup/a.slice/b/cgroup.procs", "42\n43\n");
    scratch_write(root, "proc/42/limits",
                  "Max open files  1024  4096  files\nMax locked memory  65536  unlimited  bytes\n");
    assert_int_equal(memlock_of(root, "main.service"), 65536);
    assert_int_equal(memlock_of(root, "script"), 65536);
}

static void assert_both(Status status)
{
    AUTO_CONFIG *config = load_config(FILES("host.expect: {services.jobs: active, memlock.jobs: 1G}\n"));
    AUTO_SETTINGS settings = {0};
    AUTO_TARGET target = {0};
    config_resolve_host(config, &settings);
    target_init(&target, NULL, &settings);
    assert_int_equal(settings.count, 2);
    VEC_FOREACH(setting, &settings) {
        (void)setting_check(&target, setting);
        assert_int_equal(setting->status, status);
    }
}

static void test_no_answer_is_no_verdict(UNUSED void **state)
{
    services_reset();
    assert_both(STATUS_DRIFTED);
    services_set("jobs.service", (Service){.installed = true, .active = true, .memlock = MEMLOCK_UNLIMITED});
    assert_both(STATUS_OK);
    services_fail(-EINPROGRESS);
    assert_both(STATUS_PENDING);
    services_fail(-ENOENT);
    assert_both(STATUS_UNKNOWN);
    services_fail(-EOPNOTSUPP);
    assert_both(STATUS_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_answers),
        cmocka_unit_test(test_login_memlock),
        cmocka_unit_test(test_service_memlock),
        cmocka_unit_test(test_no_answer_is_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
