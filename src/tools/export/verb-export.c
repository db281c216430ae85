#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/cli/progress.h"
#include "roced/config/export.h"
#include "roced/engine/saved-state.h"
#include "roced/kernel/address.h"
#include "roced/settings/group.h"
#include "roced/tools/export/keyless.h"
#include "roced/tools/export/sysctls.h"
#include "roced/tools/export/tuning.h"

/* Mark a written value as due, so that the undo file sets it even if it is the default. */
static void restore_originals(Port *port, Settings *state)
{
    AUTO_SETTINGS originals = {0};
    saved_state_read_originals(port, &originals);

    /* Firmware lays its buffers out anew for the PFC that comes back. */
    bool keeps_buffers = export_keeps_buffers(state);
    for (size_t i = state->count; !keeps_buffers && i-- > 0;)
        if (startswith(state->items[i].name, "buffers.")) {
            setting_done(&state->items[i]);
            VEC_REMOVE(state, i);
        }

    VEC_FOREACH(original, &originals)
        export_keep(state, original->name, TAKE(original->have));
}

typedef struct Reading {
    Port *port;
    Settings state;
    Strv notes;
    bool untouched;
} Reading;

typedef VEC(Reading) Readings;

static void readings_done(Readings *readings)
{
    VEC_FOREACH(reading, readings) {
        settings_done(&reading->state);
        strv_done(&reading->notes);
    }
    VEC_FREE(readings);
}

static void read_one(Target *target, Settings *state, const char *name)
{
    Setting *setting = must(settings_add(state, name));
    setting->known = target_read(target, name, &setting->have) >= 0;
}

static Reading read_port(Port *port, bool original)
{
    Reading reading = {.port = port};
    AUTO_TARGET target;
    target_init(&target, port, NULL);

    target_read_all(&target, &reading.state);
    read_one(&target, &reading.state, "max-read-request");
    keyless_state_find(&target, &reading.notes);
    if (original)
        restore_originals(port, &reading.state);
    reading.untouched = reading.notes.count == 0 && export_is_untouched(port, &reading.state);
    return reading;
}

static void add_host(Export *export, const Readings *readings, bool original)
{
    AUTO_SETTINGS state = {0};
    AUTO_STRV interfaces = {0};
    AUTO_TARGET target;
    target_init(&target, NULL, NULL);

    VEC_FOREACH(reading, readings)
        if (!reading->port->vf && !strv_contains(&export->untouched, reading->port->name))
            strv_add(&interfaces, reading->port->link.name);

    target_read_all(&target, &state);
    read_one(&target, &state, "host.sysctl.net.ipv4.tcp_ecn");
    tuning_find_governor(HOST_ROOT, &state);
    sysctls_find_changed(HOST_ROOT, &interfaces, &state);
    if (original)
        restore_originals(NULL, &state);
    export_add(export, NULL, &state);
}

static bool has_default_route(const Port *port)
{
    VEC_FOREACH(name, &port->upper_names)
        if (route_is_default(*name))
            return true;
    return route_is_default(port->link.name);
}

/* Only for a port that gets a rule: it runs the vendor's tools, and says little about the port's use. */
static void read_tuning(Reading *reading, bool firmware)
{
    progress_show("Reading the tuning of %s", reading->port->name);
    tuning_find_irqs(HOST_ROOT, reading->port, &reading->state, &reading->notes);
    tuning_find_accel(reading->port, &reading->state, &reading->notes);
    if (firmware)
        tuning_find_firmware(reading->port, &reading->state, &reading->notes);
    progress_end();
}

/* Beside ports that were set up, one that was not is the management network or a spare. */
static void add_ports(Export *export, Readings *readings, const Invocation *invocation)
{
    bool named = invocation->arguments.count > 0, any_touched = false;
    VEC_FOREACH(reading, readings)
        any_touched |= !reading->untouched;

    VEC_FOREACH(reading, readings) {
        if (reading->untouched && !named && !export->all &&
            (any_touched || has_default_route(reading->port))) {
            if (!reading->port->vf)
                strv_add(&export->untouched, reading->port->name);
            continue;
        }
        if (!option_given(invocation, "original"))
            read_tuning(reading, option_given(invocation, "firmware"));
        export_add(export, reading->port, &reading->state);
        VEC_FOREACH(note, &reading->notes)
            strv_add(&export->notes, *note);
    }
}

