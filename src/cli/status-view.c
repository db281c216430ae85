#include "roced/cli/status-view.h"

#include "roced/settings/setting.h"

Colour colour_of_state(const char *name)
{
    if (streq(name, "ok") || streq(name, "in-sync"))
        return COLOUR_GOOD;
    if (streq(name, "skipped") || streq(name, "unmanaged") || streq(name, "away"))
        return COLOUR_DIM;
    if (streq(name, "pending") || streq(name, "deferred") || streq(name, "drifted"))
        return COLOUR_WARN;
    return COLOUR_BAD;
}

bool setting_is_fine(json_object *setting)
{
    const char *status = json_get_string(setting, "status");
    return streq(status, "ok") || streq(status, "skipped");
}

char *setting_value_text(json_object *setting, const char *field)
{
    json_object *value = json_get(setting, field);
    return value ? value_json_format(value) : xstrdup("?");
}

static char *count_settings(json_object *subject)
{
    Text counts = {0};
    for (Status status = 0; status < STATUS_COUNT; status++) {
        unsigned count = 0;
        JSON_FOREACH(setting, json_get(subject, "settings"))
            count += streq(json_get_string(setting, "status"), status_name(status));
        if (count > 0) {
            text_separate(&counts, ", ");
            text_addf(&counts, "%u %s", count, status_name(status));
        }
    }
    return text_take(&counts);
}

static void add_row(Table *table, json_object *subject, bool is_port)
{
    Row *row = table_row(table);
    const char *state = json_get_string(subject, "state"), *link = "";
    AUTO_FREE char *counts = count_settings(subject);
    AUTO_TEXT rdma = {0};
    JSON_FOREACH(device, json_get(subject, "rdma")) {
        text_separate(&rdma, ",");
        text_add(&rdma, strempty(json_object_get_string(device)));
    }
    if (json_get_number(subject, "ifindex") > 0)
        link = json_get_bool(subject, "carrier") ? "up" : "down";

    row_set(row, 0, COLOUR_NONE, "%s", is_port ? json_get_string(subject, "name") : "(host)");
    row_set(row, 1, COLOUR_NONE, "%s", text_string(&rdma));
    row_set(row, 2, COLOUR_NONE, "%s", json_get_string(subject, "driver"));
    row_set(row, 3, COLOUR_NONE, "%s", link);
    row_set(row, 4, colour_of_state(state), "%s%s", state, json_get(subject, "hold") ? ", held" : "");
    row_set(row, 5, COLOUR_NONE, "%s", counts);
}

void view_ports(json_object *description)
{
    json_object *ports = json_get(description, "ports"), *host = json_get(description, "host");
    bool host_is_managed = json_length(json_get(host, "settings")) > 0;
    if (json_length(ports) == 0 && !host_is_managed) {
        puts("No RDMA ports were found.");
        return;
    }

    AUTO_TABLE *table = table_new("PORT", "RDMA", "DRIVER", "LINK", "STATE", "SETTINGS", NULL);
    JSON_FOREACH(port, ports)
        add_row(table, port, true);
    if (host_is_managed)
        add_row(table, host, false);
    table_print(table);
}

static void view_trouble(const char *name, json_object *setting)
{
    const char *status = json_get_string(setting, "status"), *detail = json_get_string(setting, "detail");
    AUTO_FREE char *want = setting_value_text(setting, "want"), *have = setting_value_text(setting, "have");

    printf("%s: %s%s %s%s: ", name, colour_on(colour_of_state(status)), json_get_string(setting, "key"),
           status, colour_off());
    if (json_get(setting, "have"))
        printf("is %s, ", have);
    printf("declared %s %s(%s)%s\n", want, colour_on(COLOUR_DIM), json_get_string(setting, "source"),
           colour_off());
    if (detail[0])
        printf("    %s\n", detail);
}

static void view_troubles_of(json_object *subject, const char *name, bool *first)
{
    JSON_FOREACH(setting, json_get(subject, "settings")) {
        if (setting_is_fine(setting))
            continue;
        if (TAKE(*first))
            putchar('\n');
        view_trouble(name, setting);
    }
}

void view_troubles(json_object *description)
{
    bool first = true;
    JSON_FOREACH(port, json_get(description, "ports"))
        view_troubles_of(port, json_get_string(port, "name"), &first);
    view_troubles_of(json_get(description, "host"), "host", &first);
}

/* One line for all the ports that a message is about. */
typedef struct Remark {
    const char *label, *message;
    Colour colour;
    Text ports;
} Remark;

typedef VEC(Remark) Remarks;

static void add_remark(Remarks *remarks, const char *label, Colour colour, const char *port,
                       const char *message)
{
    Remark *found = NULL;
    VEC_FOREACH(remark, remarks)
        if (streq(remark->message, message))
            found = remark;
    if (!found)
        found = VEC_PUSH(remarks, (Remark){label, message, colour});
    text_separate(&found->ports, ", ");
    text_add(&found->ports, port);
}

void view_remarks(json_object *description)
{
    Remarks remarks = {0};
    json_object *hold_on_all = json_get(json_get(description, "host"), "hold");

    JSON_FOREACH(problem, json_get(description, "problems"))
        add_remark(&remarks, "Problem", COLOUR_BAD, "", json_get_string(problem, "message"));
    if (hold_on_all)
        add_remark(&remarks, "Hold", COLOUR_WARN, "all ports", json_get_string(hold_on_all, "message"));
    JSON_FOREACH(port, json_get(description, "ports")) {
        const char *message = json_get_string(json_get(port, "hold"), "message");
        if (message[0] && !streq(message, json_get_string(hold_on_all, "message")))
            add_remark(&remarks, "Hold", COLOUR_WARN, json_get_string(port, "name"), message);
    }
    JSON_FOREACH(note, json_get(description, "notes"))
        add_remark(&remarks, "Note", COLOUR_BOLD, json_get_string(note, "port"),
                   json_get_string(note, "message"));

    if (remarks.count > 0)
        putchar('\n');
    VEC_FOREACH(remark, &remarks) {
        printf("%s%s:%s %s%s%s\n", colour_on(remark->colour), remark->label, colour_off(),
               text_string(&remark->ports), remark->ports.length > 0 ? ": " : "", remark->message);
        text_done(&remark->ports);
    }
    VEC_FREE(&remarks);
}

void view_status(json_object *description)
{
    view_ports(description);
    view_troubles(description);
    view_remarks(description);
}

void view_changes(json_object *description)
{
    JSON_FOREACH(change, json_get(description, "changes"))
        puts(json_get_string(change, "message"));
}
