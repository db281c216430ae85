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
    AUTO_ALIKE alike = {0};
    JSON_FOREACH(port, json_get(description, "ports")) {
        AUTO_FREE char *rules = rules_of(port);
        alike_add(&alike, json_get_string(port, "name"), port, "%s %s", json_get_string(port, "state"),
                  rules);
    }
    alike_split_pairs(&alike, json_get(description, "ports"));

    AUTO_TABLE *table = table_new("PORT", "PCI", "RULES", "STATE", NULL);
    VEC_FOREACH(likeness, &alike) {
        AUTO_FREE char *names = names_fold(&likeness->names), *pci = fold_field(likeness, description, "pci"),
                       *rules = rules_of(likeness->first);
        const char *state = json_get_string(likeness->first, "state");
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", names);
        row_set(row, 1, COLOUR_NONE, "%s", pci);
        row_set(row, 2, COLOUR_NONE, "%s", rules);
        row_set(row, 3, colour_of_state(state), "%s", state);
    }
    if (alike.count > 0)
        table_print(table);
    else
        puts("No RDMA ports were found.");
}

static char *remark_on_difference(json_object *subject, json_object *setting)
{
    const char *status = json_get_string(setting, "status");
    AUTO_FREE char *want = setting_value_text(setting, "want"), *have = setting_value_text(setting, "have");
    Text text = {0};
    text_addf(&text, "%s %s%s%s -> %s%s%s", json_get_string(setting, "key"), colour_on(COLOUR_WARN), have,
              colour_off(), colour_on(COLOUR_GOOD), want, colour_off());
    if (json_get_bool(setting, "disruptive"))
        text_addf(&text, ", %sinterrupts traffic%s%s", colour_on(COLOUR_BAD),
                  json_get_bool(subject, "carrier") ? "" : " if the link is up", colour_off());
    if (!streq(status, "drifted"))
        text_addf(&text, ", %s%s%s", colour_on(COLOUR_BAD), status, colour_off());
    return text_take(&text);
}

typedef struct Tally {
    unsigned differences, interruptions;
} Tally;

static void count_differences(json_object *subject, Tally *tally)
{
    JSON_FOREACH(setting, json_get(subject, "settings"))
        if (!setting_is_fine(setting)) {
            tally->differences++;
            tally->interruptions += json_get_bool(setting, "disruptive") && json_get_bool(subject, "carrier");
        }
}

static void view_diff(json_object *description)
{
    Tally tally = {0};
    JSON_FOREACH(port, json_get(description, "ports"))
        count_differences(port, &tally);
    count_differences(json_get(description, "host"), &tally);

    view_matches(description);
    if (view_settings(description, remark_on_difference))
        printf("\n%u difference%s; %u would interrupt traffic.\n", tally.differences,
               tally.differences == 1 ? "" : "s", tally.interruptions);
    else if (streq(json_get_string(description, "state"), state_name(STATE_UNMANAGED)))
        puts("\nNo differences, because nothing is declared for these ports.");
    else
        puts("\nNo differences.");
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
