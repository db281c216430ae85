#include "roced/device/firmware.h"

#include <fnmatch.h>

#include "roced/device/vendor-tool.h"

/* These limits are long, because a killed write or reset can leave the card unusable. */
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

static bool matches_any(const char *patterns, const char *name)
{
    AUTO_STRV list = strv_split(patterns, " ");
    VEC_FOREACH(pattern, &list)
        if (fnmatch(*pattern, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* The tools do not print a parameter's scope. These are the ones of class 3 in mstflint's database. */
bool firmware_is_per_function(const char *name)
{
    static const char of_function[] =
        "PF_* ECPF_* BOOT_* UEFI_* *_EMU_MNG_* ALLOW_RD_COUNTERS IP_VER LEGACY_BOOT_PROTOCOL "
        "MKEY_BY_NAME_RANGE MULTI_PORT_VHCA_EN PCI_WR_ORDERING PORT_OWNER RENEG_ON_CHANGE ROCE_CONTROL "
        "SILENT_MODE TRACER_ENABLE WOL_MAGIC_EN";
    static const char of_card[] = "PF_BAR2_* PF_LOG_BAR_SIZE PF_*_VALID";

    AUTO_FREE char *stem = xstrndup(name, strcspn(name, "["));
    return matches_any(of_function, stem) && !matches_any(of_card, stem);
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
    STRING_COPY(table->program, run->program);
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

static int query_all(ToolRun *run, const Strv *names, FirmwareTable *table)
{
    AUTO_STRV elements = {0};
    int r = query(run, &elements, table);

    VEC_FOREACH(name, names)
        if (is_element(table, *name))
            strv_add_unique(&elements, *name);
    return r >= 0 && elements.count > 0 ? query(run, &elements, table) : r;
}

int firmware_query(const char *address, const Strv *names, usec_t timeout, FirmwareTable *ret, char **error)
{
    AUTO_TOOL_RUN run = {.tool = "config", .address = address, .timeout = timeout};
    AUTO_FIRMWARE_TABLE table = {0};
    AUTO_STRV wanted = {0};

    VEC_FOREACH(name, names)
        strv_add_unique(&wanted, *name);

    int r = query(&run, &wanted, &table);
    if (r == -EIO && wanted.count > 0 && !tool_run_said(&run, TOOL_CANNOT_OPEN)) {
        firmware_table_done(&table);
        r = query_all(&run, &wanted, &table);
    }
    if (r < 0)
        return fail(&run, r, error);
    *ret = TAKE(table);
    return 0;
}

char *firmware_explain_absence(const FirmwareTable *table)
{
    if (table->partial)
        return xasprintf("it is not among the parameters that %s could read", table->program);
    return xasprintf("this card has no such parameter, or this release of %s is too old to know it",
                     table->program);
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
    /* Under Secure Boot the tool refuses before it begins, and only the driver can reset the card. */
    if (r == -EIO && tool_run_said(&run, "Secure Boot")) {
        AUTO_STRV by_driver = strv_split("--level 3 --sync 1 -y reset", " ");
        r = tool_run(&run, &by_driver);
    }
    return r < 0 ? fail(&run, r, error) : 0;
}
