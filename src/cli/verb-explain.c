#include "roced/cli/description.h"
#include "roced/cli/status-view.h"

static void view_subject(json_object *subject, const char *name, bool *first)
{
    json_object *settings = json_get(subject, "settings");
    printf("%s%s%s%s", TAKE(*first) ? "" : "\n", colour_on(COLOUR_BOLD), name, colour_off());
    if (json_get(subject, "on_drift"))
        printf(" (on-drift: %s", json_get_string(subject, "on_drift"));
    if (json_get(subject, "on_ready"))
        printf(", on-ready: %s", json_get_string(subject, "on_ready"));
    if (json_get(subject, "on_drift"))
        putchar(')');
    if (json_length(settings) == 0) {
        printf(": %s\n", streq(json_get_string(subject, "state"), "unmanaged") ? "no rule matches it"
                                                                               : "nothing to show");
        return;
    }

    AUTO_TABLE *table = table_new("KEY", "DECLARED", "STATUS", "SET BY", "SOURCE", "", NULL);
    JSON_FOREACH(setting, settings) {
        AUTO_FREE char *want = setting_value_text(setting, "want");
        const char *status = json_get_string(setting, "status"),
                   *implier = json_get_string(setting, "implied_by");
        const char *rule = json_get_string(setting, "rule"), *detail = json_get_string(setting, "detail");
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", json_get_string(setting, "key"));
        row_set(row, 1, COLOUR_NONE, "%s", want);
        row_set(row, 2, colour_of_state(status), "%s", status);
        row_set(row, 3, COLOUR_NONE, "%s%s", !implier[0] && rule[0] ? "rule " : "",
                implier[0] ? implier : rule);
        row_set(row, 4, COLOUR_NONE, "%s", json_get_string(setting, "source"));
        if (detail[0])
            row_set(row, 5, COLOUR_DIM, "%s", detail);
    }
    putchar('\n');
    table_print(table);
}

static int run(const Invocation *invocation)
{
    AUTO_JSON *description = NULL;
    int status = description_get(invocation, &description);
    if (status != EXIT_FINE)
        return status;
    if (invocation->json) {
        print_json(description);
        return EXIT_FINE;
    }

    bool first = true;
    JSON_FOREACH(port, json_get(description, "ports"))
        view_subject(port, json_get_string(port, "name"), &first);
    json_object *host = json_get(description, "host");
    if (json_length(json_get(host, "settings")) > 0)
        view_subject(host, "The host", &first);
    if (first)
        puts("No RDMA ports were found.");
    view_remarks(description);
    return EXIT_FINE;
}

const Verb verb_explain = {
    .name = "explain",
    .arguments = "[PORT...]",
    .summary = "Show every declared value, and the line or profile that set it",
    .section = SECTION_CONFIGURE,
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
