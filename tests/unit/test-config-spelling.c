/* What people type, and what they are told when it is wrong. */
#include "support/config.h"

static char *canonical(const char *text)
{
    AUTO_CONFIG *config = load_config(FILES(text));
    return config_to_yaml(config);
}

static void spellings_of_a_value(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"pfc: 3", "pfc=[3]"},
        {"pfc: \"3\"", "pfc=[3]"},
        {"pfc: \"[3, 5]\"", "pfc=[3, 5]"},
        {"pfc: 5,3", "pfc=[3, 5]"},
        {"pfc: 3 5", "pfc=[3, 5]"},
        {"pfc: [3-5]", "pfc=[3, 4, 5]"},
        {"pfc:\n      - 3\n      - '4'", "pfc=[3, 4]"},
        {"pfc: [0]", "pfc=[0]"},
        {"pfc: [0, 1]", "pfc=[0, 1]"},
        {"pfc: 0,0,0,1,0,0,0,0", "pfc=[3]"},
        {"pfc: [1, 0, 0, 0, 0, 0, 0, 1]", "pfc=[0, 7]"},
        {"pause: No", "pause=off"},
        {"pause: TRUE", "pause=on"},
        {"pause: 'off'", "pause=off"},
        {"trust: DSCP", "trust=dscp"},
        {"tos: 0x6A", "tos=106"},
        {"tos: \" 106 \"", "tos=106"},
        {"tos: 106.0", "tos=106"},
        {"force-tos: false", "force-tos=off"},
        {"cable-length: 30 m", "cable-length=30"},
        {"dscp-map: {26: 4}", "dscp-map={26: 4}"},
        {"dscp-map: {26:4}", "dscp-map={26: 4}"},
        {"dscp-map: {\"0x1a\": \"4\"}", "dscp-map={26: 4}"},
        {"ets.share: 10%, 90%, 0,0,0,0,0,0", "ets.share=[10, 90, 0, 0, 0, 0, 0, 0]"},
        {"ets: {max-rate: [25G, 2.5 Gbit, 500mbps, 0, 0, 0, 0, 0]}",
         "ets.max-rate=[25Gbit, 2500Mbit, 500Mbit, 0, 0, 0, 0, 0]"},
        {"buffers.size: 32K,0x100,1MiB,0,0,0,0,0,", "buffers.size=[32768, 256, 1048576, 0, 0, 0, 0, 0]"},
        {"buffers.size: [1.048576e+06, 1e+06, 0,0,0,0,0,0]",
         "buffers.size=[1048576, 1000000, 0, 0, 0, 0, 0, 0]"},
        {"firmware.SIZE: 2.097152e+06", "firmware.SIZE=2097152"},
        {"pfc-stall-timeout: 0.5S", "pfc-stall-timeout=500ms"},
        {"priv-flags: {dropless_rq: yes}", "priv-flags.dropless_rq=on"},
        {"ecn: {params.rpg_ai_rate: 10}", "ecn.params.rpg_ai_rate=10"},
    };
    Port port = fake_port("eth0", "mlx5_core");

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        AUTO_FREE char *text = xasprintf(RULE "    %s\n", cases[i][0]),
                       *line = xasprintf("\n%s\n", cases[i][1]);
        AUTO_CONFIG *config = load_config(FILES(text));
        AUTO_FREE char *resolved = resolved_text(config, &port);
        assert_contains(resolved, line);
    }
}

static void words_for_priorities(UNUSED void **state)
{
    static const struct {
        const char *text;
        uint64_t mask;
    } cases[] = {{"All", 0xff}, {"on", 0xff}, {"0-7", 0xff},         {"NONE", 0},
                 {"off", 0},    {"[]", 0},    {"0,0,0,0,0,0,0,0", 0}};
    Port port = fake_port("eth0", "mlx5_core");

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        AUTO_FREE char *text = xasprintf(RULE "    ecn.rp: %s\n", cases[i].text);
        AUTO_CONFIG *config = load_config(FILES(text));
        AUTO_SETTINGS settings = {0};
        config_resolve_port(config, &port, &settings);
        assert_int_equal(settings_find(&settings, "ecn.rp")->want.number, cases[i].mask);
    }
}

