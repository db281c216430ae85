/* Fields of the ROCE_ACCL register. */
#include "roced/device/accel.h"

#include "roced/device/vendor-tool.h"
#include "roced/settings/group.h"

extern const Group group_accel;

/* One run of the tool serves every field, also when it fails. */
typedef struct Register {
    int result;
    char *error;
    AccelFields fields;
} Register;

static void register_free(void *cache)
{
    Register *cached = cache;
    accel_fields_done(&cached->fields);
    free(cached->error);
    free(cached);
}

static const Register *target_register(Target *target)
{
    if (target->cache_owner != &group_accel) {
        target_forget(target);
        Register *fresh = NEW(Register);
        fresh->result = accel_get(target->port->pci, &fresh->fields, &fresh->error);
        target->cache_owner = &group_accel;
        target->cache = fresh;
        target->cache_free = register_free;
    }
    return target->cache;
}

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
    const Register *cached = target_register(target);
    if (cached->result < 0) {
        setting_explain(setting, "%s", cached->error);
        return cached->result;
    }
    const AccelField *field = accel_find(&cached->fields, setting_member(setting));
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
