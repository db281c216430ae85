#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/tools/doctor/doctor.h"

typedef struct Layout {
    int id_width, subject_width;
} Layout;

static void print_check(const Check *check, Layout layout)
{
    static const Colour colours[CHECK_RESULT_COUNT] = {
        [CHECK_PASS] = COLOUR_GOOD,
        [CHECK_WARN] = COLOUR_WARN,
        [CHECK_FAIL] = COLOUR_BAD,
        [CHECK_SKIP] = COLOUR_DIM,
    };
    AUTO_FREE char *subject = printable(check->subject), *detail = printable(check->detail);
    printf("%s%s%s  %-*s  %-*s  %s\n", colour_on(colours[check->result]), check_result_name(check->result),
           colour_off(), layout.id_width, check->id, layout.subject_width, subject, detail);
}

static void print_fix(const char *fix)
{
    if (!fix)
        return;
    AUTO_FREE char *safe = printable(fix);
    printf("      %sfix:%s %s\n", colour_on(COLOUR_BOLD), colour_off(), safe);
}

/* Ports with the same fault stand together, above one fix. */
static void print_result(const Doctor *doctor, CheckResult result, Layout layout)
{
    AUTO_STRV ids = {0};
    VEC_FOREACH(check, &doctor->checks)
        strv_add_unique(&ids, check->id);

    const char *fix = NULL;
    VEC_FOREACH(id, &ids)
        VEC_FOREACH(check, &doctor->checks) {
            if (check->result != result || !streq(check->id, *id))
                continue;
            if (!streq_ptr(fix, check->fix))
                print_fix(fix);
            fix = check->fix;
            print_check(check, layout);
        }
    print_fix(fix);
    putchar('\n');
}

static void print_checks(const Doctor *doctor, bool quiet)
{
    Layout layout = {0};
    VEC_FOREACH(check, &doctor->checks) {
        layout.id_width = MAX(layout.id_width, (int)strlen(check->id));
        layout.subject_width = MAX(layout.subject_width, (int)strlen(check->subject));
    }

    /* The worst come last, where they stay on the screen. */
    static const CheckResult order[] = {CHECK_PASS, CHECK_SKIP, CHECK_WARN, CHECK_FAIL};
    for (size_t i = 0; i < ELEMENTSOF(order); i++)
        if (doctor_count(doctor, order[i]) > 0 && !(quiet && order[i] == CHECK_PASS))
            print_result(doctor, order[i], layout);
    printf("%zu passed, %zu skipped, %zu warned, %zu failed.\n", doctor_count(doctor, CHECK_PASS),
           doctor_count(doctor, CHECK_SKIP), doctor_count(doctor, CHECK_WARN),
           doctor_count(doctor, CHECK_FAIL));
}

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
    doctor_run(&doctor);

    if (invocation->json) {
        AUTO_JSON *json = doctor_to_json(&doctor);
        print_json(json);
    } else
        print_checks(&doctor, option_given(invocation, "quiet"));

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
            {"quiet", NULL, "Leave out the checks that pass", 'q'},
            {"strict", NULL, "Exit with 1 after a warning too"},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
