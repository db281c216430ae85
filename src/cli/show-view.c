#include "roced/cli/show-view.h"

#include "roced/cli/status-view.h"
#include "roced/settings/group.h"

#define FLAGS_PREFIX "priv-flags."

/* The traffic's path first, in the order in which a packet meets it. The rest keeps the order of writes. */
static size_t rank_of(const char *name)
{
    static const PathRole order[] = {PATH_TOS, PATH_FORCED_TOS, PATH_TRUST,       PATH_DSCP_MAP,
                                     PATH_PFC, PATH_PAUSE,      PATH_PRIO_BUFFER, PATH_BUFFER_SIZE};
    const Key *key = key_find(name, NULL);
    for (size_t i = 0; key && i < ELEMENTSOF(order); i++)
        if (key->on_path == order[i])
            return i;
    return PATH_ROLE_COUNT;
}

/* NULL if the port lacks the key. */
static char *value_of(json_object *port, const char *key)
{
    JSON_FOREACH(setting, json_get(port, "settings"))
        if (streq(json_get_string(setting, "key"), key))
            return json_get(setting, "have") ? setting_value_text(setting, "have")
                                             : xasprintf("%sunknown: %s%s", colour_on(COLOUR_DIM),
                                                         json_get_string(setting, "detail"), colour_off());
    return NULL;
}

/* A driver has a dozen, and nearly all are off. */
static char *flags_of(json_object *port, UNUSED const char *key)
{
    AUTO_TEXT text = {0};
    unsigned off = 0;
    JSON_FOREACH(setting, json_get(port, "settings")) {
        const char *flag = startswith(json_get_string(setting, "key"), FLAGS_PREFIX);
        AUTO_FREE char *value = setting_value_text(setting, "have");
        if (flag && parse_truth(value) == 0) {
            off++;
        } else if (flag) {
            text_separate(&text, ", ");
            text_addf(&text, "%s %s", flag, value);
        }
    }
    if (off > 0)
        text_addf(&text, "%s%u off", text.length > 0 ? "; the other " : "all ", off);
    return text.length > 0 ? text_take(&text) : NULL;
}

static void view_key(json_object *result, const Likeness *ports, const char *key, int width,
                     char *(*spell)(json_object *port, const char *key))
{
    AUTO_ALIKE values = {0};
    JSON_FOREACH(port, json_get(result, "ports")) {
        const char *name = json_get_string(port, "name");
        AUTO_FREE char *value = strv_contains(&ports->names, name) ? spell(port, key) : NULL;
        if (value)
            alike_add(&values, name, NULL, "%s", value);
    }

    VEC_FOREACH(value, &values) {
        AUTO_FREE char *names = names_fold(&value->names);
        const char *label = value == values.items ? key : "";
        if (value->names.count == ports->names.count)
            print_wrapped((unsigned)width + 4, "  %-*s  %s", width, label, value->text);
        else
            print_wrapped((unsigned)width + 4, "  %-*s  %s%s:%s %s", width, label, colour_on(COLOUR_WARN),
                          names, colour_off(), value->text);
    }
}

static void view_ports_of_driver(json_object *result, const Likeness *ports)
{
    AUTO_FREE char *names = names_fold(&ports->names), *pci = fold_field(ports, result, "pci"),
                   *rdma = fold_field(ports, result, "rdma");
    print_wrapped(4, "%s%s%s (%s, %s%s%s)", colour_on(COLOUR_BOLD), names, colour_off(), pci,
                  json_get_string(ports->first, "driver"), rdma[0] ? ", " : "", rdma);

    AUTO_STRV keys = {0};
    int width = (int)strlen(FLAGS_PREFIX);
    JSON_FOREACH(port, json_get(result, "ports")) {
        if (!strv_contains(&ports->names, json_get_string(port, "name")))
            continue;
        JSON_FOREACH(setting, json_get(port, "settings")) {
            const char *key = json_get_string(setting, "key");
            if (startswith(key, FLAGS_PREFIX))
                continue;
            strv_add_unique(&keys, key);
            width = MAX(width, (int)strlen(key));
        }
    }

    for (size_t rank = 0; rank <= PATH_ROLE_COUNT; rank++)
        VEC_FOREACH(key, &keys)
            if (rank_of(*key) == rank)
                view_key(result, ports, *key, width, value_of);
    view_key(result, ports, "priv-flags", width, flags_of);
}

void view_actual_values(json_object *result)
{
    AUTO_ALIKE kinds = {0};
    JSON_FOREACH(port, json_get(result, "ports"))
        alike_add(&kinds, json_get_string(port, "name"), port, "%s %s %zu", json_get_string(port, "driver"),
                  json_get_string(port, "link_layer"), json_length(json_get(port, "settings")));

    VEC_FOREACH(kind, &kinds) {
        if (kind != kinds.items)
            putchar('\n');
        view_ports_of_driver(result, kind);
    }
    if (kinds.count == 0)
        puts("No RDMA ports were found.");
}
