#include "roced/cli/description.h"
#include "roced/cli/status-view.h"

static void view_reload(json_object *description)
{
    view_changes(description);
    if (!json_get_bool(description, "changed"))
        puts("Reloaded. Nothing was written.");
    view_troubles(description);
    view_remarks(description);
}

static int run(const Invocation *invocation)
{
    AUTO_BUS *bus = NULL;
    int status = cli_require_daemon(&bus, "Start it, or use \"rocectl apply\".");
    if (status != EXIT_FINE)
        return status;

    bool quiet = option_given(invocation, "quiet") && !invocation->json;
    AUTO_JSON *description = NULL;
    status = cli_ask(bus, quiet ? "Reload" : "ReloadAndDescribe", NULL, quiet ? NULL : &description);
    if (description && invocation->json)
        print_json(description);
    else if (description)
        view_reload(description);
    return status;
}

static const Option options[] = {
    {"quiet", NULL, "Print only errors", 'q'},
    {0},
};

const Verb verb_reload = {
    .name = "reload",
    .summary = "Have roced reread the files",
    .description = "Each port then follows its on-drift policy. After an error the old configuration stays.",
    .section = SECTION_CONFIGURE,
    .options = options,
    .takes_json = true,
    .run = run,
};
