#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/cli/output.h"
#include "roced/cli/port-qos.h"
#include "roced/cli/select.h"
#include "roced/report/env.h"

#define CONSUMER_NAMES "nccl ucx nvshmem libfabric mooncake ceph perftest nvme spdk lustre"

typedef struct Request {
    const Consumer *consumer;
    const Strv *names;
    Config *config;
    const Rule *rule; /* or NULL */
    GidFilter filter;
    bool selecting;
    Inventory inventory;
} Request;

static void request_done(Request *request)
{
    inventory_done(&request->inventory);
    config_free(request->config);
}

/* Returns why it has no GID, or NULL. */
static char *read_origin(const Request *request, unsigned roce_version, EnvPort *entry)
{
    const Port *port = entry->port;
    AUTO_STRV named =
        request->rule ? rule_named_uppers(request->rule, port) : port_named_uppers(port, request->names);
    GidFilter filter = request->filter;
    char *why = NULL;

    if (!filter.roce_version && !port->infiniband)
        filter.roce_version = roce_version;
    int r = origin_read(port, &named, filter, &entry->origin, &why);
    env_port_read_role(entry);
    return r < 0 ? xasprintf("its GID table cannot be read: %s", strerror(-r)) : why;
}

static char *why_unusable(const Port *port)
{
    if (port->presence != PORT_PRESENT)
        return xstrdup("it is in another network namespace");
    if (port->rdma.count > 0)
        return xasprintf("a program's settings cannot hold the name %s", port->rdma.items[0].device);
    return xstrdup("it has no RDMA device");
}

/* A port that cannot be used fails the command if it was named, and is passed over otherwise. */
static int add_port(const Request *request, Port *port, EnvPorts *ports)
{
    AUTO_FREE char *obstacle = NULL;
    EnvPort entry = {.port = port};

    if (env_port_usable(port)) {
        PortQos qos = port_read_qos(port);
        if (qos.tos_denied && !port->borrowed) {
            log_error("%s: reading the ToS takes root, or a running roced that manages the port.",
                      port->name);
            return EXIT_TROUBLE;
        }
        entry.tos = qos.tos;
        entry.service_level = path_advised_service_level(&qos.path);
        obstacle = read_origin(request, qos.roce_version, &entry);
        if (!request->consumer->needs_gid && !request->selecting)
            string_set(&obstacle, NULL);
        /* Its fellow leg has the GIDs. */
        if (obstacle && port->link.standby)
            return EXIT_FINE;
    } else {
        obstacle = why_unusable(port);
    }

    if (!obstacle) {
        VEC_PUSH(ports, entry);
    } else if (request->names->count > 0) {
        log_error("Cannot use %s: %s", port->name, obstacle);
        return EXIT_DIFFERS;
    } else {
        log_warning("Leaving out %s: %s", port->name, obstacle);
    }
    return EXIT_FINE;
}

static void warn_if_lossy(const EnvPort *entry, Port *port)
{
    PortQos qos = port_read_qos(port);
    path_start_at(&qos.path, &entry->origin);

    if (path_misses_pfc(&qos.path)) {
        AUTO_FREE char *way = path_describe(&qos.path);
        log_warning("%s is lossy: %s.", port->name, way);
    }
}

static void warn_of_gaps(const Request *request, const EnvPorts *ports)
{
    bool roce = false, infiniband = false;

    VEC_FOREACH(entry, ports) {
        const Port *port = entry->port;
        const Origin *origin = &entry->origin;
        roce |= !port->infiniband;
        infiniband |= port->infiniband;

        if (origin->state == ORIGIN_NO_ADDRESS && request->consumer->needs_gid)
            log_warning("%s has no routable address, so GID index %u is link-local.", origin->interface,
                        origin->gid.index);
        else if (origin_shortcoming(origin))
            log_warning("%s: %s.", port->infiniband ? port->name : origin->interface,
                        origin_shortcoming(origin));
        if (port->infiniband)
            continue;
        if (entry->tos == TOS_NONE && port->borrowed)
            log_warning(
                "%s: the ToS cannot be read from this network namespace; take it from the host's " ENV_PATH
                ".",
                port->name);
        else if (entry->tos == TOS_NONE && entry->service_level == PRIORITY_UNKNOWN)
            log_warning("%s has no ToS set; see \"profile\" in roce.yaml(5).", port->name);
        warn_if_lossy(entry, inventory_find_id(&request->inventory, port->id));
    }
    if (roce && infiniband)
        log_warning("These ports are partly InfiniBand and partly RoCE, and the settings apply to both.");
}

/* The subnet to hand to a program that looks for a GID by itself, or NULL. */
static char *subnet_of(const GidFilter *filter)
{
    return filter->prefix_length > 0 ? gid_filter_format_subnet(filter) : NULL;
}

