#include <time.h>

#include "roced/base/log.h"
#include "roced/cli/description.h"
#include "roced/cli/output.h"

#define RECONNECT_DELAY (250 * USEC_PER_MSEC)

typedef struct Monitor {
    bool json;
    Strv names; /* as given, and as the daemon calls those ports */
} Monitor;

static Colour colour_of_event(const char *kind)
{
    if (streq(kind, "failed") || streq(kind, "contested"))
        return COLOUR_BAD;
    if (streq(kind, "drift") || streq(kind, "changed") || streq(kind, "health"))
        return COLOUR_WARN;
    return streq(kind, "applied") || streq(kind, "resolved") ? COLOUR_GOOD : COLOUR_NONE;
}

static void view_event(json_object *event)
{
    time_t seconds = (time_t)(json_get_number(event, "time_usec") / USEC_PER_SEC);
    struct tm local;
    char clock[16] = "";
    if (localtime_r(&seconds, &local))
        strftime(clock, sizeof(clock), "%H:%M:%S", &local);

    const char *kind = json_get_string(event, "event");
    printf("%s %s%-9s%s %s\n", clock, colour_on(colour_of_event(kind)), kind, colour_off(),
           json_get_string(event, "message"));
}

static int on_event(sd_bus_message *message, void *userdata, UNUSED sd_bus_error *error)
{
    const Monitor *monitor = userdata;
    const char *text = NULL;
    AUTO_JSON *event = sd_bus_message_read(message, "s", &text) < 0 ? NULL : json_tokener_parse(text);
    if (!event || (monitor->names.count > 0 && json_get(event, "port") &&
                   !strv_contains(&monitor->names, json_get_string(event, "port"))))
        return 0;

    if (monitor->json)
        puts(json_compact(event));
    else
        view_event(event);
    (void)fflush(stdout);
    return 0;
}

static int learn_names(sd_bus *bus, const Strv *given, Monitor *monitor)
{
    AUTO_JSON *description = NULL;
    int status = given->count > 0 ? description_from_daemon(bus, given, &description) : EXIT_FINE;
    JSON_FOREACH(port, json_get(description, "ports"))
        strv_add_unique(&monitor->names, json_get_string(port, "name"));
    return status;
}

/* Returns when the connection ends, or nobody reads the output. */
static void follow(sd_bus *bus, Monitor *monitor)
{
    int r = sd_bus_match_signal(bus, NULL, BUS_NAME, BUS_PATH, BUS_MANAGER, "Event", on_event, monitor);
    while (r >= 0 && !ferror(stdout)) {
        r = sd_bus_process(bus, NULL);
        if (r == 0)
            r = sd_bus_wait(bus, USEC_NEVER);
    }
}

static int run(const Invocation *invocation)
{
    AUTO_BUS *bus = NULL;
    int status = cli_require_daemon(&bus, "\"rocectl history\" has its past events.");
    if (status != EXIT_FINE)
        return status;

    Monitor monitor = {.json = invocation->json, .names = strv_copy(&invocation->arguments)};
    status = learn_names(bus, &invocation->arguments, &monitor);
    while (status == EXIT_FINE && !ferror(stdout)) {
        follow(bus, &monitor);
        bus = sd_bus_close_unref(bus);
        if (!ferror(stdout))
            log_info("The connection to roced has ended; waiting for it to return.");
        do
            usleep(RECONNECT_DELAY);
        while (!ferror(stdout) && client_connect(&bus) < 0);
    }
    strv_done(&monitor.names);
    return status;
}

const Verb verb_monitor = {
    .name = "monitor",
    .arguments = "[PORT...]",
    .summary = "Follow drift, repairs and reloads as they happen",
    .section = SECTION_OPERATE,
    .takes_json = true,
    .run = run,
};
