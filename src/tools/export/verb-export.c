#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/config/export.h"
#include "roced/engine/saved-state.h"
#include "roced/settings/group.h"

/* Mark a written value as due, so that the undo file sets it even if it is the default. */
static void restore_originals(Port *port, Settings *state)
{
    AUTO_SETTINGS originals = {0};
    saved_state_read_originals(port, &originals);

    VEC_FOREACH(original, &originals) {
        Setting *setting = settings_find(state, original->name) ?: settings_add(state, original->name);
        value_done(&setting->have);
        setting->have = TAKE(original->have);
        setting->known = setting->due = true;
    }
}

/* Of the host's thousands of sysctls, the one that RoCE scripts set. */
static void read_tcp_ecn(Target *target, Settings *state)
{
    Setting *setting = settings_add(state, "host.sysctl.net.ipv4.tcp_ecn");
    setting->known = target_read(target, setting->name, &setting->have) >= 0;
}

static void add_subject(Export *export, Port *port, bool original)
{
    AUTO_SETTINGS state = {0};
    AUTO_TARGET target;
    target_init(&target, port, NULL);

    target_read_all(&target, &state);
    if (!port)
        read_tcp_ecn(&target, &state);
    if (original)
        restore_originals(port, &state);
    export_add(export, port, &state);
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
    bool original = option_given(invocation, "original");
    VEC_FOREACH(port, &ports)
        add_subject(&export, *port, original);
    if (invocation->arguments.count == 0)
        add_subject(&export, NULL, original);

    AUTO_FREE char *yaml = export_to_yaml(&export);
    if (!invocation->json)
        (void)fputs(yaml, stdout);
    else if (print_as_json(yaml) < 0)
        return EXIT_TROUBLE;

    /* On a terminal the notes are already there, as comments. */
    if (invocation->json || !isatty(STDOUT_FILENO))
        VEC_FOREACH(note, &export.notes)
            log_warning("%s", *note);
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
            {"all", NULL, "Write every value, buffers and defaults included"},
            {"original", NULL, "The state before roced's first write of this boot: the undo"},
            {0},
        },
    .takes_json = true,
    .needs_no_config = true,
    .run = run,
};
