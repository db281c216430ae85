/* Which files are read, and in which order. */
#include <sched.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "roced/cli/invocation.h"
#include "roced/config/last-good.h"
#include "support/config.h"

typedef struct Fixture {
    char *root;
    ConfigSearch search;
    Config *config;
    char *messages;
} Fixture;

static int set_up(void **state)
{
    Fixture *fixture = *state = NEW(Fixture);
    fixture->root = scratch_new();
    assert_int_equal(chdir(fixture->root), 0);
    assert_int_equal(mkdir("etc", 0755) | mkdir("lib", 0755), 0);
    fixture->search.paths = strv_split("etc lib", " ");
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    scratch_removep(&fixture->root);
    strv_done(&fixture->search.paths);
    strv_done(&fixture->search.with);
    config_free(fixture->config);
    free(fixture->messages);
    free(fixture);
    return 0;
}

static int load(Fixture *fixture)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    fixture->config = config_free(fixture->config);
    int r = config_load(&fixture->search, &fixture->config, &diagnostics);
    string_take(&fixture->messages, diagnostics_format(&diagnostics));
    return r;
}

static void assert_reads(Fixture *fixture, const char *expected)
{
    assert_int_equal(load(fixture), 0);
    AUTO_FREE char *files = strv_join(config_files(fixture->config), " ");
    assert_string_equal(files, expected);
}

static void assert_fails(Fixture *fixture, const char *message)
{
    assert_int_equal(load(fixture), -EINVAL);
    assert_contains(fixture->messages, message);
}

static void order_and_masking(void **state)
{
    static const char *const files[] = {"lib/10.yml",  "etc/9.yaml",  "lib/20.yaml", "etc/20.yaml",
                                        "lib/30.yaml", "lib/40.yaml", "etc/.a.yaml", "etc/a.yaml.bak",
                                        "new/20.yaml", "new/source"};
    Fixture *fixture = *state;
    assert_reads(fixture, "");

    for (size_t i = 0; i < ELEMENTSOF(files); i++)
        scratch_write(".", files[i], "# nothing\n");
    scratch_write(".", "etc/30.yaml", "");
    assert_int_equal(symlink("/dev/null", "etc/40.yaml"), 0);
    assert_reads(fixture, "lib/10.yml etc/20.yaml etc/9.yaml");

    fixture->search.with = strv_split("new/source new/20.yaml", " ");
    assert_reads(fixture, "lib/10.yml new/20.yaml etc/9.yaml new/source");
    assert_string_equal(fixture->messages, "");
}

static void a_named_file_is_not_dropped_silently(void **state)
{
    Fixture *fixture = *state;
    scratch_write(".", "etc/a.yaml", "#");
    scratch_write(".", "new/a.yaml", "#");
    scratch_write(".", "etc/b.YAML", "#");
    strv_add(&fixture->search.paths, "new/a.yaml");
    assert_reads(fixture, "etc/a.yaml");
    assert_contains(fixture->messages, "new/a.yaml: warning: is not read");
    assert_contains(fixture->messages, "etc/b.YAML: warning: is not read");

    strv_add(&fixture->search.paths, "absent");
    assert_fails(fixture, "absent: error: cannot be read: No such file");
}

static void only_regular_files(void **state)
{
    Fixture *fixture = *state;
    assert_int_equal(mkfifo("etc/pipe.yaml", 0644), 0);
    assert_int_equal(mkdir("etc/folder.yaml", 0755), 0);
    assert_int_equal(symlink("/dev/zero", "etc/zero.yaml"), 0);
    assert_int_equal(symlink("absent", "etc/dangling.yaml"), 0);
    assert_fails(fixture, "etc/pipe.yaml: error: is not a regular file");
    assert_contains(fixture->messages, "etc/folder.yaml: error: is not a regular file");
    assert_contains(fixture->messages, "etc/zero.yaml: error: is not a regular file");
    assert_contains(fixture->messages, "etc/dangling.yaml: error: cannot be read");
}

static void at_most_a_thousand_files(void **state)
{
    Fixture *fixture = *state;
    for (int i = 0; i < 1000; i++) {
        AUTO_FREE char *name = xasprintf("etc/%d.yaml", i);
        scratch_write(".", name, RULE);
    }
    assert_int_equal(load(fixture), 0);
    scratch_write(".", "lib/more.yaml", RULE);
    assert_fails(fixture, "1001 configuration files");
}

static void write_utf16(const char *path, const char *ascii)
{
    AUTO_FCLOSE FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs("\xff\xfe", file);
    for (; *ascii; ascii++)
        fprintf(file, "%c%c", *ascii, 0);
}

