#include "roced/tools/export/tuning.h"

#include <ctype.h>

#include "roced/config/export.h"
#include "roced/device/accel.h"
#include "roced/device/firmware.h"
#include "roced/device/vendor-tool.h"
#include "roced/host/process.h"
#include "roced/kernel/irq.h"
#include "roced/settings/group.h"

static void note(const Port *port, Strv *notes, const char *what, const char *why)
{
    AUTO_FREE char *line = xasprintf("%s: %s is left out: %s", port->name, what, why);
    strv_take(notes, printable(line));
}

static bool port_has(const Port *port, const char *name)
{
    const Group *group = NULL;
    const Key *key = key_find(name, &group);
    return !group->lacks(port, key);
}

void tuning_find_irqs(const char *root, const Port *port, Settings *state, Strv *notes)
{
    CpuSet used, online, local;
    if (irqs_were_moved(root, port->pci) <= 0 || daemon_is_running(root, "irqbalance") ||
        irqs_get_cpus(root, port->pci, &used) < 0 || cpus_online(root, &online) < 0)
        return;

    cpu_set_intersect(&used, &online);
    if (cpu_set_equal(&used, &online)) {
        note(
            port, notes, "the CPU of each queue's interrupt",
            "irq-affinity only confines them, and these use every CPU; keep its command in an on-ready unit");
        return;
    }
    /* The word gives all ports one rule, and suits other hosts. */
    bool is_local = cpus_local(root, port->pci, &local) >= 0 && cpu_set_equal(&used, &local);
    export_keep(state, "irq-affinity", (Value){.text = is_local ? xstrdup("local") : cpu_set_format(&used)});
}

/* A script's write begins with the same read, so what always fails cannot have got through either. */
static bool is_out_of_reach(int r, const char *error)
{
    return r == -ENOPKG || (r == -EIO && !strcasestr(error, "semaphore") && !strcasestr(error, "busy"));
}

void tuning_find_accel(const Port *port, Settings *state, Strv *notes)
{
    if (!port_has(port, "accel.any"))
        return;

    AUTO_ACCEL_FIELDS fields = {0};
    AUTO_FREE char *error = NULL;
    int r = accel_get(port->pci, &fields, &error);
    if (r < 0 && !is_out_of_reach(r, error))
        note(port, notes, "accel", error);

    /* No tool tells the defaults. Some firmware starts with the roce_* switches on, so 0 counts there too. */
    VEC_FOREACH(field, &fields) {
        AUTO_FREE char *name = xasprintf("accel.%s", field->name);
        if (field->value != 0 || startswith(field->name, "roce_"))
            export_keep(state, name, (Value){.number = field->value});
    }
}

/* The key for a parameter, or NULL if it belongs to the card's other port. */
static char *firmware_key(const Port *port, const char *name)
{
    size_t length = strlen(name);
    if (length <= 3 || strncmp(name + length - 3, "_P", 2) != 0 || !isdigit((unsigned char)name[length - 1]))
        return xasprintf("firmware.%s", name);

    AUTO_FREE char *general = xasprintf("%.*sn", (int)length - 1, name);
    AUTO_FREE char *own = firmware_parameter_name(port, general);
    return streq(own, name) ? xasprintf("firmware.%s", general) : NULL;
}

void tuning_find_firmware(const Port *port, Settings *state, Strv *notes)
{
    if (!port_has(port, "firmware.ANY"))
        return;

    AUTO_FIRMWARE_TABLE table = {0};
    AUTO_FREE char *error = NULL;
    if (firmware_query(port->pci, &(Strv){0}, VENDOR_TOOL_TIMEOUT, &table, &error) < 0)
        note(port, notes, "firmware", error);
    else if (table.partial)
        note(port, notes, "a part of firmware", "the tool could not read every parameter");

    VEC_FOREACH(parameter, &table.parameters) {
        AUTO_FREE char *name = firmware_key(port, parameter->name);
        AUTO_FREE char *next = firmware_value_format(&parameter->next_boot, "");
        AUTO_FREE char *factory = firmware_value_format(&parameter->factory, "");
        if (name && next && factory && !streq(next, factory) && !parameter->read_only)
            export_keep(state, name, (Value){.text = TAKE(next)});
    }
}

/* Scripts ask for no other governor, and drivers with governors of their own ignore the default's name. */
void tuning_find_governor(const char *root, Settings *state)
{
    AUTO_STRV governors = {0};
    AUTO_FREE char *usual = NULL;
    if (cpu_governors_in_use(root, &governors) < 0 || governors.count > 1 ||
        !streq(governors.items[0], "performance"))
        return;
    if (cpu_governor_default(root, &usual) < 0 || !streq(usual, "performance"))
        export_keep(state, "host.cpu-governor", (Value){.text = xstrdup("performance")});
}
