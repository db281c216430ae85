/* A card's non-volatile parameters. Only compared: `rocectl firmware apply` alone writes flash. */
#include "roced/device/firmware.h"

#include "roced/device/vendor-tool.h"
#include "roced/settings/tool-cache.h"

extern const Group group_firmware;

static int run_query(Target *target, void *table, char **ret_error)
{
    AUTO_STRV names = {0};
    if (target->settings)
        VEC_FOREACH(setting, target->settings)
            if (setting->group == &group_firmware)
                strv_take(&names, firmware_parameter_name(target->port, setting_member(setting)));
    return firmware_query(target->port->pci, &names, VENDOR_TOOL_TIMEOUT, table, ret_error);
}

static void query_done(void *table)
{
    firmware_table_done(table);
}

static const CachedTool query = {&group_firmware, sizeof(FirmwareTable), run_query, query_done};

static int find_parameter(Target *target, Setting *setting, const FirmwareParameter **ret)
{
    const void *output = NULL;
    int r = tool_cache_get(target, &query, setting, &output);
    if (r < 0)
        return r;

    const FirmwareTable *table = output;
    AUTO_FREE char *name = firmware_parameter_name(target->port, setting_member(setting));
    *ret = firmware_table_find(table, name);
    if (*ret)
        return 0;
    string_take(&setting->detail, firmware_explain_absence(table));
    return table->partial ? -EIO : -EOPNOTSUPP;
}

static bool is_parameter_name(const char *name)
{
    AUTO_FREE char *stem = xstrndup(name, strcspn(name, "["));
    const char *index = name + strlen(stem);
    size_t digits = *index ? strspn(index + 1, "0123456789") : 0;
    return tool_word_valid(stem) && (!*index || (digits > 0 && streq(index + 1 + digits, "]")));
}

static char *check_parameter(const char *member, Value *value)
{
    if (!is_parameter_name(member))
        return xasprintf("\"%s\" is not a firmware parameter, such as LLDP_NB_DCBX_Pn", member);

    /* "ALL(2)", copied from the tool's output, which the tool itself does not take. */
    char *open = strchr(value->text, '(');
    if (open && endswith(open, ")"))
        *open = 0;
    string_take(&value->text, without_exponent(value->text));
    return tool_word_valid(value->text) ? NULL
                                        : xstrdup("expected true, false, a number, or a label such as ALL");
}

static const char *lacks(const Port *port, UNUSED const Key *key)
{
    if (!quirks_for(port)->vendor_tools)
        return "mstconfig reaches only NVIDIA cards";
    return port->vf ? "firmware parameters belong to the PF" : NULL;
}

static int read_parameter(Target *target, Setting *setting, Value *ret)
{
    const FirmwareParameter *parameter = NULL;
    int r = find_parameter(target, setting, &parameter);
    if (r < 0)
        return r;

    /* Show the value that differs: the running one if only a reset is missing, else the one in flash. */
    const char *want = strempty(setting->want.text);
    bool pending = firmware_compare(parameter, want) == FIRMWARE_RESET_PENDING;
    ret->text = firmware_value_format(pending ? &parameter->current : &parameter->next_boot, want);
    return ret->text ? 0 : -ENODATA;
}

static bool parameter_matches(Target *target, Setting *setting)
{
    const FirmwareParameter *parameter = NULL;
    if (find_parameter(target, setting, &parameter) < 0)
        return false;

    FirmwareStatus status = firmware_compare(parameter, setting->want.text);
    if (status == FIRMWARE_DIFFERS)
        setting_explain(setting, "differs in flash; run rocectl firmware apply");
    if (status == FIRMWARE_RESET_PENDING)
        setting_explain(setting, "reset pending; run rocectl firmware activate, or reboot");
    return status == FIRMWARE_OK;
}

const Group group_firmware = {
    .keys =
        (const Key[]){
            {.name = "firmware",
             .family = true,
             .type = TYPE_TEXT,
             .check = check_parameter,
             .help =
                 "non-volatile parameters, with _Pn for this port; written only by rocectl firmware apply"},
            {0},
        },
    .scope = SCOPE_PCI,
    .slow = true,
    .lacks = lacks,
    .read = read_parameter,
    .matches = parameter_matches,
};