static void utf16(void **state)
{
    Fixture *fixture = *state;
    write_utf16("etc/a.yaml", RULE);
    assert_int_equal(load(fixture), 0);
    assert_int_equal(config_rule_count(fixture->config), 1);

    write_utf16("etc/a.yaml", RULE "    tos: x\r\n");
    assert_fails(fixture, "etc/a.yaml:4:10: error: tos: ");
    write_utf16("etc/a.yaml", RULE "    tos: [1\r\n");
    assert_fails(fixture, "etc/a.yaml:5:1: error: not valid YAML");
    write_utf16("etc/a.yaml", "#\n%TAG ! tag:x\n---\n");
    assert_fails(fixture, "etc/a.yaml:2:1: error: YAML tags are not supported");
}

static void changes_are_noticed(void **state)
{
    Fixture *fixture = *state;
    AUTO_CONFIG *empty = config_new_empty();
    assert_false(config_files_changed(empty, &fixture->search));

    scratch_write(".", "lib/a.yaml", RULE);
    assert_true(config_files_changed(empty, &fixture->search));
    assert_int_equal(load(fixture), 0);
    scratch_write(".", "lib/a.yaml", RULE);
    assert_false(config_files_changed(fixture->config, &fixture->search));
    scratch_write(".", "lib/a.yaml", RULE "    tos: 1\n");
    assert_true(config_files_changed(fixture->config, &fixture->search));
    assert_int_equal(unlink("lib/a.yaml"), 0);
    assert_true(config_files_changed(fixture->config, &fixture->search));
}

static void old_files_are_compared_once(void **state)
{
    Fixture *fixture = *state;
    scratch_write(".", "lib/a.yaml", RULE "    tos: 1\n");
    assert_int_equal(load(fixture), 0);
    sleep(2);
    assert_false(config_files_changed(fixture->config, &fixture->search));

    AUTO_CLOSE int opens = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    struct inotify_event event;
    assert_true(inotify_add_watch(opens, "lib/a.yaml", IN_OPEN) >= 0);
    assert_false(config_files_changed(fixture->config, &fixture->search));
    assert_int_equal(read(opens, &event, sizeof(event)), -1);

    scratch_write(".", "lib/a.yaml", RULE "    tos: 2\n");
    assert_true(config_files_changed(fixture->config, &fixture->search));
    assert_int_equal(read(opens, &event, sizeof(event)), sizeof(event));
}

static void only_root_may_write(void **state)
{
    Fixture *fixture = *state;
    fixture->search.root_only = true;
    scratch_write(".", "etc/a.yaml", RULE);
    if (geteuid() != 0) {
        assert_fails(fixture, "run chown root");
        return;
    }
    assert_int_equal(load(fixture), 0);

    assert_int_equal(chmod("etc/a.yaml", 0664), 0);
    assert_fails(fixture, "a.yaml: error: others than root can write it (mode 0664)");
    assert_int_equal(chmod("etc/a.yaml", 0644) | chown("etc/a.yaml", 1000, 0), 0);
    assert_fails(fixture, "a.yaml: error: belongs to user 1000");
    assert_int_equal(chown("etc/a.yaml", 0, 0) | chmod("etc", 01777), 0);
    assert_fails(fixture, "etc: error: others than root");

    scratch_write(".", "open/b.yaml", RULE);
    assert_int_equal(chmod("etc", 0755) | chmod("open", 0777) | symlink("../open/b.yaml", "etc/b.yaml"), 0);
    assert_fails(fixture, "open: error: others than root");
}

static void need_root(Fixture *fixture)
{
    if (geteuid() != 0)
        skip();
    fixture->search.root_only = true;
}

static void every_step_of_the_way_counts(void **state)
{
    Fixture *fixture = *state;
    need_root(fixture);
    scratch_write(".", "releases/1/a.yaml", RULE);
    assert_int_equal(mkdir("deploy", 0755) | symlink("../releases/1", "deploy/current"), 0);
    assert_int_equal(symlink("../deploy/current/a.yaml", "etc/a.yaml") | lchown("deploy/current", 1000, 0),
                     0);
    assert_reads(fixture, "etc/a.yaml");

    assert_int_equal(chown("deploy", 1000, 0), 0);
    assert_fails(fixture, "/deploy: error: belongs to user 1000");
    assert_int_equal(chown("deploy", 0, 0) | chmod("deploy", 01777), 0);
    assert_fails(fixture, "/deploy/current: error: belongs to user 1000");
    assert_int_equal(lchown("deploy/current", 0, 0), 0);
    assert_reads(fixture, "etc/a.yaml");

    /* Each of these ends in a place that is root's, or in none. */
    static const char *const targets[] = {"../deploy/../releases/1/a.yaml", "../deploy/mask",
                                          "../deploy/absent"};
    assert_int_equal(symlink("/dev/null", "deploy/mask") | chmod("deploy", 0777), 0);
    for (size_t i = 0; i < ELEMENTSOF(targets); i++) {
        assert_int_equal(unlink("etc/a.yaml"), 0);
        assert_int_equal(symlink(targets[i], "etc/a.yaml"), 0);
        assert_fails(fixture, "/deploy: error: others than root");
    }

    assert_int_equal(unlink("etc/a.yaml") | symlink("/dev/null", "lib/mask.yaml"), 0);
    assert_reads(fixture, "");
    assert_int_equal(symlink("loop.yaml", "etc/loop.yaml"), 0);
    assert_fails(fixture, "etc/loop.yaml: error: cannot be followed: Too many levels");
}

