#include "roced/base/log.h"
#include "roced/cli/description.h"

static int run(UNUSED const Invocation *invocation)
{
    AUTO_BUS *bus = NULL;
    int status = cli_connect(&bus);
    if (status != EXIT_FINE)
        return status;
    if (!bus) {
        log_error("roced is not running. Start it, or use \"rocectl apply\".");
        return EXIT_TROUBLE;
    }

    AUTO_BUS_MESSAGE *call = NULL;
    return cli_call(client_message_new(bus, "Reload", NULL, &call) < 0 ? NULL : call, NULL);
}

const Verb verb_reload = {
    .name = "reload",
    .summary = "Have roced reread the files",
    .description = "Each port then follows its on-drift policy. After an error the old configuration stays.",
    .section = SECTION_CONFIGURE,
    .run = run,
};