static void print_as_json(const Consumer *consumer, EnvPorts *ports, Env *env)
{
    AUTO_JSON *root = json_new_object();

    json_set_string(root, "for", consumer->name);
    json_object *settings = json_set(root, "settings", json_new_object());
    VEC_FOREACH(setting, &env->settings)
        json_set_string(settings, setting->name, setting->value);

    json_object *array = json_set(root, "ports", json_new_array());
    VEC_FOREACH(port, ports) {
        json_object *object = json_push(array, json_new_object());
        json_set_string(object, "name", port->port->name);
        json_set_string(object, "device", port->port->rdma.items[0].device);
        json_set_number(object, "port", port->port->rdma.items[0].number);
        json_set(object, "tos", port->tos == TOS_NONE ? NULL : json_object_new_int(port->tos));
        json_set(object, "gid_index",
                 port->origin.has_gid ? json_object_new_uint64(port->origin.gid.index) : NULL);
        json_set(object, "service_level",
                 port->service_level == PRIORITY_UNKNOWN ? NULL : json_object_new_int(port->service_level));
        json_set_string(object, "interface", isempty(port->origin.interface) ? NULL : port->origin.interface);
    }
    print_json(root);
}

static int print_settings(const Request *request, EnvPorts *ports, bool json)
{
    const Consumer *consumer = request->consumer;
    AUTO_FREE char *subnet = subnet_of(&request->filter);
    AUTO_ENV env = env_for(consumer, ports, subnet);

    if (env.conflicts.count > 0) {
        log_error("No one setting of %s fits: %s. Name the ports to use, or a --rule.", consumer->name,
                  env.conflicts.items[0]);
        return EXIT_DIFFERS;
    }
    warn_of_gaps(request, ports);
    VEC_FOREACH(warning, &env.warnings)
        log_warning("%s.", *warning);
    if (json) {
        print_as_json(consumer, ports, &env);
    } else {
        AUTO_FREE char *text = env_format(&env, consumer->syntax);
        printf("%s", text);
    }
    return EXIT_FINE;
}

static int find_rule(const Invocation *invocation, Request *request)
{
    const char *name = option_value(invocation, "rule");
    if (!name)
        return EXIT_FINE;
    if (request->names->count > 0) {
        log_error("Name ports or a rule, not both.");
        return EXIT_USAGE;
    }

    int status = cli_load_config(invocation, &request->config);
    if (status != EXIT_FINE)
        return status;
    for (size_t i = 0; i < config_rule_count(request->config); i++)
        if (streq(rule_name(config_rule(request->config, i)), name)) {
            request->rule = config_rule(request->config, i);
            return EXIT_FINE;
        }
    log_error("The configuration has no rule named %s.", name);
    return EXIT_USAGE;
}

static int run(const Invocation *invocation)
{
    const char *name = option_value(invocation, "for");
    CLEANUP(request_done)
    Request request = {
        .consumer = name ? consumer_find(name) : NULL,
        .names = &invocation->arguments,
        .selecting = option_given(invocation, "select"),
    };
    AUTO_PORT_LIST candidates = {0};
    AUTO_ENV_PORTS ports = {0};

    if (!request.consumer) {
        log_error("Name the program with --for, one of: " CONSUMER_NAMES);
        return EXIT_USAGE;
    }
    if (option_gid_filter(invocation, &request.filter) < 0)
        return EXIT_USAGE;

    int status = find_rule(invocation, &request);
    if (status == EXIT_FINE)
        status = cli_select_ports(request.names, &request.inventory, &candidates);
    for (size_t i = 0; status == EXIT_FINE && i < candidates.count; i++)
        if (!request.rule || rule_matches(request.rule, candidates.items[i]))
            status = add_port(&request, candidates.items[i], &ports);
    if (status != EXIT_FINE)
        return status;

    AUTO_STRV reasons = {0};
    env_choose_ports(&ports, request.names->count > 0, &reasons);
    VEC_FOREACH(reason, &reasons)
        log_warning("Leaving out %s. Name it to use it anyway.", *reason);
    if (ports.count == 0) {
        log_error("%s has no RDMA port that %s could use.", request.rule ? "That rule" : "This host",
                  request.consumer->name);
        return EXIT_DIFFERS;
    }
    return print_settings(&request, &ports, invocation->json);
}

const Verb verb_env = {
    .name = "env",
    .arguments = "[PORT...]",
    .summary = "Print an application's settings for these ports",
    .description = "Devices, ToS and GID index come from the live state, in the program's own syntax.\n"
                   "Example: eval \"$(rocectl env --for nccl)\"",
    .section = SECTION_NETWORK,
    .options =
        (const Option[]){
            {"for", "PROGRAM", "One of: " CONSUMER_NAMES, 0, CONSUMER_NAMES},
            {"rule", "NAME", "For the ports of this rule"},
            {"select", "WHAT", OPTION_SELECT_HELP, 's', OPTION_SELECT_CHOICES},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
