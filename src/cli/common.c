#include "roced/cli/common.h"

#include <strings.h>

#include "roced/base/log.h"
#include "roced/cli/description.h"

int cli_load_config(const Invocation *invocation, Config **ret)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    int r = config_load(&invocation->search, ret, &diagnostics);
    AUTO_FREE char *text = diagnostics_format(&diagnostics);
    (void)fputs(text, stderr);
    return r < 0 ? EXIT_USAGE : EXIT_FINE;
}

static bool is_wanted(const Port *port, const Strv *names)
{
    if (port->presence == PORT_GONE)
        return false;
    VEC_FOREACH(name, names)
        if (port_is_called(port, *name))
            return true;
    return names->count == 0 && port_is_rdma_capable(port);
}

static bool is_known(const Inventory *inventory, const char *name)
{
    VEC_FOREACH(port, &inventory->ports)
        if ((*port)->presence != PORT_GONE && port_is_called(*port, name))
            return true;
    return false;
}

/* The daemon remembers the names of ports that have vanished, or gone into a container. */
static int recall_name(Inventory *inventory, const char *name)
{
    AUTO_BUS *bus = NULL;
    AUTO_JSON *description = NULL;
    if (client_connect(&bus) >= 0)
        (void)description_from_daemon(bus, &(Strv){0}, &description);

    JSON_FOREACH(listed, json_get(description, "ports")) {
        if (!streq(json_get_string(listed, "name"), name))
            continue;
        Port *port = inventory_remember(inventory, json_get_string(listed, "pci"),
                                        (unsigned)json_get_number(listed, "port"));
        if (port->presence == PORT_GONE) {
            log_error("%s (%s) has vanished.", name, port->pci);
            return EXIT_DIFFERS;
        }
        strv_add(&port->link.altnames, name);
        return EXIT_FINE;
    }
    log_error("No port is called %s. \"rocectl list\" shows the ports.", name);
    return EXIT_USAGE;
}

int cli_select_ports(const Strv *names, Inventory *inventory, PortList *ret)
{
    int r = inventory_scan(inventory);
    if (r < 0) {
        log_error_errno(r, "Cannot list the network interfaces");
        return EXIT_TROUBLE;
    }
    inventory_add_borrowed(inventory);

    VEC_FOREACH(name, names) {
        int status = is_known(inventory, *name) ? EXIT_FINE : recall_name(inventory, *name);
        if (status != EXIT_FINE)
            return status;
    }

    VEC_FOREACH(port, &inventory->ports)
        if (is_wanted(*port, names))
            VEC_PUSH(ret, *port);
    if (ret->count > 1)
        qsort(ret->items, ret->count, sizeof(Port *), port_compare_names);
    return EXIT_FINE;
}

bool cli_confirm(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *raw = xvasprintf(format, arguments), *question = printable(raw);
    va_end(arguments);

    if (!isatty(STDIN_FILENO)) {
        log_error("%s There is no terminal to ask on; pass --yes.", question);
        return false;
    }

    char answer[16];
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s [y/N] ", question);
    if (!fgets(answer, sizeof(answer), stdin))
        return false;
    const char *word = strip(answer);
    return strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0;
}
