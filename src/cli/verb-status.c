#include "roced/cli/description.h"
#include "roced/cli/health.h"
#include "roced/cli/left-behind.h"
#include "roced/cli/status-view.h"
#include "roced/report/describe.h"

static void view_health(const Invocation *invocation)
{
    AUTO_JSON *health = NULL;
    if (invocation->search.paths.count > 0 || health_get(invocation, false, &health) != EXIT_FINE ||
        json_get_number(health, "ports") + json_length(json_get(health, "findings")) == 0)
        return;

    AUTO_FREE char *line = health_briefly(health);
    Colour colour = colour_of_state(json_get_string(health, "health"));
    putchar('\n');
    print_wrapped(4, "%sHealth:%s %s", colour_on(colour), colour_off(), line);
}

static int run(const Invocation *invocation)
{
    AUTO_JSON *description = NULL;
    int status = description_get(invocation, &description);
    if (status != EXIT_FINE)
        return status;

    if (invocation->json || !option_given(invocation, "brief"))
        left_behind_add_notes(description, invocation->arguments.count == 0);

    bool unguarded = !json_get_bool(description, "daemon") && invocation->search.paths.count == 0;
    if (invocation->json) {
        print_json(description);
    } else if (option_given(invocation, "brief")) {
        AUTO_FREE char *line = describe_briefly(description);
        printf("%s%s\n", line, unguarded ? "; roced is not running" : "");
    } else {
        if (unguarded)
            puts("roced is not running. This was read from the devices, and nothing keeps it so.\n");
        view_status(description);
        view_health(invocation);
    }
    return description_exit_status(description);
}

static const Option options[] = {
    {"brief", NULL, "Print one line, such as for a scheduler's drain reason"},
    {0},
};

const Verb verb_status = {
    .name = "status",
    .arguments = "[PORT...]",
    .summary = "Show the state of each port, and what is wrong",
    .section = SECTION_OPERATE,
    .options = options,
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
