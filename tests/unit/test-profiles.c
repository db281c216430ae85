/* What each profile has roced write or compare on each kind of port. An upgrade must never start a write, so
 * the table may lose a key that did harm, and gain a row, and nothing else. */
#include "roced/settings/group.h"
#include "support/config.h"

typedef struct Frozen {
    const char *driver;
    enum {
        INBOX,
        OFED,
        VF,
        OFED_VF,
        INFINIBAND
    } kind;
    const char *lossless, *lossy, *switch_managed;
} Frozen;

#define DCB(mode, map) "dcbx=" mode " trust=dscp dscp-map=" map " "
#define SPARSE "{26: 3, 48: 6}"
#define PFC "pause=off pfc=[3] "
#define NO_PFC "pfc=[] "
#define CNP "ecn.cnp-dscp=48 ecn.cnp-priority=6 "
#define ECN "ecn.np=on ecn.rp=[0, 1, 2, 3, 4, 5, 6, 7] " CNP
#define BNXT_ETS                                                                                       \
    "ets.prio-tc=[0, 0, 0, 1, 0, 0, 2, 0] ets.tsa=[ets, ets, strict, strict, strict, strict, strict, " \
    "strict] "                                                                                         \
    "ets.share=[50, 50, 0, 0, 0, 0, 0, 0] "
#define TOS "tos=106 roce-version=2 "
#define FORCED "force-tos=106 " TOS
#define EXPECTED "expect.lossless=true "

static const Frozen frozen[] = {
    {"mlx5_core", INBOX, DCB("host", "{}") PFC CNP TOS, DCB("host", "{}") NO_PFC CNP TOS,
     DCB("firmware", "{}") CNP TOS EXPECTED},
    {"mlx5_core", OFED, DCB("host", "{}") PFC ECN FORCED, DCB("host", "{}") NO_PFC ECN FORCED,
     DCB("firmware", "{}") ECN FORCED EXPECTED},
    {"mlx5_core", VF, TOS, TOS, TOS},
    {"mlx5_core", OFED_VF, FORCED, FORCED, FORCED},
    {"mlx5_core", INFINIBAND, "", "", ""},
    {"mlx4_core", INBOX, "dcbx=host " PFC TOS, "dcbx=host " NO_PFC TOS, "dcbx=firmware " TOS},
    {"bnxt_en", INBOX, DCB("host", SPARSE) BNXT_ETS PFC TOS, DCB("host", SPARSE) NO_PFC TOS,
     "dcbx=firmware " TOS},
    {"ice", INBOX, DCB("host", SPARSE) PFC TOS, DCB("host", SPARSE) NO_PFC TOS,
     "dcbx=firmware " TOS EXPECTED},
    {"qede", INBOX, PFC TOS, NO_PFC TOS, TOS},
    {"hns3", INBOX, DCB("host", "{}") PFC TOS, DCB("host", "{}") NO_PFC TOS,
     DCB("firmware", "{}") TOS EXPECTED},
    {"another", INBOX, DCB("host", "{}") PFC TOS, DCB("host", "{}") NO_PFC TOS,
     DCB("firmware", "{}") TOS EXPECTED},
};

static void assert_implies(const Frozen *row, const char *profile, const char *expected)
{
    Port port = fake_port("eth0", row->driver);
    port.ofed = row->kind == OFED || row->kind == OFED_VF;
    port.vf = row->kind == VF || row->kind == OFED_VF;
    port.infiniband = row->kind == INFINIBAND;

    AUTO_FREE char *file = xasprintf(RULE "    profile: %s\n", profile);
    AUTO_CONFIG *config = load_config(FILES(file));
    AUTO_SETTINGS settings = {0};
    assert_true(config_resolve_port(config, &port, &settings));

    AUTO_TEXT implied = {0};
    VEC_FOREACH(setting, &settings) {
        const Group *group = setting->group;
        AUTO_FREE char *value = value_format(setting->key, &setting->want);
        if (group->scope != SCOPE_AGENT && !setting_lack(&port, setting))
            text_addf(&implied, "%s=%s ", setting->name, value);
    }
    if (!streq(text_string(&implied), expected))
        fail_msg("%s on %s, kind %d, implies\n%s\nand must imply\n%s", profile, row->driver, row->kind,
                 text_string(&implied), expected);
}

static void profiles_imply_what_they_always_have(UNUSED void **state)
{
    for (const Frozen *row = frozen; row < frozen + ELEMENTSOF(frozen); row++) {
        assert_implies(row, "lossless", row->lossless);
        assert_implies(row, "lossy", row->lossy);
        assert_implies(row, "switch-managed", row->switch_managed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(profiles_imply_what_they_always_have)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
