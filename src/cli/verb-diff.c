#include "roced/cli/description.h"
#include "roced/cli/left-behind.h"
#include "roced/cli/status-view.h"

static char *rules_of(json_object *port)
{
    AUTO_STRV rules = {0};
    JSON_FOREACH(setting, json_get(port, "settings"))
        if (json_get(setting, "rule"))
            strv_add_unique(&rules, json_get_string(setting, "rule"));
    return strv_join(&rules, ", ");
}

static void view_matches(json_object *description)
{
    AUTO_TABLE *table = table_new("PORT", "PCI", "RULES", "STATE", NULL);
    JSON_FOREACH(port, json_get(description, "ports")) {
        AUTO_FREE char *rules = rules_of(port);
        const char *state = json_get_string(port, "state");
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", json_get_string(port, "name"));
        row_set(row, 1, COLOUR_NONE, "%s", json_get_string(port, "pci"));
        row_set(row, 2, COLOUR_NONE, "%s", rules);
        row_set(row, 3, colour_of_state(state), "%s", state);
    }
    if (json_length(json_get(description, "ports")) > 0)
        table_print(table);
    else
        puts("No RDMA ports were found.");
}

typedef struct Tally {
    unsigned differences, interruptions;
} Tally;

static void add_differences(Table *table, json_object *subject, const char *name, Tally *tally)
{
    JSON_FOREACH(setting, json_get(subject, "settings")) {
        if (setting_is_fine(setting))
            continue;

        const char *status = json_get_string(setting, "status"), *detail = json_get_string(setting, "detail");
        bool disruptive = json_get_bool(setting, "disruptive"), drifted = streq(status, "drifted");
        AUTO_FREE char *want = setting_value_text(setting, "want"),
                       *have = setting_value_text(setting, "have");
        AUTO_TEXT remark = {0};
        if (disruptive)
            text_add(&remark, json_get_bool(subject, "carrier") ? "interrupts traffic"
                                                                : "interrupts traffic if the link is up");
        if (!drifted) {
            text_separate(&remark, "; ");
            text_add(&remark, status);
        }
        if (detail[0]) {
            text_separate(&remark, ": ");
            text_add(&remark, detail);
        }

        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", name);
        row_set(row, 1, COLOUR_NONE, "%s", json_get_string(setting, "key"));
        row_set(row, 2, COLOUR_WARN, "%s", have);
        row_set(row, 3, COLOUR_GOOD, "%s", want);
        row_set(row, 4, COLOUR_DIM, "%s", json_get_string(setting, "source"));
        if (remark.length > 0)
            row_set(row, 5, disruptive || !drifted ? COLOUR_BAD : COLOUR_NONE, "%s", text_string(&remark));
        tally->differences++;
        tally->interruptions += disruptive && json_get_bool(subject, "carrier");
    }
}

static void view_diff(json_object *description)
{
    AUTO_TABLE *table = table_new("PORT", "KEY", "IS", "DECLARED", "SOURCE", "", NULL);
    Tally tally = {0};
    JSON_FOREACH(port, json_get(description, "ports"))
        add_differences(table, port, json_get_string(port, "name"), &tally);
    add_differences(table, json_get(description, "host"), "(host)", &tally);

    view_matches(description);
    putchar('\n');
    if (tally.differences == 0) {
        puts("No differences.");
    } else {
        table_print(table);
        printf("\n%u difference%s; %u would interrupt traffic.\n", tally.differences,
               tally.differences == 1 ? "" : "s", tally.interruptions);
    }
    view_remarks(description);
}

static int run(const Invocation *invocation)
{
    AUTO_JSON *description = NULL;
    int status = description_from_devices(invocation, &description);
    if (status != EXIT_FINE)
        return status;

    left_behind_add_notes(description, invocation->arguments.count == 0);
    if (invocation->json)
        print_json(description);
    else
        view_diff(description);
    return description_exit_status(description);
}

const Verb verb_diff = {
    .name = "diff",
    .arguments = "[PORT...]",
    .summary = "Compare the files with the devices, and write nothing",
    .section = SECTION_CONFIGURE,
    .takes_json = true,
    .takes_config = true,
    .takes_with = true,
    .run = run,
};
