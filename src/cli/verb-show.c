#include "roced/cli/common.h"
#include "roced/cli/listing.h"
#include "roced/cli/output.h"
#include "roced/cli/show-view.h"
#include "roced/kernel/module.h"
#include "roced/report/stamp.h"
#include "roced/settings/group.h"

/* port is NULL for the host. */
static void add_settings(json_object *object, Port *port)
{
    AUTO_TARGET target = {0};
    AUTO_SETTINGS actual = {0};
    target_init(&target, port, NULL);
    target_read_all(&target, &actual);

    json_object *settings = json_set(object, "settings", json_new_array());
    VEC_FOREACH(setting, &actual) {
        json_object *entry = json_push(settings, json_new_object());
        json_set_string(entry, "key", setting->name);
        json_set(entry, "have", setting->known ? value_to_json(setting->key, &setting->have) : NULL);
        json_set_string(entry, "detail", strempty(setting->detail));
    }
}

static json_object *port_to_json(Port *port)
{
    json_object *object = json_new_object();
    json_set_string(object, "name", port->name);
    json_set_number(object, "ifindex", (uint64_t)port->link.ifindex);
    json_set_string(object, "pci", port->pci);
    json_object *rdma = json_set(object, "rdma", json_new_array());
    VEC_FOREACH(device, &port->rdma)
        json_push(rdma, json_new_string(device->device));

    Listing listing;
    listing_read_state(HOST_ROOT, port, &listing);
    listing_add_state(object, &listing);
    add_settings(object, port);
    return object;
}

static json_object *host_to_json(void)
{
    json_object *object = json_new_object();
    AUTO_FREE char *release = NULL;
    (void)kernel_release(HOST_ROOT, &release);
    json_set_string(object, "kernel", release);
    add_settings(object, NULL);
    return object;
}

static int run(const Invocation *invocation)
{
    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};
    int status = cli_select_ports(&invocation->arguments, &inventory, &ports);
    if (status != EXIT_FINE)
        return status;

    AUTO_JSON *result = json_new_object();
    stamp_description(result);
    json_object *array = json_set(result, "ports", json_new_array());
    VEC_FOREACH(port, &ports)
        json_push(array, port_to_json(*port));

    if (invocation->json) {
        json_set(result, "host", host_to_json());
        print_json(result);
    } else {
        view_actual_values(result);
    }
    return EXIT_FINE;
}

const Verb verb_show = {
    .name = "show",
    .arguments = "[PORT...]",
    .summary = "Show every actual value of a port, declared or not",
    .section = SECTION_OPERATE,
    .takes_json = true,
    .run = run,
};