static void spellings_of_a_file(UNUSED void **state)
{
    static const char *const texts[] = {
        "ports:\r\n  r:\r\n    match: {name: ens*}\r\n    ecn.rp: 3\r\n",
        "ports:\r  r:\r    match: {name: ens*}\r    ecn.rp: 3",
        "\xef\xbb\xbf---\nversion: 1\nports: {r: {match.name: ens*, ecn: {rp: [3]}}}\n...\n",
        "%YAML 1.1\n---\nports: {r: {match.name: ens*, ecn: {rp: [3]}}}\nhost:\ndaemon: ~\n---\n",
        "{\"ports\":{\"r\":{\"match\":{\"name\":[\"ens*\"]},\"ecn\":{\"rp\":[3]},\"min-ports\":1}}}",
        "{\n\t\"ports\": {\n\t\t\"r\": {\"match\": {\"name\": \"ens*\"}, \"ecn.rp\": 3}\n\t}\n}\n",
        "ports.r.match.name: ens*\nports.r: {ecn.rp: 3}\n",
        "ports.r: {<<: [&a {ecn.rp: 3}, {ecn.rp: 4, match: {name: x}}, *a], match: {name: ens*}}",
    };
    for (size_t i = 0; i < ELEMENTSOF(texts); i++) {
        AUTO_FREE char *yaml = canonical(texts[i]);
        assert_string_equal(
            yaml, "version: 1\nports:\n  r:\n    match:\n      name: \"ens*\"\n    ecn:\n      rp: [3]\n");
    }
}

static void sysctl_names_keep_their_dots(UNUSED void **state)
{
    static const char *const texts[] = {
        "host: {sysctl: {net.ipv4.tcp_ecn: 1}}",
        "host.sysctl.net.ipv4.tcp_ecn: '1'",
        "host: {sysctl: {net: {ipv4: {tcp_ecn: 1}}}}",
    };
    for (size_t i = 0; i < ELEMENTSOF(texts); i++) {
        AUTO_FREE char *yaml = canonical(texts[i]);
        assert_string_equal(yaml, "version: 1\nhost:\n  sysctl:\n    net.ipv4.tcp_ecn: 1\n");
    }
}

static void what_templates_print(UNUSED void **state)
{
    AUTO_FREE char *yaml =
        canonical("host.sysctl: {net.a: 2.68435456e+08, net.b: 4096 1.6777216e+07, net.c: 1.25e+01}");
    assert_contains(yaml, "net.a: 268435456\n");
    assert_contains(yaml, "4096 16777216");
    assert_contains(yaml, "1.25e+01");

    assert_warned(FILES(RULE "    pfc: None\n"), "Jinja");
    assert_warned(FILES(RULE "    ecn.rp: \"None\"\n"), "Jinja");
    assert_warned(FILES(RULE "    exclude.name: [eno1, None]\n"), "Jinja");
    AUTO_FREE char *unset = canonical(RULE "    pfc: None\n"), *meant = canonical(RULE "    pfc: none\n");
    assert_string_equal(unset, meant);
}

static void refused_values(UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"pfc: 0", "write [0] or none"},
        {"pfc: on", "does not say for which priorities"},
        {"pfc: 0x08", "bit mask or a priority"},
        {"pfc: [3, 3]", "priority 3 is repeated"},
        {"pfc: 0,0,0,1,0,0,0", "exactly eight"},
        {"pfc: 00010000", "leading zero"},
        {"pfc: 8", "8 is no priority"},
        {"pfc: 5-3", "runs backwards"},
        {"pfc: 3,,4", "empty item"},
        {"pfc: [[3]]", "cannot hold a list"},
        {"pfc: {3: on}", "not a mapping"},
        {"pfc:", "the value is missing"},
        {"tos: \"\"", "the value is missing"},
        {"tos: 0106", "leading zero"},
        {"tos: 256", "from 0 to 255"},
        {"tos: -1", "from 0 to 255"},
        {"tos: 1.5", "not a whole number"},
        {"tos: 18446744073709551722", "too large"},
        {"tos: [106]", "not a list"},
        {"mtu: 9.000", "thousands separator"},
        {"trust: dcsp", "did you mean \"dscp\""},
        {"trust: \u201cdscp\u201d", "curly quotes"},
        {"pause: maybe", "on or off"},
        {"dscp-map: {64: 1}", "64 is no DSCP"},
        {"dscp-map: {24-31: 3, 26: 4}", "DSCP 26 is mapped twice"},
        {"dscp-map: {26: [3]}", "needs one priority"},
        {"dscp-map: 26", "a mapping from DSCP"},
        {"ets.share: [50, 50]", "eight values, not 2"},
        {"ets.max-rate: [25, 0, 0, 0, 0, 0, 0, 0]", "add Gbit or Mbit"},
        {"pfc-stall-timeout: 100", "has no unit"},
        {"ecn: on", "takes a mapping"},
        {"ecn:", "nothing is under it"},
        {"exclude: {name: \"ens{1,2}\"}", "braces are not expanded"},
        {"exclude: {name: \"ens[1\"}", "not closed"},
        {"exclude: {name: \"{{ nic }}\"}", "template"},
        {"exclude: {pci: 3b00}", "not such an address"},
        {"exclude: {name: []}", "the list is empty"},
    };
    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        AUTO_FREE char *text = xasprintf(RULE "    %s\n", cases[i][0]);
        assert_refused(FILES(text), cases[i][1]);
        assert_refused(FILES(text), "10.yaml:4:");
    }
}

