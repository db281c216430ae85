/* Fields of the ROCE_ACCL register. */
#include "roced/device/accel.h"

#include "roced/device/vendor-tool.h"
#include "roced/settings/tool-cache.h"

extern const Group group_accel;

static int run_get(Target *target, void *fields, char **ret_error)
{
    return accel_get(target->port->pci, fields, ret_error);
}

static void fields_done(void *fields)
{
    accel_fields_done(fields);
}

static const CachedTool get_register = {&group_accel, sizeof(AccelFields), run_get, fields_done};

static char *check_field(const char *member, UNUSED Value *value)
{
    if (tool_word_valid(member) && !endswith(member, "_field_select"))
        return NULL;
    return xasprintf("\"%s\" is not a field of ROCE_ACCL, such as roce_adp_retrans_en", member);
}

static const char *lacks(const Port *port, UNUSED const Key *key)
{
    if (!quirks_for(port)->vendor_tools)
        return "only NVIDIA cards have this register";
    return port->vf ? "a VF follows its PF" : NULL;
}

static int read_field(Target *target, Setting *setting, Value *ret)
{
    const void *fields = NULL;
    int r = tool_cache_get(target, &get_register, setting, &fields);
    if (r < 0)
        return r;
    const AccelField *field = accel_find(fields, setting_member(setting));
    if (!field) {
        setting_explain(setting, "this card's ROCE_ACCL has no such field");
        return -EOPNOTSUPP;
    }
    ret->number = field->value;
    return 0;
}

static int write_fields(Target *target)
{
    AUTO_ACCEL_FIELDS fields = {0};
    VEC_FOREACH(setting, target->settings)
        if (setting->group == &group_accel && setting->due) {
            AccelField field = {.value = setting->want.number};
            STRING_COPY(field.name, setting_member(setting));
            VEC_PUSH(&fields, field);
        }

    AUTO_FREE char *error = NULL;
    int r = accel_set(target->port->pci, &fields, &error);
    VEC_FOREACH(setting, target->settings)
        if (r < 0 && setting->group == &group_accel && setting->due)
            setting_explain(setting, "%s", error);
    return r;
}

const Group group_accel = {
    .keys =
        (const Key[]){
            {.name = "accel",
             .family = true,
             .type = TYPE_NUMBER,
             .max = UINT32_MAX,
             .check = check_field,
             .help = "fields of the ROCE_ACCL register, through mstreg or mlxreg"},
            {0},
        },
    .scope = SCOPE_PCI,
    .slow = true,
    .lacks = lacks,
    .read = read_field,
    .write = write_fields,
};
