#include "roced/cli/counter-snapshot.h"

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/report/stamp.h"

#define FILE_SIZE_MAX (64U << 20)

void snapshot_stamp(json_object *snapshot)
{
    AUTO_FREE char *boot = NULL;
    (void)attr_read(AT_FDCWD, &boot, "/proc/sys/kernel/random/boot_id");
    stamp_description(snapshot);
    json_set_string(snapshot, "boot_id", boot);
    json_set_number(snapshot, "monotonic_usec", now_monotonic());
}

static bool agrees(json_object *a, json_object *b, const char *name)
{
    return streq(json_get_string(a, name), json_get_string(b, name));
}

/* NULL if there is none. */
static char *find_objection(json_object *snapshot)
{
    AUTO_JSON *here = json_new_object();
    snapshot_stamp(here);

    bool of_totals = !json_get(snapshot, "since");
    JSON_FOREACH(port, json_get(snapshot, "ports"))
        of_totals &= !json_get(port, "span_usec");
    if (!json_get(snapshot, "ports") || !json_get(snapshot, "monotonic_usec") || !of_totals)
        return xstrdup("is not the output of a plain \"rocectl counters --json\"");

    /* A host's name can change, and a container has its own. */
    if (agrees(snapshot, here, "boot_id"))
        return NULL;
    if (!agrees(snapshot, here, "hostname"))
        return xasprintf("is from the host %s, and this is %s", json_get_string(snapshot, "hostname"),
                         json_get_string(here, "hostname"));
    return xasprintf("is from %s, before this boot, and the counters have started again since",
                     json_get_string(snapshot, "time"));
}

int snapshot_read(const char *path, json_object **ret)
{
    AUTO_FREE char *text = NULL;
    int r = file_read(streq(path, "-") ? "/dev/stdin" : path, FILE_SIZE_MAX, &text, NULL);
    if (r < 0)
        return log_error_errno(r, "Cannot read %s", path);

    AUTO_JSON *snapshot = json_tokener_parse(text);
    AUTO_FREE char *objection = find_objection(snapshot);
    if (objection) {
        log_error("%s %s.", path, objection);
        return -EINVAL;
    }
    *ret = TAKE(snapshot);
    return 0;
}

usec_t snapshot_age(json_object *snapshot)
{
    usec_t now = now_monotonic(), then = json_get_number(snapshot, "monotonic_usec");
    return now > then ? now - then : 0;
}

json_object *snapshot_find_port(json_object *snapshot, const Port *port)
{
    JSON_FOREACH(listed, json_get(snapshot, "ports"))
        if (streq(json_get_string(listed, "id"), port->id))
            return listed;
    return NULL;
}

Strv snapshot_gone_ports(json_object *snapshot, const Inventory *inventory)
{
    Strv names = {0};
    JSON_FOREACH(listed, json_get(snapshot, "ports")) {
        const Port *port = inventory_find_id(inventory, json_get_string(listed, "id"));
        if (!port || port->presence == PORT_GONE)
            strv_take(&names, printable(json_get_string(listed, "name")));
    }
    return names;
}