static void a_kubernetes_volume_is_trusted(void **state)
{
    Fixture *fixture = *state;
    need_root(fixture);
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        skip();
    scratch_write(".", "lib/..2026/a.yaml", RULE);
    assert_int_equal(symlink("..2026", "lib/..data") | symlink("..data/a.yaml", "lib/a.yaml"), 0);
    assert_int_equal(chmod("lib", 0777), 0);
    assert_fails(fixture, "lib: error: others than root");

    strv_done(&fixture->search.paths);
    strv_add(&fixture->search.paths, "etc");
    assert_int_equal(mount("lib", "etc", NULL, MS_BIND, NULL), 0);
    assert_int_equal(mount(NULL, "etc", NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL), 0);
    assert_reads(fixture, "etc/..data/a.yaml");

    /* As the daemon's sandbox shows any folder. */
    assert_int_equal(unlink("lib/..data"), 0);
    assert_fails(fixture, "etc: error: others than root");
    assert_int_equal(umount("etc"), 0);
}

static void verbs_that_obey_the_files_check_them(UNUSED void **state)
{
    AUTO_TEXT checking = {0};
    for (const Verb *const *verb = verbs; *verb; verb++) {
        CLEANUP(invocation_done) Invocation invocation = {0};
        assert_int_equal(invocation_parse(*verb, 1, (char *[]){(char[]){"verb"}, NULL}, &invocation), 0);
        if (invocation.search.root_only)
            text_addf(&checking, "%s ", (*verb)->name);
    }
    assert_string_equal(text_string(&checking), "apply firmware ");
}

static void what_is_accepted_can_be_fallen_back_on(void **state)
{
    Fixture *fixture = *state;
    need_root(fixture);
    /* Written out, these pass the limits on both nodes and bytes. */
    AUTO_TEXT fleet = {0};
    text_add(&fleet, "ports:\n");
    for (int i = 0; i < 7000; i++)
        text_addf(&fleet, "  node%d: {match.host: %s, %s}\n", i,
                  i ? "*host" : "&host a-host-with-a-name-that-is-as-long-as-names-of-hosts-get",
                  "ets.prio-tc: 0 0 0 1 0 0 2 0, ets.share: 50 50 0 0 0 0 0 0, buffers.prio-buffer: 0 0 0 1 "
                  "0 0 0 0");
    scratch_write(".", "etc/a.yaml", text_string(&fleet));
    assert_reads(fixture, "etc/a.yaml");
    assert_string_equal(fixture->messages, "");

    struct stat status;
    last_good_save("state/last-good.yaml", fixture->config);
    assert_int_equal(stat("state/last-good.yaml", &status), 0);
    assert_true(status.st_size > 1 << 20);
    AUTO_CONFIG *saved = last_good_load("state/last-good.yaml");
    assert_non_null(saved);
    assert_string_equal(config_hash(saved), config_hash(fixture->config));
}

static size_t rules_saved_after(Fixture *fixture, const char *text)
{
    scratch_write(".", "etc/a.yaml", text);
    assert_int_equal(load(fixture), 0);
    last_good_save("last-good.yaml", fixture->config);
    AUTO_CONFIG *saved = last_good_load("last-good.yaml");
    return config_rule_count(must(saved));
}

static void no_files_leave_the_last_good_one(void **state)
{
    need_root(*state);
    assert_int_equal(rules_saved_after(*state, RULE), 1);
    assert_int_equal(rules_saved_after(*state, ""), 1);
    assert_int_equal(rules_saved_after(*state, "version: 1\n"), 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(order_and_masking),
        TEST(a_named_file_is_not_dropped_silently),
        TEST(only_regular_files),
        TEST(at_most_a_thousand_files),
        TEST(utf16),
        TEST(changes_are_noticed),
        TEST(old_files_are_compared_once),
        TEST(only_root_may_write),
        TEST(every_step_of_the_way_counts),
        TEST(a_kubernetes_volume_is_trusted),
        TEST(verbs_that_obey_the_files_check_them),
        TEST(what_is_accepted_can_be_fallen_back_on),
        TEST(no_files_leave_the_last_good_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
