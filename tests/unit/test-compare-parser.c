/* The parser that shares settings gives what json-c alone gives, for a file and for damaged copies of it. */
#include "roced/tools/compare/parser.h"
#include "support/test.h"

static const char sample[] =
    "{\"ports\": [{\"name\": \"a]\\\"{\", \"rdma\": [\"x\"], \"pcie\": {\"card\": {\"width\": 16}, \"gen\": "
    "4},\n"
    " \"settings\": [{\"key\": \"pfc\", \"have\": [3]}, {\"key\": \"}\\\\\", \"have\": {\"26\": null}}]},\n"
    " {\"settings\": [{\"key\": \"pfc\", \"have\": [3]}]}], \"host\": {\"settings\": [{\"have\": null}]}}";

static void assert_parses_alike(SharingParser *parser, const char *text)
{
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    AUTO_JSON *expected = json_tokener_parse_ex(tokener, text, (int)strlen(text));
    json_tokener_free(tokener);

    AUTO_JSON *found = NULL;
    AUTO_FREE char *problem = sharing_parser_parse(parser, text, strlen(text), &found);
    assert_int_equal(!problem, expected != NULL);
    assert_string_equal(json_compact(found), json_compact(expected));
}

static void equal_settings_are_one_object(UNUSED void **state)
{
    AUTO_SHARING_PARSER parser = {0};
    AUTO_JSON *root = NULL;
    assert_null(sharing_parser_parse(&parser, sample, strlen(sample), &root));
    json_object *first[2];
    for (size_t i = 0; i < 2; i++)
        first[i] = json_object_array_get_idx(
            json_get(json_object_array_get_idx(json_get(root, "ports"), i), "settings"), 0);
    assert_string_equal(json_get_string(first[0], "key"), "pfc");
    assert_ptr_equal(first[0], first[1]);
}

static void any_text_reads_as_it_would_without(UNUSED void **state)
{
    AUTO_SHARING_PARSER parser = {0};
    static const char bytes[] = "\"\\{}[], 1";
    assert_parses_alike(&parser, "[[[[null, {\"a\": 1}]]]]");
    for (size_t i = 0; i < sizeof(sample) - 1; i++)
        for (size_t j = 0; j < sizeof(bytes); j++) {
            AUTO_FREE char *damaged = xstrdup(sample);
            damaged[i] = bytes[j];
            assert_parses_alike(&parser, damaged);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_settings_are_one_object),
        cmocka_unit_test(any_text_reads_as_it_would_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
