#include "roced/daemon/on-ready.h"

#include <ctype.h>

#include "roced/base/log.h"

/* As systemd-escape does, so that %I gives the name back. */
static char *instance_of(const char *template, const char *name)
{
    Text unit = {0};
    text_add_bytes(&unit, template, strcspn(template, "@") + 1);
    for (const char *at = name; *at; at++)
        if (isalnum((unsigned char)*at) || *at == '_' || *at == ':' || (*at == '.' && at != name))
            text_add_bytes(&unit, at, 1);
        else
            text_addf(&unit, "\\x%02x", (unsigned char)*at);
    text_add(&unit, ".service");
    return text_take(&unit);
}

static int on_reply(sd_bus_message *reply, UNUSED void *userdata, UNUSED sd_bus_error *unused)
{
    const sd_bus_error *error = sd_bus_message_get_error(reply);
    if (error)
        log_error("Cannot start an on-ready unit: %s", error->message ?: error->name);
    return 0;
}

void on_ready_start(Manager *manager, Subject *subject)
{
    /* Without the bus it stays due, and is looked at again when the bus comes. */
    if (!subject_ready_due(subject, now_monotonic()) || !manager->system_bus ||
        sd_bus_is_ready(manager->system_bus) <= 0)
        return;

    AUTO_FREE char *unit = instance_of(subject->on_ready, subject_name(subject));
    int r = sd_bus_call_method_async(manager->system_bus, NULL, "org.freedesktop.systemd1",
                                     "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
                                     "StartUnit", on_reply, NULL, "ss", unit, "replace");
    if (r < 0) {
        log_error_errno(r, "Cannot start %s", unit);
        return;
    }

    log_info("%s: starting %s", subject_name(subject), unit);
    engine_note_ready(&manager->engine, subject);
}
