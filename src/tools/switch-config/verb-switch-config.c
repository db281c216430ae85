#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/tools/switch-config/plan.h"

#define VENDOR_NAMES "eos cumulus onyx nxos sonic"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/.,_-"
#define NAME_PLACEHOLDER "SWITCH-NAME"

/* One plan for all ports or rules that were added. */
typedef struct MergedPlan {
    const SwitchVendor *vendor;
    SwitchPlan plan;
    Strv sources;
    bool passed_infiniband;
} MergedPlan;

static void merged_plan_done(MergedPlan *merged)
{
    strv_done(&merged->sources);
}

static int gather(MergedPlan *merged, const char *source, bool infiniband, const Settings *settings,
                  unsigned mtu)
{
    SwitchPlan plan = {.infiniband = true};

    if (infiniband && !merged->vendor->infiniband) {
        merged->passed_infiniband = true;
        return EXIT_FINE;
    }
    if (!infiniband && switch_plan_from_settings(settings, mtu, &plan) < 0)
        return EXIT_FINE;

    const char *conflict = NULL;
    if (merged->sources.count == 0)
        merged->plan = plan;
    else
        conflict = switch_plan_merge(&merged->plan, &plan, merged->vendor->usual_share);
    if (conflict) {
        log_error("%s and %s differ in their %s. Name the ports, or the rule, of one switch.",
                  merged->sources.items[0], source, conflict);
        return EXIT_USAGE;
    }
    strv_add(&merged->sources, source);
    return EXIT_FINE;
}

static int gather_ports(MergedPlan *merged, const Config *config, const Strv *names)
{
    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};

    int status = cli_select_ports(names, &inventory, &ports);
    for (size_t i = 0; status == EXIT_FINE && i < ports.count; i++) {
        const Port *port =
            ports.items[i]->vf && ports.items[i]->parent ? ports.items[i]->parent : ports.items[i];
        AUTO_SETTINGS settings = {0};
        bool managed = config_resolve_port(config, port, &settings);
        /* A subnet manager does not depend on what the host declares. */
        bool wanted = managed || names->count > 0 || config_rule_count(config) == 0;
        if (wanted && !strv_contains(&merged->sources, port->name))
            status = gather(merged, port->name, port->infiniband, &settings, port->link.mtu);
    }
    return status;
}

/* only is NULL for all rules. */
static int gather_rules(MergedPlan *merged, const Config *config, const char *only)
{
    bool found = !only;
    int status = EXIT_FINE;

    for (size_t i = 0; status == EXIT_FINE && i < config_rule_count(config); i++) {
        const Rule *rule = config_rule(config, i);
        if (only && !streq(only, rule_name(rule)))
            continue;
        AUTO_SETTINGS settings = {0};
        AUTO_FREE char *source = xasprintf("rule %s", rule_name(rule));
        config_resolve_rule(rule, &settings);
        status = gather(merged, source, rule_wants_infiniband(rule), &settings, 0);
        found = true;
    }
    if (found)
        return status;
    log_error("The configuration has no rule named %s.", only);
    return EXIT_USAGE;
}

static int gather_plan(const Invocation *invocation, MergedPlan *merged)
{
    const char *rule = option_value(invocation, "rule");
    bool named = invocation->arguments.count > 0;
    AUTO_CONFIG *config = NULL;

    if (rule && named) {
        log_error("Name ports or a rule, not both.");
        return EXIT_USAGE;
    }
    int status = cli_load_config(invocation, &config);
    if (status == EXIT_FINE && !rule)
        status = gather_ports(merged, config, &invocation->arguments);
    /* Away from the NICs, as in a fleet's repository, the rules alone will do. */
    if (status == EXIT_FINE && !named && merged->sources.count == 0 && !merged->passed_infiniband)
        status = gather_rules(merged, config, rule);
    if (status != EXIT_FINE || merged->sources.count > 0)
        return status;

    if (merged->passed_infiniband)
        log_error("%s does not switch InfiniBand; try --vendor onyx.", merged->vendor->title);
    else
        log_error("Nothing is declared that concerns a switch: no profile, pfc or tos. \"rocectl export\" "
                  "writes a configuration from the present state.");
    return EXIT_USAGE;
}

/* The output is pasted into a switch's shell, so a name must not be able to end its command. */
static bool check_name(const char *option, const char *name)
{
    const char *rest = startswith(name, "ethernet ") ?: name;

    if (!isempty(rest) && rest[strspn(rest, NAME_CHARACTERS)] == 0)
        return true;
    log_error("--%s takes letters, digits and /.,_- only, not \"%s\"", option, name);
    return false;
}

