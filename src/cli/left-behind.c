#include "roced/cli/left-behind.h"

#include "roced/engine/saved-state.h"
#include "roced/settings/group.h"

static bool is_declared(json_object *subject, const char *name)
{
    JSON_FOREACH(setting, json_get(subject, "settings"))
        if (streq(json_get_string(setting, "key"), name))
            return true;
    return false;
}

/* Their original values, in have. */
static Settings find_undeclared(json_object *subject, Port *port)
{
    Settings found = {0};
    AUTO_SETTINGS originals = {0};

    saved_state_read_originals(port, &originals);
    VEC_FOREACH(original, &originals)
        if (!is_declared(subject, original->name))
            VEC_PUSH(&found, TAKE(*original));
    return found;
}

static void add_notes(json_object *notes, Port *port, const Settings *undeclared)
{
    AUTO_TARGET target = {0};
    target_init(&target, port, NULL);

    VEC_FOREACH(original, undeclared) {
        AUTO_VALUE now = {0};
        /* A slow one would hold the answer up, so it is taken to be still there. */
        bool unread = original->group->slow;
        if (!unread && (target_read(&target, original->name, &now) < 0 ||
                        value_equal(original->key, &now, &original->have)))
            continue;

        AUTO_FREE char *have = unread ? xstrdup("what roced wrote") : value_format(original->key, &now);
        AUTO_FREE char *was = value_format(original->key, &original->have);
        AUTO_FREE char *message = xasprintf("%s is no longer declared, and stays at %s; it was %s before",
                                            original->name, have, was);
        json_object *note = json_push(notes, json_new_object());
        json_set_string(note, "code", "left-behind");
        json_set_string(note, "port", port ? port->name : NULL);
        json_set_string(note, "key", original->name);
        json_set_string(note, "message", message);
    }
}

void left_behind_add_notes(json_object *description, bool with_host)
{
    json_object *notes = json_get(description, "notes");
    AUTO_INVENTORY inventory = {0};
    bool scanned = false;
    if (!notes)
        return;

    JSON_FOREACH(listed, json_get(description, "ports")) {
        Port *port = inventory_remember(&inventory, json_get_string(listed, "pci"),
                                        (unsigned)json_get_number(listed, "port"));
        AUTO_SETTINGS undeclared =
            json_get_number(listed, "ifindex") > 0 ? find_undeclared(listed, port) : (Settings){0};
        if (undeclared.count == 0)
            continue;
        scanned = scanned || inventory_scan(&inventory) >= 0;
        if (port->presence == PORT_PRESENT)
            add_notes(notes, port, &undeclared);
    }

    AUTO_SETTINGS undeclared =
        with_host ? find_undeclared(json_get(description, "host"), NULL) : (Settings){0};
    add_notes(notes, NULL, &undeclared);
}
