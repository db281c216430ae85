#include <signal.h>
#include <sys/prctl.h>

#include "roced/base/child.h"
#include "roced/base/json.h"
#include "support/test.h"

static void assert_printable(const char *raw, const char *expected)
{
    AUTO_FREE char *safe = printable(raw), *again = printable(safe);
    assert_string_equal(safe, expected);
    assert_string_equal(again, expected);
}

static void odd_bytes_become_text(UNUSED void **state)
{
    assert_printable("r\xc3\xa4il \xe2\x82\xac \xf0\x9f\x9a\x80",
                     "r\xc3\xa4il \xe2\x82\xac \xf0\x9f\x9a\x80");
    assert_printable("a\nROCE_KEY=x\033[2J\x7f", "a\\x0aROCE_KEY=x\\x1b[2J\\x7f");
    assert_printable("\xff\xc3", "\\xff\\xc3");
    assert_printable("\xc0\xaf", "\\xc0\\xaf");                   /* overlong */
    assert_printable("\xc2\x9b", "\\xc2\\x9b");                   /* a terminal's CSI */
    assert_printable("\xed\xa0\x80", "\\xed\\xa0\\x80");          /* a surrogate */
    assert_printable("\xef\xbf\xbf", "\\xef\\xbf\\xbf");          /* D-Bus refuses U+FFFF */
    assert_printable("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"); /* past Unicode */

    AUTO_FREE char *lines = printable_lines("a\n\tb");
    assert_string_equal(lines, "a\n\\x09b");
}

static void numbers_are_whole_strings(UNUSED void **state)
{
    uint64_t number = 0;
    assert_int_equal(parse_number("106", 10, &number), 0);
    assert_int_equal(number, 106);
    static const char *const bad[] = {"", "-1", "+1", " 1", "1 ", "1x", "a"};
    for (size_t i = 0; i < ELEMENTSOF(bad); i++)
        assert_int_equal(parse_number(bad[i], 10, &number), -EINVAL);
    assert_int_equal(parse_number("18446744073709551616", 10, &number), -ERANGE);
}

static void truth_has_one_vocabulary(UNUSED void **state)
{
    static const char *const pairs[][2] = {
        {"off", "ON"}, {"False", "true"}, {"no", "Yes"}, {"disabled", "enabled"}};
    for (size_t i = 0; i < ELEMENTSOF(pairs); i++) {
        assert_int_equal(parse_truth(pairs[i][0]), 0);
        assert_int_equal(parse_truth(pairs[i][1]), 1);
    }
    assert_int_equal(parse_truth("1"), -EINVAL);
    assert_int_equal(parse_truth("onn"), -EINVAL);
}

static void durations_read_as_typed(UNUSED void **state)
{
    static const struct {
        const char *typed, *canonical;
    } good[] = {{"30", "30s"},       {"1h 30min", "90min"}, {"1.5H", "90min"},
                {"100 ms", "100ms"}, {"0", "0s"},           {"48h", "2d"}};
    static const char *const bad[] = {"", "s", "-1s", "1 2", "1h 30", "1.2.3s", "1parsec", "1e3s", "."};

    usec_t duration = 0;
    for (size_t i = 0; i < ELEMENTSOF(good); i++) {
        assert_int_equal(duration_parse(good[i].typed, USEC_PER_SEC, &duration), 0);
        AUTO_FREE char *text = duration_format(duration);
        assert_string_equal(text, good[i].canonical);
    }
    for (size_t i = 0; i < ELEMENTSOF(bad); i++)
        assert_int_equal(duration_parse(bad[i], USEC_PER_SEC, &duration), -EINVAL);
    assert_int_equal(duration_parse("99999999999999999999d", 1, &duration), -ERANGE);
}

static void files_are_replaced_whole(UNUSED void **state)
{
    AUTO_SCRATCH *root = scratch_new();
    AUTO_FREE char *path = xasprintf("%s/file", root), *content = NULL;
    assert_int_equal(file_replace(path, "a long first text\n", 0644, false), 0);
    assert_int_equal(file_replace(path, "0x1f\n", 0644, true), 0);

    uint64_t number = 0;
    assert_int_equal(attr_read_number(AT_FDCWD, &number, "%s", path), 0);
    assert_int_equal(number, 31);
    assert_int_equal(file_read(path, 4, &content, NULL), -EFBIG);

    AUTO_STRV names = {0};
    assert_int_equal(dir_list(AT_FDCWD, &names, "%s", root), 0);
    assert_int_equal(names.count, 1);

    scratch_write(root, "empty", "");
    assert_int_equal(attr_read_number(AT_FDCWD, &number, "%s/empty", root), -ENODATA);
}

