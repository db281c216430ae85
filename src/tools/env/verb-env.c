#include "roced/base/log.h"
#include "roced/cli/output.h"
#include "roced/cli/port-qos.h"
#include "roced/cli/select.h"
#include "roced/report/env.h"

#define CONSUMER_NAMES "nccl ucx nvshmem libfabric ceph perftest nvme lustre"

typedef struct Request {
    const Consumer *consumer;
    const Strv *names;
    GidFilter filter;
    bool selecting;
    Inventory inventory;
} Request;

static void request_done(Request *request)
{
    inventory_done(&request->inventory);
}

/* Returns why there is none, or NULL. */
static char *choose_gid(const Request *request, unsigned roce_version, EnvPort *port)
{
    const RdmaPort *rdma = &port->port->rdma.items[0];
    GidFilter filter = gid_filter_for_names(request->filter, &request->inventory, port->port, request->names);
    AUTO_GID_TABLE table = {0};

    if (!filter.roce_version && !rdma->infiniband)
        filter.roce_version = roce_version;
    int r = gid_table_read(RDMA_CLASS_DIR, rdma, &table);
    if (r < 0)
        return xasprintf("its GID table cannot be read: %s", strerror(-r));
    const Gid *best = gid_choose(&table, &filter);
    if (!best)
        return gid_explain_none(&table, &filter);
    port->has_gid = true;
    port->gid = *best;
    return NULL;
}

static void warn_if_lossy(const Port *port, const PortQos *qos)
{
    PathVerdict verdict = path_verdict(&qos->path);

    if (qos->tos != TOS_NONE && (verdict == PATH_LOSSY_PRIORITY || verdict == PATH_NO_BUFFER)) {
        AUTO_FREE char *way = path_describe(&qos->path);
        log_warning("%s is lossy: %s.", port->name, way);
    }
}

/* A port that cannot be used fails the command if it was named, and is passed over otherwise. */
static int add_port(const Request *request, Port *port, EnvPorts *ports)
{
    AUTO_FREE char *obstacle = NULL;
    EnvPort entry = {.port = port, .tos = TOS_NONE};

    if (env_port_usable(port)) {
        PortQos qos = port_read_qos(port);
        if (qos.tos_denied) {
            log_error("%s: reading the ToS takes root, or a running roced that manages the port.",
                      port->name);
            return EXIT_TROUBLE;
        }
        warn_if_lossy(port, &qos);
        entry.tos = qos.tos;
        obstacle = choose_gid(request, qos.roce_version, &entry);
        if (!request->consumer->needs_gid && !request->selecting)
            string_set(&obstacle, NULL);
    } else if (port->presence != PORT_PRESENT) {
        obstacle = xstrdup("it is in another network namespace");
    } else if (port->rdma.count > 0) {
        obstacle = xasprintf("a program's settings cannot hold the name %s", port->rdma.items[0].device);
    } else {
        obstacle = xstrdup("it has no RDMA device");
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

static bool lacks_tos(const EnvPort *port)
{
    return port->tos == TOS_NONE && !port->port->infiniband;
}

/* If some ports have a ToS, those without one are taken to be for management. */
static void drop_ports_without_tos(EnvPorts *ports)
{
    bool any = false;

    VEC_FOREACH(port, ports)
        any |= port->tos != TOS_NONE;
    for (size_t i = 0; any && i < ports->count;) {
        if (lacks_tos(&ports->items[i])) {
            log_warning("Leaving out %s: it has no ToS. Name it to use it anyway.",
                        ports->items[i].port->name);
            VEC_REMOVE(ports, i);
        } else {
            i++;
        }
    }
}

static void warn_of_gaps(const Request *request, EnvPorts *ports)
{
    VEC_FOREACH(port, ports) {
        if (lacks_tos(port))
            log_warning("%s has no ToS set; see \"profile\" in roce.yaml(5).", port->port->name);
        if (request->consumer->needs_gid && port->gid.roce_version != 0 && gid_is_link_local(&port->gid))
            log_warning("%s has no routable address, so GID index %u is link-local.", port->port->name,
                        port->gid.index);
    }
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
        json_set(object, "gid_index", port->has_gid ? json_object_new_uint64(port->gid.index) : NULL);
    }
    print_json(root);
}

static int print_settings(const Request *request, EnvPorts *ports, bool json)
{
    const Consumer *consumer = request->consumer;
    AUTO_FREE char *subnet = subnet_of(&request->filter);
    AUTO_ENV env = env_for(consumer, ports, subnet);

    if (env.conflicts.count > 0) {
        log_error("No one setting of %s fits: %s. Name the ports to use.", consumer->name,
                  env.conflicts.items[0]);
        return EXIT_DIFFERS;
    }
    warn_of_gaps(request, ports);
    if (json) {
        print_as_json(consumer, ports, &env);
    } else {
        AUTO_FREE char *text = env_format(&env, consumer->syntax);
        printf("%s", text);
    }
    return EXIT_FINE;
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

    int status = cli_select_ports(request.names, &request.inventory, &candidates);
    for (size_t i = 0; status == EXIT_FINE && i < candidates.count; i++)
        status = add_port(&request, candidates.items[i], &ports);
    if (status != EXIT_FINE)
        return status;
    if (request.names->count == 0)
        drop_ports_without_tos(&ports);
    if (ports.count == 0) {
        log_error("This host has no RDMA port that %s could use.", request.consumer->name);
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
            {"select", "WHAT", OPTION_SELECT_HELP, 's', OPTION_SELECT_CHOICES},
            {0},
        },
    .takes_json = true,
    .run = run,
};