static void refused_keys(UNUSED void **state)
{
    assert_refused(FILES(RULE "    pcf: 3\n"),
                   "10.yaml:4:5: error: unknown key \"pcf\"; did you mean \"pfc\"?");
    assert_refused(FILES(RULE "    Force_TOS: 3\n"), "did you mean \"force-tos\"");
    assert_refused(FILES(RULE "    cnp-dscp: 48\n"), "did you mean \"ecn.cnp-dscp\"");
    assert_refused(FILES(RULE "    dscp2prio: {}\n"), "did you mean \"dscp-map\"");
    assert_refused(FILES(RULE "    driver: ice\n"), "did you mean \"match.driver\"");
    assert_refused(FILES(RULE "    ets: {colour: 1}\n"), "\"ets\" takes max-rate, prio-tc, share, tsa");
    assert_refused(FILES(RULE "    ecn:\n      tos: 1\n"), "does not belong under \"ecn\"");
    assert_refused(FILES(RULE "    sysctl: {}\n"), "host.sysctl");
    assert_refused(FILES(RULE "profile: lossless\n"), "belongs in a rule");
    assert_refused(FILES(RULE "  profile: lossless\n"), "belongs inside a rule");
    assert_refused(FILES("port: {}\n"), "did you mean \"ports\"");
    assert_refused(FILES("ports:\n  match: {name: a}\n"), "a rule's name is missing");
    assert_refused(FILES("ports:\n  - match: {name: a}\n"), "mapping of named rules");
    assert_refused(FILES("ports:\n  r: {pfc: 3}\n"),
                   "10.yaml:2:3: error: rule \"r\" does not say which ports");
    assert_refused(FILES("ports:\n  r: {match: {}}\n"), "does not say which ports");
    assert_refused(FILES("version: 2\n"), "only version 1");
    assert_refused(FILES(RULE "    pfc: 3\n    pfc: 4\n"),
                   "10.yaml:5:5: error: duplicate key \"pfc\", already on line 4");
    assert_refused(FILES(RULE "    ecn.rp: 3\n    ecn: {rp: 3}\n"),
                   "10.yaml:5:11: error: duplicate key \"ecn.rp\"");
    assert_refused(FILES(RULE "    priv-flags: null\n    priv-flags.a: on\n"), "duplicate key");
}

static void refused_yaml(UNUSED void **state)
{
    assert_refused(FILES("ports:\n\tr: {}\n"), "10.yaml:2:1: error: YAML allows no tab");
    assert_refused(FILES(RULE "    tos: 1\n\t\n    pfc: 3\n"), "no tab");
    assert_refused(FILES("ports: {r: {match: {name: *np0}}}"), "quote this");
    assert_refused(FILES("ports:\n  r:\n    match:\n      name: *\n"), "quote this");
    assert_refused(FILES("ports: {r: {match: {name: ens[12]}}}"), "quote the value");
    assert_refused(FILES(RULE "    on-ready: >=1\n"), "quote this");
    assert_refused(FILES(RULE "    trust: \"dscp\n    tos: 1\n"),
                   "10.yaml:4:12: error: this quote is never closed");
    assert_refused(FILES(RULE "    pfc: [3\n    tos: 1\n"), "10.yaml:4:10: error: this [ is not closed");
    assert_refused(FILES(RULE "    tos:106\n    pfc: 3\n"), "space after the colon");
    assert_refused(FILES(RULE "   tos: 106\n"), "check the indentation");
    assert_refused(FILES(RULE "    tos: !!int 106\n"), "tags are not supported");
    assert_refused(FILES("%TAG ! tag:x\n---\n"), "tags are not supported");
    assert_refused(FILES(RULE "    tos: {{ tos }}\n"), "template");
    assert_refused(FILES(RULE "    trust: \"dscp\\0x\"\n"), "NUL");
    assert_refused(FILES(RULE "    # caf\xe9 noir\n"), "save the file as UTF-8");
    assert_refused(FILES("ports: &a {r: *a}"), "no anchor &a is complete");
    assert_refused(FILES(RULE "    <<: 3\n"), "<< takes a mapping");
    assert_refused(FILES("- 1\n"), "not a list");
    assert_refused(FILES("```yaml\n" RULE "```\n"), "Markdown");
    assert_refused(FILES(RULE "    tos:\u00a0106\n    pfc: 3\n"), "no-break space");
}

