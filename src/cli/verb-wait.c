#include "roced/cli/description.h"
#include "roced/cli/progress.h"
#include "roced/cli/status-view.h"

#define DEFAULT_TIMEOUT (60 * USEC_PER_SEC)
#define QUICKEST_LOOK (50 * USEC_PER_MSEC)
#define SLOWEST_LOOK (500 * USEC_PER_MSEC)

static bool all_named_ports_exist(const Strv *names)
{
    AUTO_ENGINE engine = {0};
    return names->count == 0 || inventory_scan(&engine.inventory) < 0 || !engine_unknown_name(&engine, names);
}

static bool named_port_is_missing(json_object *description)
{
    JSON_FOREACH(port, json_get(description, "ports"))
        if (streq(json_get_string(port, "state"), state_name(STATE_MISSING)))
            return true;
    return false;
}

/* A port that the kernel has and the daemon has not yet been given by udev is an error that passes. */
static int look(const Invocation *invocation, bool last, json_object **ret)
{
    if (last || invocation->arguments.count == 0)
        return description_get(invocation, ret);
    if (!all_named_ports_exist(&invocation->arguments))
        return EXIT_FINE;

    AUTO_BUS *bus = NULL;
    AUTO_BUS_MESSAGE *call = NULL;
    if (invocation->search.paths.count > 0 || client_connect(&bus) < 0)
        return description_from_devices(invocation, ret);
    if (client_message_new(bus, "DescribePorts", &invocation->arguments, &call) >= 0 &&
        client_call(call, NULL, ret) >= 0 && named_port_is_missing(*ret))
        json_object_put(TAKE(*ret));
    return EXIT_FINE;
}

static int run(const Invocation *invocation)
{
    usec_t timeout = DEFAULT_TIMEOUT, start = now_monotonic();
    if (option_duration(invocation, "timeout", &timeout) < 0)
        return EXIT_USAGE;

    for (;;) {
        usec_t waited = now_monotonic() - start;
        AUTO_JSON *description = NULL;
        int status = look(invocation, waited >= timeout, &description);
        if (status == EXIT_FINE && waited < timeout &&
            (!description || json_get_bool(description, "settling"))) {
            description_show_progress(description, start);
            usleep((useconds_t)MIN(MIN(MAX(waited / 8, QUICKEST_LOOK), SLOWEST_LOOK), timeout - waited));
            continue;
        }

        progress_end();
        if (status != EXIT_FINE)
            return status;

        status = description_exit_status(description);
        if (invocation->json)
            print_json(description);
        else if (status != EXIT_FINE)
            view_status(description);
        return status;
    }
}

static const Option options[] = {
    {"timeout", "TIME", "Wait this long at most (default 60s)"},
    {0},
};

const Verb verb_wait = {
    .name = "wait",
    .arguments = "[PORT...]",
    .summary = "Wait until the ports have settled, then exit as status does",
    .description =
        "Waits while ports are too few, pending, being repaired, or regaining carrier after a repair.",
    .section = SECTION_OPERATE,
    .options = options,
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
