#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/config/quantity.h"
#include "roced/device/adapter.h"
#include "roced/tools/fabric/format.h"

#define BASELINE_SIZE_LIMIT (256U << 20)

static void print_nodes(const Fabric *fabric)
{
    AUTO_TABLE *table = table_new("NODE", "KIND", ">LID", "GUID", "UNUSED PORTS", NULL);
    VEC_FOREACH(node, &fabric->nodes) {
        AUTO_TEXT unused = {0};
        VEC_FOREACH(link, &fabric->links)
            if (link->a.node == node && !link->b.node && !link_has_problem(link)) {
                text_separate(&unused, ",");
                text_addf(&unused, "%u", link->a.port);
            }

        AUTO_FREE char *guid = guid_format(node->guid);
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", node->name);
        row_set(row, 1, COLOUR_NONE, "%s", fabric_node_kind_name(node->kind));
        row_set(row, 2, COLOUR_NONE, "%u", node->lid);
        row_set(row, 3, COLOUR_NONE, "%s", guid);
        row_set(row, 4, COLOUR_NONE, "%s", text_string(&unused));
    }
    table_print(table);
    putchar('\n');
}

static void add_link_row(Table *table, const FabricLink *link)
{
    AUTO_FREE char *peer = link->b.node ? xasprintf("%s [%u]", link->b.node->name, link->b.port) : NULL;
    AUTO_FREE char *mode = link->b.node ? link_mode_format(link->mode) : NULL;
    AUTO_FREE char *problems = link_describe_problems(link);
    bool counted = link->a.counters.known && link->b.counters.known;

    Row *row = table_row(table);
    row_set(row, 0, COLOUR_NONE, "%s [%u]", link->a.node->name, link->a.port);
    row_set(row, 1, COLOUR_NONE, "%s", strempty(peer));
    row_set(row, 2, COLOUR_NONE, "%s", strempty(mode));
    if (link_has_problem(link))
        row_set(row, 3, COLOUR_BAD, "%s", problems);
    else
        row_set(row, 3, counted ? COLOUR_GOOD : COLOUR_WARN, "%s", counted ? "ok" : "up; counters unknown");
}

static void print_fabric(const Fabric *fabric, bool quiet)
{
    size_t hosts = 0, switches = 0, links = 0, troubled = 0;
    VEC_FOREACH(node, &fabric->nodes) {
        hosts += node->kind == FABRIC_HOST;
        switches += node->kind == FABRIC_SWITCH;
    }
    AUTO_TABLE *table = table_new("FROM", "TO", "RATE", "STATUS", NULL);
    VEC_FOREACH(link, &fabric->links) {
        links += link->b.node != NULL;
        troubled += link_has_problem(link);
        if (link_has_problem(link) || (link->b.node && !quiet))
            add_link_row(table, link);
    }

    if (!quiet)
        print_nodes(fabric);
    if (!quiet || troubled > 0) {
        table_print(table);
        putchar('\n');
    }
    AUTO_FREE char *raw = subnet_manager_describe(&fabric->manager), *manager = printable(raw);
    printf("Subnet manager: %s%s%s.\n", colour_on(fabric->manager.master ? COLOUR_NONE : COLOUR_BAD), manager,
           colour_off());
    printf("%zu host%s, %zu switch%s, %zu link%s up; %zu in trouble.\n", hosts, hosts == 1 ? "" : "s",
           switches, switches == 1 ? "" : "es", links, links == 1 ? "" : "s", troubled);
}

/* By its RDMA device, as DEVICE:PORT, or by any name of its interface. */
static bool is_called(const LocalPort *local, const char *name, const Inventory *inventory)
{
    AUTO_FREE char *full = xasprintf("%s:%u", local->device, local->number);
    if (streq(name, local->device) || streq(name, full))
        return true;
    VEC_FOREACH(port, &inventory->ports)
        VEC_FOREACH(rdma, &(*port)->rdma)
            if (streq(rdma->device, local->device) && rdma->number == local->number &&
                port_is_called(*port, name))
                return true;
    return false;
}

