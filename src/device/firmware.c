#include "roced/device/firmware.h"

#include "roced/device/vendor-tool.h"

/* Killing either of these halfway is worse than waiting. */
#define SET_TIMEOUT (2 * USEC_PER_MINUTE)
#define RESET_TIMEOUT (10 * USEC_PER_MINUTE)

/* From 1. Older cards have one function with two ports, newer ones a function for each. */
static unsigned number_on_card(const Port *port)
{
    uint64_t index = 0;
    if (port->link.port_name[0] == 'p' && parse_number(port->link.port_name + 1, 10, &index) >= 0 &&
        !startswith(port->driver, "mlx4"))
        return (unsigned)index + 1;

    const char *function = strrchr(port->pci, '.');
    if (port->number > 1 || !function || parse_number(function + 1, 10, &index) < 0)
        return port->number;
    return (unsigned)index + 1;
}

char *firmware_parameter_name(const Port *port, const char *declared)
{
    size_t stem = strcspn(declared, "[");
    if (stem < 3 || strncasecmp(declared + stem - 3, "_Pn", 3) != 0)
        return xstrdup(declared);
    return xasprintf("%.*s%u%s", (int)stem - 1, declared, number_on_card(port), declared + stem);
}

static int fail(ToolRun *run, int r, char **error)
{
    string_take(error, TAKE(run->error));
    return r;
}

static int query(ToolRun *run, const Strv *names, FirmwareTable *table)
{
    AUTO_STRV arguments = strv_split("-e query", " ");
    VEC_FOREACH(name, names)
        strv_add(&arguments, *name);

    int r = tool_run(run, &arguments);
    if (r < 0 && r != -EIO)
        return r;
    bool parsed = firmware_table_parse(text_string(&run->child.output), table) >= 0;
    if (r >= 0)
        return parsed ? 0 : tool_run_garbled(run);
    /* The tool fails after a good table when it could not read some of the parameters. */
    return parsed && table->partial ? 0 : r;
}

/* Naming what the card lacks fails a whole query, so elements are asked for only within an array's range. */
static bool is_element(const FirmwareTable *table, const char *name)
{
    const char *bracket = strchr(name, '[');
    if (!bracket)
        return false;
    AUTO_FREE char *stem = xstrndup(name, (size_t)(bracket - name));
    const FirmwareParameter *array = firmware_table_find(table, stem);
    const char *range = array ? startswith(array->next_boot.label, "Array[") : NULL;
    const char *dots = range ? strstr(range, "..") : NULL;
    unsigned long index = strtoul(bracket + 1, NULL, 10);
    return dots && index >= strtoul(range, NULL, 10) && index <= strtoul(dots + 2, NULL, 10);
}

int firmware_query(const char *address, const Strv *names, usec_t timeout, FirmwareTable *ret, char **error)
{
    AUTO_TOOL_RUN run = {.tool = "config", .address = address, .timeout = timeout};
    AUTO_FIRMWARE_TABLE table = {0};
    AUTO_STRV elements = {0};
    int r = query(&run, &elements, &table);

    VEC_FOREACH(name, names)
        if (is_element(&table, *name))
            strv_add_unique(&elements, *name);
    if (r >= 0 && elements.count > 0)
        r = query(&run, &elements, &table);
    if (r < 0)
        return fail(&run, r, error);
    *ret = TAKE(table);
    return 0;
}

int firmware_query_only(const char *address, const Strv *names, usec_t timeout, FirmwareTable *table,
                        char **error)
{
    AUTO_TOOL_RUN run = {.tool = "config", .address = address, .timeout = timeout};
    int r = query(&run, names, table);
    return r < 0 ? fail(&run, r, error) : 0;
}

int firmware_set(const char *address, const Strv *assignments, bool *ret_needs_power_cycle, char **error)
{
    AUTO_STRV arguments = strv_split("-y set", " ");
    VEC_FOREACH(assignment, assignments)
        strv_add(&arguments, *assignment);

    AUTO_TOOL_RUN run = {.tool = "config", .address = address, .timeout = SET_TIMEOUT};
    int r = tool_run(&run, &arguments);
    *ret_needs_power_cycle = strstr(text_string(&run.child.output), "power cycle") != NULL;
    return r < 0 ? fail(&run, r, error) : 0;
}

int firmware_reset(const char *address, char **error)
{
    /* Without a level the tool takes the lowest that the card has, which may reboot the host. */
    AUTO_STRV arguments = strv_split("--level 3 -y reset", " ");
    AUTO_TOOL_RUN run = {.tool = "fwreset", .address = address, .timeout = RESET_TIMEOUT};
    int r = tool_run(&run, &arguments);
    return r < 0 ? fail(&run, r, error) : 0;
}
