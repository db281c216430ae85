#include "roced/base/log.h"
#include "roced/cli/holding.h"
#include "roced/report/describe.h"

static int release_alone(const Strv *names, json_object **ret)
{
    AUTO_ENGINE engine = {0};
    int status = holding_start_engine(names, &engine);
    if (status != EXIT_FINE)
        return status;

    int r = engine_release(&engine, names, getuid());
    if (r == -EBUSY) {
        log_error(HOLD_ON_ALL_MESSAGE);
        return EXIT_USAGE;
    }
    if (r < 0) {
        log_error_errno(r, "Cannot save the end of the hold");
        return EXIT_TROUBLE;
    }
    *ret = describe(&engine, &(DescribeOptions){.names = names});
    return EXIT_FINE;
}

static int run(const Invocation *invocation)
{
    AUTO_BUS *bus = NULL;
    AUTO_BUS_MESSAGE *call = NULL;
    AUTO_CLOSE int lock = -1;
    AUTO_JSON *description = NULL;
    int status = cli_become_writer("release", &bus, &lock);
    if (status == EXIT_FINE && bus)
        status = cli_call(client_message_new(bus, "Release", &invocation->arguments, &call) < 0 ? NULL : call,
                          &description);
    else if (status == EXIT_FINE)
        status = release_alone(&invocation->arguments, &description);

    if (status == EXIT_FINE)
        holding_print(invocation, description);
    return status;
}

const Verb verb_release = {
    .name = "release",
    .arguments = "[PORT...]",
    .summary = "End a hold",
    .section = SECTION_OPERATE,
    .takes_json = true,
    .run = run,
};
