#include "roced/base/log.h"
#include "roced/cli/description.h"
#include "roced/cli/progress.h"
#include "roced/cli/status-view.h"
#include "roced/report/describe.h"
#include "roced/report/journal.h"

#define LOOK_AGAIN (100 * USEC_PER_MSEC)

static void on_event(const Event *event, void *changes)
{
    journal_event(event);
    describe_change(changes, event);
}

/* Without a daemon no events come, so what is awaited is looked at again and again. */
static void converge(Engine *engine)
{
    usec_t start = now_monotonic();
    for (;;) {
        while (engine_step(engine))
            ;
        if (!engine_is_serving(engine, engine->only))
            break;
        if (progress_is_shown()) {
            AUTO_JSON *description = describe(engine, &(DescribeOptions){.names = engine->only});
            description_show_progress(description, start);
        }
        usleep(LOOK_AGAIN);
        engine_look_again(engine);
    }
    progress_end();
}

static int apply_alone(const Invocation *invocation, json_object **ret)
{
    AUTO_JSON *changes = json_new_array();
    AUTO_ENGINE engine = {.mode = ENGINE_ONCE, .hooks = {.on_event = on_event, .userdata = changes}};

    int status = cli_start_engine_on_files(&engine, invocation);
    if (status != EXIT_FINE)
        return status;

    configfs_clean_up();
    engine_request(&engine, &invocation->arguments, option_given(invocation, "safe"), getuid());
    converge(&engine);
    *ret = describe(&engine, &(DescribeOptions){.names = &invocation->arguments, .changes = changes});
    return EXIT_FINE;
}

static int apply_through(sd_bus *bus, const Invocation *invocation, json_object **ret)
{
    if (invocation->search.paths.count > 0) {
        log_error("roced is running and would undo what --config declares. Put the file in /etc/roce, or "
                  "stop roced.");
        return EXIT_USAGE;
    }

    AUTO_BUS_MESSAGE *call = NULL;
    int r = client_message_new(bus, "Apply", &invocation->arguments, &call);
    if (r >= 0)
        r = sd_bus_message_append(call, "a{sv}", 1, "safe", "b", (int)option_given(invocation, "safe"));
    return cli_call(r < 0 ? NULL : call, ret);
}

static int run(const Invocation *invocation)
{
    AUTO_BUS *bus = NULL;
    AUTO_CLOSE int lock = -1;
    AUTO_JSON *description = NULL;
    int status = cli_become_writer("apply", &bus, &lock);
    if (status == EXIT_FINE)
        status = bus ? apply_through(bus, invocation, &description) : apply_alone(invocation, &description);
    if (status != EXIT_FINE)
        return status;

    if (invocation->json) {
        print_json(description);
    } else {
        view_changes(description);
        puts(json_get_bool(description, "changed") ? "" : "Nothing was written.\n");
        view_status(description);
    }
    return description_exit_status(description);
}

static const Option options[] = {
    {"safe", NULL, "Leave out what would interrupt a running port"},
    {0},
};

const Verb verb_apply = {
    .name = "apply",
    .arguments = "[PORT...]",
    .summary = "Reread the files and bring the ports to their declared state",
    .description = "Overrides on-drift and back-offs, but not holds. Goes through roced if that is running.",
    .section = SECTION_CONFIGURE,
    .options = options,
    .takes_json = true,
    .takes_config = true,
    .obeys_config = true,
    .run = run,
};
