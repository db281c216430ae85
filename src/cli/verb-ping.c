#include "roced/base/log.h"
#include "roced/cli/description.h"

static int run(UNUSED const Invocation *invocation)
{
    AUTO_BUS *bus = NULL;
    int status = cli_connect(&bus);
    if (status != EXIT_FINE)
        return status;
    if (!bus) {
        log_error("roced is not running.");
        return EXIT_TROUBLE;
    }

    AUTO_BUS_ERROR error = SD_BUS_ERROR_NULL;
    AUTO_FREE char *state = NULL;
    int r = sd_bus_get_property_string(bus, BUS_NAME, BUS_PATH, BUS_MANAGER, "State", &error, &state);
    if (r < 0) {
        log_error("roced did not answer: %s", error.message ?: strerror(-r));
        return EXIT_TROUBLE;
    }
    printf("roced is running: %s\n", state);
    return EXIT_FINE;
}

const Verb verb_ping = {
    .name = "ping",
    .summary = "Check that roced answers",
    .description = "Exits with 0 if it does, whatever the state of the ports, and with 3 if not.",
    .section = SECTION_OPERATE,
    .run = run,
};