/* An active port if there is one, else any with a link. */
static int choose_origin(const char *name, LocalPort *ret)
{
    AUTO_INVENTORY inventory = {0};
    if (name)
        (void)inventory_scan(&inventory);

    AUTO_LOCAL_PORTS ports = local_ports_list();
    const LocalPort *best = NULL;
    VEC_FOREACH(port, &ports)
        if ((!name || is_called(port, name, &inventory)) && (!best || port->state > best->state))
            best = port;

    if (!best && name) {
        log_error("No InfiniBand port is called %s. \"rocectl list\" shows the ports.", name);
        return EXIT_USAGE;
    }
    if (!best) {
        log_error("This host has no InfiniBand port. On Ethernet, \"rocectl neighbors\" shows the switch.");
        return EXIT_TROUBLE;
    }
    if (best->physical_state != PHYSICAL_STATE_LINK_UP) {
        log_error("%s:%u has no link, so there is no subnet to see.", best->device, best->number);
        return EXIT_TROUBLE;
    }
    *ret = *best;
    return EXIT_FINE;
}

static int read_baseline(const char *path, json_object **ret)
{
    AUTO_FREE char *text = NULL;
    int r = file_read(path, BASELINE_SIZE_LIMIT, &text, NULL);
    if (r < 0)
        return log_error_errno(r, "Cannot read %s", path);
    *ret = json_tokener_parse(text);
    if (json_length(json_get(*ret, "links")) > 0)
        return 0;
    log_error("%s is not the output of \"rocectl fabric --json\".", path);
    return -EBADMSG;
}

/* Logs its error. The caller frees the baseline. */
static int read_criteria(const Invocation *invocation, FabricCriteria *criteria)
{
    const char *errors = option_value(invocation, "tolerate"), *rate = option_value(invocation, "min-rate");
    const char *baseline = option_value(invocation, "baseline");
    if (errors && parse_number(errors, 10, &criteria->tolerated_errors) < 0) {
        log_error("--tolerate takes a number of errors, not \"%s\".", errors);
        return -EINVAL;
    }
    if (rate && quantity_parse(rate, UNIT_KBIT, &criteria->min_rate)) {
        log_error("--min-rate takes a rate such as 100Gbit, not \"%s\".", rate);
        return -EINVAL;
    }
    return baseline ? read_baseline(baseline, &criteria->baseline) : 0;
}

static void criteria_done(FabricCriteria *criteria)
{
    json_object_put(criteria->baseline);
}

static int run(const Invocation *invocation)
{
    bool dot = option_given(invocation, "dot");
    if (invocation->arguments.count > 1 || (dot && invocation->json)) {
        log_error(dot && invocation->json ? "Choose one of --dot and --json."
                                          : "Name one port to look from.");
        return EXIT_USAGE;
    }
    CLEANUP(criteria_done) FabricCriteria criteria = {0};
    if (read_criteria(invocation, &criteria) < 0)
        return EXIT_USAGE;

    if (fabric_unavailable()) {
        log_error("Cannot ask the subnet: %s.", fabric_unavailable());
        return EXIT_TROUBLE;
    }

    LocalPort origin;
    int status = choose_origin(invocation->arguments.count ? invocation->arguments.items[0] : NULL, &origin);
    if (status != EXIT_FINE)
        return status;

    AUTO_FABRIC fabric = {0};
    int r = fabric_discover(&origin, REACH_SUBNET, &fabric);
    if (r < 0) {
        log_error("Cannot discover the subnet from %s:%u. %s", origin.device, origin.number,
                  r == -EACCES ? "That takes root, the module ib_umad, and a port that is no VF."
                               : "Its nodes do not answer; they may ask for an M_Key.");
        return EXIT_TROUBLE;
    }
    fabric_judge(&fabric, &criteria);

    if (dot) {
        AUTO_FREE char *graph = fabric_to_dot(&fabric);
        (void)fputs(graph, stdout);
    } else if (invocation->json) {
        AUTO_JSON *json = fabric_to_json(&fabric);
        print_json(json);
    } else
        print_fabric(&fabric, option_given(invocation, "quiet"));
    return fabric_is_healthy(&fabric) ? EXIT_FINE : EXIT_DIFFERS;
}

const Verb verb_fabric = {
    .name = "fabric",
    .arguments = "[PORT]",
    .summary = "Show an InfiniBand subnet, and the links that are in trouble",
    .description = "Looks from PORT, or from the first active InfiniBand port. Needs root; changes nothing.",
    .section = SECTION_HOST,
    .options =
        (const Option[]){
            {"quiet", NULL, "Show only what is in trouble", 'q'},
            {"dot", NULL, "Print a graph for Graphviz"},
            {"min-rate", "RATE", "Call every link below this slow, as in 100Gbit"},
            {"tolerate", "COUNT", "Overlook error counters up to this value"},
            {"baseline", "FILE", "Expect the links of an earlier --json to be up"},
            {0},
        },
    .takes_json = true,
    .run = run,
};
