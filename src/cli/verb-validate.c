#include "roced/base/log.h"
#include "roced/cli/output.h"
#include "roced/cli/verb.h"
#include "roced/device/inventory.h"

static json_object *describe_diagnostic(const Diagnostic *diagnostic)
{
    json_object *object = json_new_object();
    json_set_string(object, "severity", diagnostic->warning ? "warning" : "error");
    json_set_string(object, "file", diagnostic->file);
    json_set_number(object, "line", diagnostic->line);
    json_set_number(object, "column", diagnostic->column);
    json_set_string(object, "message", diagnostic->message);
    return object;
}

/* config is NULL if it was refused. */
static void print_as_json(const Config *config, const Diagnostics *diagnostics, bool valid, bool with_yaml)
{
    AUTO_JSON *result = json_new_object();
    json_set_bool(result, "valid", valid);
    json_set_string(result, "hash", config ? config_hash(config) : NULL);
    json_set(result, "files", config ? json_new_strv(config_files(config)) : json_new_array());

    json_object *rules = json_set(result, "rules", json_new_array());
    for (size_t i = 0; config && i < config_rule_count(config); i++)
        json_push(rules, json_new_string(rule_name(config_rule(config, i))));

    json_object *list = json_set(result, "diagnostics", json_new_array());
    VEC_FOREACH(diagnostic, diagnostics)
        json_push(list, describe_diagnostic(diagnostic));

    if (with_yaml) {
        AUTO_FREE char *yaml = config ? config_to_yaml(config) : NULL;
        json_set(result, "yaml", yaml ? must(json_object_new_string(yaml)) : NULL);
    }
    print_json(result);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void print_summary(const Config *config, size_t warnings)
{
    size_t files = config_files(config)->count, rules = config_rule_count(config);
    if (files == 0) {
        puts("There are no configuration files, so nothing is managed. \"rocectl init\" prints a first one.");
        return;
    }
    printf("%sValid%s: %zu rule%s in %zu file%s", colour_on(COLOUR_GOOD), colour_off(), rules, plural(rules),
           files, plural(files));
    if (warnings > 0)
        printf(", with %zu warning%s", warnings, plural(warnings));
    puts(".");
}

/* Only this host's ports can tell which names are bonds, so it is no warning about the file. */
static void point_out_late_exclusions(const Config *config)
{
    AUTO_INVENTORY inventory = {0};
    (void)inventory_scan(&inventory);
    VEC_FOREACH(port, &inventory.ports) {
        AUTO_FREE char *late = config_explain_late_exclusion(config, *port);
        if (late)
            log_info("Note: %s: %s.", (*port)->name, late);
    }
}

static int run(const Invocation *invocation)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    AUTO_CONFIG *config = NULL;
    ConfigSearch search = invocation->search;
    if (invocation->arguments.count > 0) {
        if (search.paths.count > 0) {
            log_error("Name the files either as arguments or with --config, not both.");
            return EXIT_USAGE;
        }
        search.paths = invocation->arguments;
    }

    bool loaded = config_load(&search, &config, &diagnostics) >= 0;
    bool valid = loaded && (diagnostics.count == 0 || !option_given(invocation, "strict"));
    bool with_yaml = option_given(invocation, "print");

    if (invocation->json) {
        print_as_json(config, &diagnostics, valid, with_yaml);
        return valid ? EXIT_FINE : EXIT_USAGE;
    }

    AUTO_FREE char *messages = diagnostics_format(&diagnostics);
    fputs(messages, stderr);
    if (loaded && !valid)
        log_error("Refused, because --strict allows no warnings.");
    if (!valid)
        return EXIT_USAGE;

    point_out_late_exclusions(config);
    if (with_yaml) {
        AUTO_FREE char *yaml = config_to_yaml(config);
        fputs(yaml, stdout);
    } else
        print_summary(config, diagnostics.count);
    return EXIT_FINE;
}

const Verb verb_validate = {
    .name = "validate",
    .arguments = "[PATH...]",
    .summary = "Check the configuration files",
    .description = "Needs no root, NIC or daemon. A PATH is a file or a directory, as with --config.",
    .section = SECTION_CONFIGURE,
    .options =
        (const Option[]){
            {"strict", NULL, "Refuse a configuration that has warnings"},
            {"print", NULL, "Print the merged result in one canonical spelling"},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .takes_with = true,
    .needs_no_config = true,
    .run = run,
};