static void every_error_has_its_line_and_caret(UNUSED void **state)
{
    AUTO_FREE char *messages = NULL;
    assert_null(try_config(
        FILES("ports:\r\n  \"\u00e9\": {match: {name: a}, tos: 256}\r\nhots: 1\r\n", "a: [\n"), &messages));
    assert_contains(messages, "10.yaml:2:32: error: tos: 256 is out of range; write a number from 0 to 255\n"
                              "      \"\u00e9\": {match: {name: a}, tos: 256}\n"
                              "                                   ^\n"
                              "10.yaml:3:1: error: unknown key \"hots\"; did you mean \"host\"?\n"
                              "    hots: 1\n"
                              "    ^\n"
                              "20.yaml:");
}

static void messages_are_safe_for_a_terminal(UNUSED void **state)
{
    AUTO_FREE char *messages = NULL;
    assert_null(try_config(FILES(RULE "    \"\\e[2J\": 1\n"), &messages));
    assert_null(strchr(messages, '\x1b'));
    assert_contains(messages, "\\x1b[2J");
}

static char *repeated(const char *head, const char *part, size_t count, const char *tail)
{
    AUTO_TEXT text = {0};
    text_add(&text, head);
    while (count-- > 0)
        text_add(&text, part);
    text_add(&text, tail);
    return text_take(&text);
}

static void limits(UNUSED void **state)
{
    AUTO_FREE char *largest = repeated("", "#", 1 << 20, ""), *too_large = repeated("", "#", 1 << 20, "\n");
    config_free(load_config(FILES(largest)));
    assert_refused(FILES(too_large), "limit of 1 MiB");

    AUTO_FREE char *deep = repeated("", "[", 500000, "");
    assert_refused(FILES(deep), "10.yaml:1:33: error: nested deeper");

    AUTO_FREE char *many = repeated("ports: {r: {match: {name: [", "a,", 60000, "]}}}");
    config_free(load_config(FILES(many)));
    assert_refused(FILES(many, many), "limit of 100000 nodes");

    AUTO_TEXT laughs = {0}, chain = {0};
    text_add(&laughs, "a0: &a0 x\n");
    text_add(&chain, "a0: &a0 x\n");
    for (int i = 0; i < 40; i++) {
        text_addf(&laughs, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
        text_addf(&chain, "a%d: &a%d [*a%d]\n", i + 1, i + 1, i);
    }
    assert_refused(FILES(text_string(&laughs)), "limit of 100000 nodes");
    assert_refused(FILES(text_string(&chain)), "nested deeper");

    AUTO_FREE char *long_text = repeated("ports: {r: {match: {name: [&a ", "x", 500000, "");
    AUTO_FREE char *copies = repeated(long_text, ", *a", 1000, "]}}}");
    assert_refused(FILES(copies), "limit of 100000 nodes");

    AUTO_FREE char *nulls = repeated("", "---\nports.r.ecn: null\n", 5000, "");
    assert_refused(FILES(nulls), "limit of 100000 nodes");

    AUTO_TEXT echoes = {0};
    text_add(&echoes, "ports:\n  r: &a {wrong: 1}\n");
    for (int i = 0; i < 1000; i++)
        text_addf(&echoes, "  r%d: *a\n", i);
    assert_refused(FILES(text_string(&echoes)), "stopped after 100 errors");

    AUTO_FREE char *errors = repeated("", "---\nwrong: 1\n", 1000, "");
    assert_refused(FILES(errors), "stopped after 100 errors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_a_value),
        cmocka_unit_test(words_for_priorities),
        cmocka_unit_test(spellings_of_a_file),
        cmocka_unit_test(sysctl_names_keep_their_dots),
        cmocka_unit_test(what_templates_print),
        cmocka_unit_test(refused_values),
        cmocka_unit_test(refused_keys),
        cmocka_unit_test(refused_yaml),
        cmocka_unit_test(every_error_has_its_line_and_caret),
        cmocka_unit_test(messages_are_safe_for_a_terminal),
        cmocka_unit_test(limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
