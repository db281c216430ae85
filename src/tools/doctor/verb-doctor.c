#include "roced/cli/common.h"
#include "roced/cli/health.h"
#include "roced/cli/output.h"
#include "roced/tools/doctor/doctor.h"

/* A broken configuration is one more finding, and no reason to stop. */
static Config *load_config(const Invocation *invocation, Doctor *doctor)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    if (config_load(&invocation->search, &config, &diagnostics) >= 0) {
        if (config_files(config)->count > 0)
            doctor_report(doctor, "configuration", "host", CHECK_PASS, "valid");
        return config;
    }

    VEC_FOREACH(diagnostic, &diagnostics)
        if (!diagnostic->warning) {
            AUTO_FREE char *summary = diagnostic_summary(diagnostic);
            check_fix(doctor_report(doctor, "configuration", "host", CHECK_FAIL, "%s", summary),
                      "rocectl validate shows every error");
            break;
        }
    return NULL;
}

static bool has_port(const Doctor *doctor, const Port *port)
{
    VEC_FOREACH(other, &doctor->ports)
        if (*other == port)
            return true;
    return false;
}

static void find_vfs(Doctor *doctor, const Inventory *inventory)
{
    VEC_FOREACH(port, &inventory->ports)
        if ((*port)->parent && has_port(doctor, (*port)->parent) && !has_port(doctor, *port))
            VEC_PUSH(&doctor->vfs, *port);
}

static int run(const Invocation *invocation)
{
    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};
    int status = cli_select_ports(&invocation->arguments, &inventory, &ports);
    if (status != EXIT_FINE)
        return status;

    AUTO_DOCTOR doctor = {.root = HOST_ROOT, .all_ports = invocation->arguments.count == 0};
    AUTO_CONFIG *config = load_config(invocation, &doctor);
    doctor.config = config;
    VEC_FOREACH(port, &ports)
        VEC_PUSH(&doctor.ports, *port);
    doctor.names = &invocation->arguments;
    find_vfs(&doctor, &inventory);

    /* Of all ports, since the daemon does not know those that a container has borrowed. */
    AUTO_JSON *health = NULL;
    if (config || invocation->search.paths.count == 0)
        (void)health_get(&(Invocation){.search = invocation->search}, false, &health);
    doctor.health = health;
    doctor_run(&doctor);

    if (invocation->json) {
        AUTO_JSON *json = doctor_to_json(&doctor);
        print_json(json);
    } else
        doctor_view(&doctor, option_given(invocation, "all") && !option_given(invocation, "quiet"));

    bool warned = option_given(invocation, "strict") && doctor_count(&doctor, CHECK_WARN) > 0;
    return warned || doctor_count(&doctor, CHECK_FAIL) > 0 ? EXIT_DIFFERS : EXIT_FINE;
}

const Verb verb_doctor = {
    .name = "doctor",
    .arguments = "[PORT...]",
    .summary = "Check the host for RDMA, and say how to fix what is wrong",
    .description = "Needs no configuration and no daemon, and changes nothing. Some checks need root.",
    .section = SECTION_HOST,
    .options =
        (const Option[]){
            {"all", NULL, "Also list the checks that pass", 'a'},
            {"quiet", NULL, "Only count the checks that pass, as without --all", 'q'},
            {"strict", NULL, "Exit with 1 after a warning too"},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
