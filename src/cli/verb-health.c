#include "roced/base/moment.h"
#include "roced/cli/health.h"
#include "roced/cli/status-view.h"

static char *format_since(json_object *finding)
{
    usec_t since = 0, now = now_realtime();
    (void)moment_parse(json_get_string(finding, "since"), now, &since);
    return moment_format(since, now);
}

static void view_verdict(json_object *health)
{
    const char *verdict = json_get_string(health, "health");
    unsigned ports = (unsigned)json_get_number(health, "ports");

    fputs(colour_on(colour_of_state(verdict)), stdout);
    if (streq(verdict, "unknown"))
        printf("Cannot tell whether this host is fit: %s.", json_get_string(health, "detail"));
    else if (streq(verdict, "fail"))
        printf("Not fit for RDMA jobs.");
    else
        printf("Fit for RDMA jobs%s: %u port%s.", streq(verdict, "warn") ? ", with warnings" : "", ports,
               ports == 1 ? "" : "s");
    puts(colour_off());
}

static void view_finding(const Likeness *likeness)
{
    json_object *finding = likeness->first;
    const char *severity = json_get_string(finding, "severity");
    AUTO_FREE char *since = format_since(finding), *ports = names_fold(&likeness->names);

    printf("\n%s%s%s  %s%s%s%s%s, since %s\n", colour_on(colour_of_state(severity)), severity, colour_off(),
           colour_on(COLOUR_BOLD), json_get_string(finding, "id"), colour_off(), ports[0] ? " on " : "",
           ports, since);
    print_wrapped(6, "      %s", json_get_string(finding, "detail"));
    printf("      %sfix:%s %s\n", colour_on(COLOUR_BOLD), colour_off(), json_get_string(finding, "fix"));
}

static void view_findings(json_object *health)
{
    AUTO_ALIKE alike = {0};
    JSON_FOREACH(finding, json_get(health, "findings"))
        alike_add(&alike, json_get_string(finding, "port"), finding, "%s %s %.16s %s %s",
                  json_get_string(finding, "id"), json_get_string(finding, "severity"),
                  json_get_string(finding, "since"), json_get_string(finding, "detail"),
                  json_get_string(finding, "fix"));
    VEC_FOREACH(likeness, &alike)
        view_finding(likeness);
}

static int run(const Invocation *invocation)
{
    AUTO_JSON *health = NULL;
    int status = option_given(invocation, "clear") ? health_clear_and_get(invocation, &health)
                                                   : health_get(invocation, true, &health);
    if (status != EXIT_FINE)
        return status;

    if (invocation->json) {
        print_json(health);
    } else if (option_given(invocation, "brief")) {
        AUTO_FREE char *line = health_briefly(health);
        puts(line);
    } else {
        view_verdict(health);
        view_findings(health);
    }
    return health_exit_status(health);
}

static const Option options[] = {
    {"brief", NULL, "Print one line, such as for a scheduler's drain reason"},
    {"clear", NULL, "First forget what the counters have shown, and links that are no longer used"},
    {0},
};

const Verb verb_health = {
    .name = "health",
    .arguments = "[PORT...]",
    .summary = "Tell whether this host is fit for RDMA jobs now",
    .description = "Exits with 0 if it is fit, perhaps with warnings, with 1 if it is not, and with 3 if "
                   "that\ncannot be told.",
    .section = SECTION_OPERATE,
    .options = options,
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