static void add_general_notes(SwitchScript *script, const SwitchVendor *vendor, bool example_interface)
{
    if (script->plan->infiniband) {
        if (streq(script->switch_name, NAME_PLACEHOLDER))
            strv_add(&script->notes,
                     "Replace " NAME_PLACEHOLDER " with the switch's host name, or pass --switch-name.");
        return;
    }
    if (example_interface)
        strv_take(&script->notes, xasprintf("%s stands for each port to a host or another switch; name them "
                                            "with --interface.",
                                            vendor->interface));
    strv_add(&script->notes, script->plan->ecn
                                 ? "Every hop needs the same policy. ECN thresholds are starting values."
                                 : "Every hop needs the same policy.");
    /* A NIC whose firmware does DCBX keeps the switch's frames to itself. */
    const char *here = script->plan->dcbx ? "rocectl status" : "rocectl neighbors";
    if (vendor->lacks_dcbx || !script->plan->pfc)
        strv_take(&script->notes, xasprintf("Check with \"%s\" there.", vendor->verify));
    else
        strv_take(&script->notes,
                  xasprintf("Check with \"%s\" there, and with \"%s\" here.", vendor->verify, here));
}

static void print_as_text(const MergedPlan *merged, const SwitchScript *script, const char *summary)
{
    const char *comment = merged->vendor->comment;
    AUTO_FREE char *joined = strv_join(&merged->sources, ", ");
    AUTO_FREE char *sources = printable(joined);

    printf("%s %s, for %s\n%s %s\n", comment, merged->vendor->title, sources, comment, summary);
    printf("%s These lines were not tried on a switch. Review them first.\n", comment);
    VEC_FOREACH(what, &script->unconfirmed)
        printf("%s Syntax unconfirmed: %s.\n", comment, *what);
    if (script->unconfirmed.count == 0)
        printf("%s Syntax unconfirmed: none; it follows the vendor's manual.\n", comment);
    VEC_FOREACH(note, &script->notes)
        printf("%s %s\n", comment, *note);
    VEC_FOREACH(line, &script->lines)
        puts(*line);
}

static void print_as_json(const MergedPlan *merged, const SwitchScript *script, const char *summary)
{
    AUTO_JSON *root = json_new_object();

    json_set_string(root, "vendor", merged->vendor->name);
    json_set(root, "for", json_new_strv(&merged->sources));
    json_set_string(root, "summary", summary);
    json_set_bool(root, "tried_on_a_switch", false);
    json_set(root, "unconfirmed", json_new_strv(&script->unconfirmed));
    json_set(root, "notes", json_new_strv(&script->notes));
    json_set(root, "lines", json_new_strv(&script->lines));
    print_json(root);
}

static int run(const Invocation *invocation)
{
    const char *vendor_name = option_value(invocation, "vendor");
    CLEANUP(merged_plan_done) MergedPlan merged = {.vendor = switch_vendor_find(strempty(vendor_name))};
    AUTO_STRV interfaces = {0};
    CLEANUP(switch_script_done)
    SwitchScript script = {
        .plan = &merged.plan,
        .interfaces = &interfaces,
        .switch_name = option_value(invocation, "switch-name") ?: NAME_PLACEHOLDER,
    };

    if (!merged.vendor) {
        log_error("Name the switch's system with --vendor, one of: " VENDOR_NAMES);
        return EXIT_USAGE;
    }
    if (!check_name("switch-name", script.switch_name))
        return EXIT_USAGE;
    VEC_FOREACH(option, &invocation->options) {
        if (!streq(option->name, "interface"))
            continue;
        if (!check_name(option->name, option->value))
            return EXIT_USAGE;
        strv_add_unique(&interfaces, option->value);
    }
    bool example_interface = interfaces.count == 0;
    if (example_interface)
        strv_add(&interfaces, merged.vendor->interface);

    int status = gather_plan(invocation, &merged);
    if (status != EXIT_FINE)
        return status;
    (merged.plan.infiniband ? merged.vendor->infiniband : merged.vendor->ethernet)(&script);
    add_general_notes(&script, merged.vendor, example_interface);

    AUTO_FREE char *summary = switch_plan_describe(&merged.plan);
    (invocation->json ? print_as_json : print_as_text)(&merged, &script, summary);
    return EXIT_FINE;
}

const Verb verb_switch_config = {
    .name = "switch-config",
    .arguments = "[PORT...]",
    .summary = "Print the switch commands that match the configuration",
    .description =
        "It only prints. The lines were not tried on a switch; their comments say which syntax is\n"
        "unconfirmed.",
    .section = SECTION_NETWORK,
    .options =
        (const Option[]){
            {"vendor", "SYSTEM", "One of: " VENDOR_NAMES, 0, VENDOR_NAMES},
            {"interface", "NAME", "A port of the switch; may be repeated", 'i'},
            {"rule", "NAME", "For this rule, whether or not its ports are on this host"},
            {"switch-name", "NAME", "The switch's host name, for InfiniBand's subnet manager"},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
