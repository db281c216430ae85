#include "roced/cli/holding.h"

#include "roced/cli/status-view.h"
#include "roced/report/journal.h"

static void on_event(const Event *event, UNUSED void *userdata)
{
    journal_event(event);
}

int holding_start_engine(const Strv *names, Engine *engine)
{
    *engine = (Engine){.mode = ENGINE_OBSERVE, .hooks.on_event = on_event};
    return cli_start_engine(engine, config_new_empty(), names);
}

void holding_print(const Invocation *invocation, json_object *description)
{
    if (invocation->json) {
        print_json(description);
        return;
    }

    view_changes(description);
    json_object *hold_on_all = json_get(json_get(description, "host"), "hold");
    bool any = hold_on_all;
    if (hold_on_all)
        printf("All ports: %s\n", json_get_string(hold_on_all, "message"));
    JSON_FOREACH(port, json_get(description, "ports")) {
        const char *message = json_get_string(json_get(port, "hold"), "message");
        if (message[0] && !streq(message, json_get_string(hold_on_all, "message")))
            printf("%s: %s\n", json_get_string(port, "name"), message);
        any |= message[0] != 0;
    }
    if (!any)
        puts(invocation->arguments.count > 0 ? "No longer held." : "No port is held.");
}
