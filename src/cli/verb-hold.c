#include "roced/base/log.h"
#include "roced/cli/holding.h"
#include "roced/report/describe.h"

static int hold_through(sd_bus *bus, const Strv *names, usec_t duration, const char *reason, const char *who,
                        json_object **ret)
{
    AUTO_BUS_MESSAGE *call = NULL;
    int r = client_message_new(bus, "Hold", names, &call);
    if (r >= 0)
        r = sd_bus_message_append(call, "a{sv}", 3, "for", "t", duration, "reason", "s", reason, "who", "s",
                                  who);
    return cli_call(r < 0 ? NULL : call, ret);
}

static int hold_alone(const Strv *names, usec_t duration, const char *reason, const char *who,
                      json_object **ret)
{
    AUTO_ENGINE engine = {0};
    int status = holding_start_engine(names, &engine);
    if (status != EXIT_FINE)
        return status;

    int r = engine_hold(&engine, names, duration, reason, who, getuid());
    if (r < 0) {
        log_error_errno(r, "Cannot save the hold");
        return EXIT_TROUBLE;
    }
    *ret = describe(&engine, &(DescribeOptions){.names = names});
    return EXIT_FINE;
}

static int run(const Invocation *invocation)
{
    usec_t duration = HOLD_DEFAULT;
    if (option_duration(invocation, "for", &duration) < 0)
        return EXIT_USAGE;
    if (duration == 0 || duration > HOLD_LONGEST) {
        log_error("--for: %s", HOLD_RANGE_MESSAGE);
        return EXIT_USAGE;
    }

    AUTO_FREE char *reason = printable(strempty(option_value(invocation, "reason")));
    AUTO_FREE char *who = printable(getenv("SUDO_USER") ?: getlogin() ?: "root");
    AUTO_BUS *bus = NULL;
    AUTO_CLOSE int lock = -1;
    AUTO_JSON *description = NULL;
    int status = cli_become_writer("hold", &bus, &lock);
    if (status == EXIT_FINE && bus)
        status = hold_through(bus, &invocation->arguments, duration, reason, who, &description);
    else if (status == EXIT_FINE)
        status = hold_alone(&invocation->arguments, duration, reason, who, &description);

    if (status == EXIT_FINE)
        holding_print(invocation, description);
    return status;
}

static const Option options[] = {
    {"for", "TIME", "How long the hold lasts (default 1h)"},
    {"reason", "TEXT", "Why, for status and the journal"},
    {0},
};

const Verb verb_hold = {
    .name = "hold",
    .arguments = "[PORT...]",
    .summary = "Pause all writes, while someone debugs",
    .description = "Without a port, the hold covers every port, also those that arrive later, and the host.",
    .section = SECTION_OPERATE,
    .options = options,
    .takes_json = true,
    .run = run,
};