static json_object *node_to_json(const Node *node)
{
    uint64_t number = 0;
    if (node_is_null(node))
        return NULL;
    if (node->kind == NODE_SCALAR)
        return node->plain && parse_number(node->text, 10, &number) >= 0
                   ? must(json_object_new_uint64(number))
                   : json_new_string(node->text);

    json_object *json = node->kind == NODE_MAPPING ? json_new_object() : json_new_array();
    VEC_FOREACH(pair, &node->pairs)
        json_set(json, pair->key->text, node_to_json(pair->value));
    VEC_FOREACH(item, &node->items)
        json_push(json, node_to_json(*item));
    return json;
}

/* The result is a valid configuration too. */
static int print_as_json(const char *yaml)
{
    Reporter reporter = {0};
    AUTO_TREE tree = {0};
    NodeBudget budget = {TREE_NODES_MAX};
    bool parsed = tree_parse(NULL, yaml, strlen(yaml), &budget, &reporter, &tree);
    diagnostics_done(&reporter.found);
    if (!parsed)
        return log_error_errno(E2BIG, "Cannot make one configuration of these ports");

    AUTO_JSON *json = node_to_json(tree.documents.items[0]);
    print_json(json);
    return 0;
}

static int run(const Invocation *invocation)
{
    bool original = option_given(invocation, "original");
    if (original && option_given(invocation, "firmware")) {
        log_error("--original and --firmware exclude each other: what flash held before is not kept.");
        return EXIT_USAGE;
    }

    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};
    int status = cli_select_ports(&invocation->arguments, &inventory, &ports);
    if (status != EXIT_FINE)
        return status;
    if (ports.count == 0) {
        log_error("This host has no RDMA ports.");
        return EXIT_TROUBLE;
    }

    AUTO_EXPORT export = {.all = option_given(invocation, "all")};
    CLEANUP(readings_done) Readings readings = {0};
    VEC_FOREACH(port, &ports) {
        if ((*port)->borrowed) {
            log_error("The port below %s is in another network namespace; export it there.", (*port)->name);
            return EXIT_TROUBLE;
        }
        VEC_PUSH(&readings, read_port(*port, original));
    }
    add_ports(&export, &readings, invocation);
    if (invocation->arguments.count == 0)
        add_host(&export, &readings, original);

    AUTO_FREE char *yaml = export_to_yaml(&export);
    if (!invocation->json)
        (void)fputs(yaml, stdout);
    else if (print_as_json(yaml) < 0)
        return EXIT_TROUBLE;

    /* On a terminal the notes are already there, as comments. */
    if (invocation->json || !isatty(STDOUT_FILENO))
        VEC_FOREACH(note, &export.notes)
            log_warning("%s", *note);
    if (geteuid() != 0 && isatty(STDERR_FILENO))
        log_warning(
            "Only root can read accel and max-read-request; if the script sets them, export as root.");
    return export.notes.count > 0 ? EXIT_DIFFERS : EXIT_FINE;
}

const Verb verb_export = {
    .name = "export",
    .arguments = "[PORT...]",
    .summary = "Print the actual state as a configuration",
    .description =
        "Run the old script once, export, and put the result in /etc/roce. The exit status is 1 if a\n"
        "setting could not be captured; a comment then says which.",
    .section = SECTION_CONFIGURE,
    .options =
        (const Option[]){
            {"all", NULL, "Write every value of every port, defaults included"},
            {"firmware", NULL, "Add the parameters in flash that are not the default; slow"},
            {"original", NULL, "The state before roced's first write of this boot: the undo"},
            {0},
        },
    .takes_json = true,
    .needs_no_config = true,
    .run = run,
};