static void children_get_arguments_as_text(UNUSED void **state)
{
    AUTO_CHILD child = {0};
    const char *const argv[] = {"sh", "-c",       "printf %s \"$1\"; echo oops >&2; exit 3",
                                "sh", "$(id); *", NULL};
    assert_int_equal(child_run(argv, USEC_PER_MINUTE, &child), 0);
    assert_int_equal(child.status, 3);
    assert_string_equal(text_string(&child.output), "$(id); *oops\n");
}

static void a_slow_or_missing_child_is_an_error(UNUSED void **state)
{
    AUTO_CHILD slow = {0}, missing = {0};
    assert_int_equal(child_run((const char *const[]){"sleep", "600", NULL}, 10 * USEC_PER_MSEC, &slow),
                     -ETIMEDOUT);
    assert_int_equal(slow.pid, 0);
    assert_int_equal(child_run((const char *const[]){"roced-no-such-tool", NULL}, USEC_PER_SEC, &missing),
                     -ENOENT);
}

static void assert_gone(long pid)
{
    assert_true(pid > 1);
    assert_int_equal(kill((pid_t)pid, 0), -1);
    assert_int_equal(errno, ESRCH);
}

/* What it forked may hold a port or a lock that the next program needs. */
static void a_child_ends_with_all_that_it_forked(UNUSED void **state)
{
    /* qemu-user has no subreapers. */
    int subreaper = 0;
    if (prctl(PR_GET_CHILD_SUBREAPER, &subreaper) < 0)
        skip();

    AUTO_CHILD server = {0}, wrapper = {0};

    assert_int_equal(
        child_start((const char *const[]){"sh", "-c", "sleep 600 & echo $!; wait", NULL}, &server), 0);
    while (!strchr(text_string(&server.output), '\n'))
        assert_int_equal(child_wait(&server, USEC_PER_MSEC), -ETIMEDOUT);
    long forked = strtol(text_string(&server.output), NULL, 10);
    child_done(&server);
    assert_gone(forked);

    assert_int_equal(
        child_run((const char *const[]){"sh", "-c", "sleep 600 & echo $!", NULL}, USEC_PER_MINUTE, &wrapper),
        0);
    assert_gone(strtol(text_string(&wrapper.output), NULL, 10));
}

static void a_loop_over_json_can_break(UNUSED void **state)
{
    AUTO_JSON *array = json_tokener_parse("[1, null, 3, 4]");
    int seen = 0;
    JSON_FOREACH(item, array) {
        if (!item)
            continue;
        seen += json_object_get_int(item);
        if (seen > 1)
            break;
    }
    assert_int_equal(seen, 4);
}

static void json_numbers_have_64_bits(UNUSED void **state)
{
    AUTO_JSON *object = json_new_object();
    json_set_number(object, "off", UINT64_MAX);
    json_set_number(object, "bytes", 1ULL << 62);
    assert_string_equal(json_compact(object), "{\"off\":18446744073709551615,\"bytes\":4611686018427387904}");

    AUTO_JSON *parsed = json_tokener_parse(json_compact(object));
    assert_int_equal(json_get_number(parsed, "off"), UINT64_MAX);
    assert_int_equal(json_get_number(parsed, "bytes"), 1ULL << 62);

    json_set_number(object, "guid", 0xb8599f0300d4f32eULL);
    assert_int_equal(json_get_number(object, "guid"), 0xb8599f0300d4f32eULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(odd_bytes_become_text),
        cmocka_unit_test(numbers_are_whole_strings),
        cmocka_unit_test(truth_has_one_vocabulary),
        cmocka_unit_test(durations_read_as_typed),
        cmocka_unit_test(files_are_replaced_whole),
        cmocka_unit_test(children_get_arguments_as_text),
        cmocka_unit_test(a_slow_or_missing_child_is_an_error),
        cmocka_unit_test(a_child_ends_with_all_that_it_forked),
        cmocka_unit_test(a_loop_over_json_can_break),
        cmocka_unit_test(json_numbers_have_64_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
