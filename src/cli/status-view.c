#include "roced/cli/status-view.h"

#include "roced/settings/group.h"

Colour colour_of_state(const char *name)
{
    if (streq(name, "ok") || streq(name, "in-sync"))
        return COLOUR_GOOD;
    if (streq(name, "skipped") || streq(name, "unmanaged") || streq(name, "away"))
        return COLOUR_DIM;
    if (streq(name, "pending") || streq(name, "deferred") || streq(name, "drifted") || streq(name, "warn"))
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
    AUTO_FREE char *text = value ? value_json_format(value) : xstrdup("?");
    return xstrdup(key_in_words(json_get_string(setting, "key"), text));
}

char *fold_field(const Likeness *ports, json_object *description, const char *field)
{
    AUTO_STRV names = {0};
    JSON_FOREACH(port, json_get(description, "ports")) {
        if (!strv_contains(&ports->names, json_get_string(port, "name")))
            continue;
        if (json_get_string(port, field)[0])
            strv_add_unique(&names, json_get_string(port, field));
        JSON_FOREACH(item, json_get(port, field))
            strv_add_unique(&names, strempty(json_object_get_string(item)));
    }
    return names_fold(&names);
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

static const char *link_of(json_object *subject)
{
    if (json_get_number(subject, "ifindex") == 0)
        return "";
    if (json_get_bool(subject, "link_returning"))
        return "returning";
    return json_get_bool(subject, "carrier") ? "up" : "down";
}

static void add_row(Table *table, json_object *subject, const char *name, const char *rdma)
{
    Row *row = table_row(table);
    const char *state = json_get_string(subject, "state");
    AUTO_FREE char *counts = count_settings(subject);

    row_set(row, 0, COLOUR_NONE, "%s", name);
    row_set(row, 1, COLOUR_NONE, "%s", rdma);
    row_set(row, 2, COLOUR_NONE, "%s", json_get_string(subject, "driver"));
    row_set(row, 3, COLOUR_NONE, "%s", link_of(subject));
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

    AUTO_ALIKE alike = {0};
    JSON_FOREACH(port, ports) {
        AUTO_FREE char *counts = count_settings(port);
        alike_add(&alike, json_get_string(port, "name"), port, "%s %s %s %d %s",
                  json_get_string(port, "driver"), link_of(port), json_get_string(port, "state"),
                  json_get(port, "hold") != NULL, counts);
    }
    alike_split_pairs(&alike, ports);

    AUTO_TABLE *table = table_new("PORT", "RDMA", "DRIVER", "LINK", "STATE", "SETTINGS", NULL);
    VEC_FOREACH(likeness, &alike) {
        AUTO_FREE char *names = names_fold(&likeness->names),
                       *rdma = fold_field(likeness, description, "rdma");
        add_row(table, likeness->first, names, rdma);
    }
    if (host_is_managed)
        add_row(table, host, "(host)", "");
    table_print(table);
}

void alike_split_pairs(Alike *alike, json_object *ports)
{
    AUTO_ALIKE rows = {0};
    JSON_FOREACH(port, ports) {
        const char *name = json_get_string(port, "name");
        VEC_FOREACH(likeness, alike)
            if (strv_contains(&likeness->names, name))
                alike_add(&rows, name, port, "%s\n%s", likeness->text, likeness->names.count > 2 ? "" : name);
    }
    SWAP(*alike, rows);
}

static void view_paths(json_object *description)
{
    AUTO_ALIKE alike = {0};
    JSON_FOREACH(port, json_get(description, "ports"))
        if (json_get(port, "path"))
            alike_add(&alike, json_get_string(port, "name"), port, "%d %s",
                      json_length(json_get(port, "under")) > 0, json_get_string(port, "path"));

    if (alike.count > 0)
        putchar('\n');
    VEC_FOREACH(likeness, &alike) {
        AUTO_FREE char *names = names_fold(&likeness->names),
                       *under = fold_field(likeness, description, "under");
        print_wrapped(4, "%s%s%s: %s", names, under[0] ? " under " : "", under,
                      json_get_string(likeness->first, "path"));
    }
}

static void add_troubles(Alike *alike, json_object *subject, const char *name, SettingRemark remark)
{
    JSON_FOREACH(setting, json_get(subject, "settings")) {
        if (setting_is_fine(setting))
            continue;
        AUTO_FREE char *text = remark(subject, setting);
        alike_add(alike, name, setting, "%s\n%s\n%s", text, json_get_string(setting, "source"),
                  json_get_string(setting, "detail"));
    }
}

static char *headline_of(const Likeness *likeness)
{
    AUTO_FREE char *names = names_fold(&likeness->names);
    return xasprintf("%s: %.*s", names, (int)strcspn(likeness->text, "\n"), likeness->text);
}

bool view_settings(json_object *description, SettingRemark remark)
{
    AUTO_ALIKE alike = {0};
    JSON_FOREACH(port, json_get(description, "ports"))
        add_troubles(&alike, port, json_get_string(port, "name"), remark);
    add_troubles(&alike, json_get(description, "host"), "host", remark);

    if (alike.count > 0)
        putchar('\n');
    VEC_FOREACH(likeness, &alike) {
        AUTO_FREE char *headline = headline_of(likeness);
        const char *detail = json_get_string(likeness->first, "detail");
        print_wrapped(4, "%s %s(%s)%s", headline, colour_on(COLOUR_DIM),
                      json_get_string(likeness->first, "source"), colour_off());

        /* A reason that several settings share is given once, under the last of them. */
        const Likeness *next = likeness + 1 < alike.items + alike.count ? likeness + 1 : NULL;
        if (detail[0] && !(next && streq(detail, json_get_string(next->first, "detail"))))
            print_wrapped(4, "    %s", detail);
    }
    return alike.count > 0;
}

static char *remark_on_status(UNUSED json_object *subject, json_object *setting)
{
    const char *status = json_get_string(setting, "status");
    AUTO_FREE char *want = setting_value_text(setting, "want"), *have = setting_value_text(setting, "have");
    bool known = json_get(setting, "have");
    return xasprintf("%s%s %s%s: %s%s%sdeclared %s", colour_on(colour_of_state(status)),
                     json_get_string(setting, "key"), status, colour_off(), known ? "is " : "",
                     known ? have : "", known ? ", " : "", want);
}

void view_troubles(json_object *description)
{
    (void)view_settings(description, remark_on_status);
}

static void add_remark(Alike *remarks, const char *label, Colour colour, const char *port,
                       const char *message)
{
    alike_add(remarks, port, NULL, "%s%s:%s\n%s", colour_on(colour), label, colour_off(), message);
}

void view_remarks(json_object *description)
{
    AUTO_ALIKE remarks = {0};
    json_object *hold_on_all = json_get(json_get(description, "host"), "hold");

    JSON_FOREACH(problem, json_get(description, "problems"))
        add_remark(&remarks, "Problem", COLOUR_BAD, "", json_get_string(problem, "message"));
    if (hold_on_all)
        add_remark(&remarks, "Hold", COLOUR_WARN, "all ports", json_get_string(hold_on_all, "message"));
    JSON_FOREACH(port, json_get(description, "ports")) {
        const char *name = json_get_string(port, "name"),
                   *message = json_get_string(json_get(port, "hold"), "message");
        if (message[0] && !streq(message, json_get_string(hold_on_all, "message")))
            add_remark(&remarks, "Hold", COLOUR_WARN, name, message);
        if (json_get_bool(port, "link_returning"))
            add_remark(&remarks, "Note", COLOUR_BOLD, name,
                       "the link is coming back after the change; \"rocectl wait\" waits for it");
    }
    JSON_FOREACH(note, json_get(description, "notes"))
        add_remark(&remarks, "Note", COLOUR_BOLD, json_get_string(note, "port"),
                   json_get_string(note, "message"));

    if (remarks.count > 0)
        putchar('\n');
    VEC_FOREACH(remark, &remarks) {
        AUTO_FREE char *names = names_fold(&remark->names);
        int label = (int)strcspn(remark->text, "\n");
        print_wrapped(4, "%.*s %s%s%s", label, remark->text, names, names[0] ? ": " : "",
                      remark->text + label + 1);
    }
}

void view_status(json_object *description)
{
    view_ports(description);
    view_troubles(description);
    view_paths(description);
    view_remarks(description);
}

void view_changes(json_object *description)
{
    AUTO_ALIKE alike = {0};
    JSON_FOREACH(change, json_get(description, "changes")) {
        const char *port = json_get_string(change, "port"), *message = json_get_string(change, "message");
        AUTO_FREE char *prefix = xasprintf("%s: ", port);
        alike_add(&alike, port, NULL, "%s", startswith(message, prefix) ?: message);
    }
    VEC_FOREACH(likeness, &alike) {
        AUTO_FREE char *names = names_fold(&likeness->names);
        print_wrapped(4, "%s%s%s", names, names[0] ? ": " : "", likeness->text);
    }
}
