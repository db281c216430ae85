#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/config/export.h"
#include "roced/host/process.h"
#include "roced/settings/dcb/dcb.h"
#include "roced/tools/qos/qos.h"

static int find_port(const char *name, Inventory *inventory, Port **ret)
{
    AUTO_STRV names = {0};
    AUTO_PORT_LIST ports = {0};
    strv_add(&names, name);
    int status = cli_select_ports(&names, inventory, &ports);
    if (status != EXIT_FINE)
        return status;

    if (ports.count > 1) {
        log_error("%s stands for several ports, and each has its own DCB settings; name one, such as %s.",
                  name, ports.items[0]->name);
        return EXIT_USAGE;
    }
    *ret = ports.items[0];
    return EXIT_FINE;
}

static int read_dcb(const Port *port, DcbState *ret)
{
    const char *lack = lacks_port_control(port, NULL);
    if (lack) {
        log_error("%s: cannot read DCB: %s.", port->name, lack);
        return -EOPNOTSUPP;
    }
    int r = dcb_get(port->link.name, ret);
    if (r >= 0 && (!ret->has_ets || !ret->has_pfc))
        r = -EOPNOTSUPP;
    if (r < 0)
        log_error_errno(r, "%s: cannot read DCB", port->name);
    return r;
}

/* The port need not be here, so that a script can be translated anywhere. */
static int emit_config(const Invocation *invocation, const char *name)
{
    AUTO_SETTINGS wanted = {0};
    DcbState dcb;
    bool is_here = dcb_get(name, &dcb) >= 0;
    if (qos_parse_flags(invocation, is_here ? &dcb : NULL, true, &wanted) < 0)
        return EXIT_USAGE;
    if (wanted.count == 0) {
        log_error("--emit-config translates flags that set something. For the port's state, use \"rocectl "
                  "export\".");
        return EXIT_USAGE;
    }

    AUTO_FREE char *yaml = export_wanted(name, &wanted);
    (void)fputs(yaml, stdout);
    return EXIT_FINE;
}

static int print_one_priority(const char *text, const DcbState *dcb)
{
    uint64_t priority = 0;
    if (parse_number(text, 10, &priority) < 0 || priority >= PRIORITIES) {
        log_error("--get_pfc: '%s' is not a priority from 0 to 7", text);
        return EXIT_USAGE;
    }
    printf("%u\n", dcb->pfc.pfc_en >> priority & 1U);
    return EXIT_FINE;
}

static void print_as_json(Port *port)
{
    static const char *const names[] = {
        "dcbx",         "trust",   "dscp-map",  "pfc",          "cable-length",
        "ets.prio-tc",  "ets.tsa", "ets.share", "ets.max-rate", "buffers.prio-buffer",
        "buffers.size",
    };
    AUTO_JSON *object = json_new_object();
    AUTO_TARGET target;
    target_init(&target, port, NULL);

    json_set_string(object, "name", port->name);
    for (size_t i = 0; i < ELEMENTSOF(names); i++) {
        AUTO_VALUE value = {0};
        bool known = target_read(&target, names[i], &value) >= 0;
        json_set(object, names[i], known ? value_to_json(key_find(names[i], NULL), &value) : NULL);
    }
    print_json(object);
}

static int print_result(const Invocation *invocation, Port *port, const Settings *wanted)
{
    DcbState dcb;
    if (read_dcb(port, &dcb) < 0)
        return EXIT_TROUBLE;

    /* The device holds these shares, as was checked, but OFED restates them. */
    const Setting *share = settings_find(wanted, "ets.share");
    for (unsigned tc = 0; share && tc < PRIORITIES; tc++)
        dcb.ets.tc_tx_bw[tc] = share->want.each[tc];

    if (option_given(invocation, "get_pfc"))
        return print_one_priority(option_value(invocation, "get_pfc"), &dcb);
    if (invocation->json)
        print_as_json(port);
    else if (!option_given(invocation, "specific_pfc"))
        qos_print(&dcb, option_given(invocation, "all"));
    return EXIT_FINE;
}

static int run(const Invocation *invocation)
{
    if (option_given(invocation, "version")) {
        puts("rocectl " ROCED_VERSION);
        return EXIT_FINE;
    }

    const Strv *arguments = &invocation->arguments;
    const char *name = option_value(invocation, "interface");
    if (arguments->count != (name ? 0 : 1)) {
        log_error("Name one interface, as in \"rocectl qos -i ens1f0np0\".");
        return EXIT_USAGE;
    }
    name = name ?: arguments->items[0];
    if (option_given(invocation, "emit-config"))
        return emit_config(invocation, name);

    AUTO_INVENTORY inventory = {0};
    AUTO_SETTINGS wanted = {0};
    Port *port = NULL;
    DcbState dcb;
    int status = find_port(name, &inventory, &port);
    if (status != EXIT_FINE)
        return status;
    if (read_dcb(port, &dcb) < 0)
        return EXIT_TROUBLE;
    if (qos_parse_flags(invocation, &dcb, false, &wanted) < 0)
        return EXIT_USAGE;

    if (!invocation->json && daemon_is_running("", "lldpad"))
        puts("****** WARNING: lldpad service is running and may overwrite your settings ******\n");
    status = wanted.count > 0 ? qos_write(port, &wanted) : EXIT_FINE;
    return status != EXIT_FINE ? status : print_result(invocation, port, &wanted);
}

const Verb verb_qos = {
    .name = "qos",
    .arguments = "[PORT]",
    .summary = "Show or set a port's DCB as mlnx_qos does",
    .description =
        "Takes mlnx_qos's flags and prints its text. A LIST has eight values with commas between them.\n"
        "A key that the configuration manages is written only under a hold.",
    .section = SECTION_OPERATE,
    .options =
        (const Option[]){
            {"interface", "PORT", "The port", 'i'},
            {"dcbx", "MODE", "Who controls DCBX: os or fw", 'd', "os fw get"},
            {"trust", "FIELD", "What gives a packet its priority: dscp or pcp", 0, "dscp pcp"},
            {"dscp2prio", "COMMAND", "set,DSCP,PRIORITY or del,DSCP,PRIORITY or flush; may be repeated"},
            {"pfc", "LIST", "1 or 0 for each priority", 'f'},
            {"specific_pfc", "LIST", "The same, with x for no change, and no output", 'F'},
            {"get_pfc", "PRIORITY", "Print only 1 or 0 for this priority", 'P'},
            {"cable_len", "METRES", "The cable's length"},
            {"prio_tc", "LIST", "Each priority's traffic class", 'p'},
            {"tsa", "LIST", "Each class's algorithm: strict, ets or vendor", 's'},
            {"tcbw", "LIST", "Each ets class's share, in percent", 't'},
            {"ratelimit", "LIST", "Each class's limit in Gbit/s, or 0", 'r'},
            {"prio2buffer", "LIST", "Each priority's receive buffer"},
            {"buffer_size", "LIST", "Each receive buffer's size, in bytes"},
            {"all", NULL, "Also show the classes that no priority uses", 'a'},
            {"emit-config", NULL, "Print the flags as a configuration, and write nothing"},
            {"version", NULL, "Print the version"},
            {0},
        },
    .takes_json = true,
    .needs_no_config = true,
    .run = run,
};
