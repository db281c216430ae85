/* What the host around the ports should be: its driver stack, limits, modules and services. Only compared. */
#include <ctype.h>

#include "roced/base/version.h"
#include "roced/device/adapter.h"
#include "roced/host/memlock.h"
#include "roced/host/service.h"
#include "roced/kernel/module.h"
#include "roced/settings/group.h"

/* These names become parts of paths and patterns. */
static bool is_name(const char *name, const char *punctuation)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr(punctuation, *c))
            return false;
    return isalnum((unsigned char)name[0]);
}

static char *check_service_name(const char *member, UNUSED Value *value)
{
    return is_name(member, "-_.@:") ? NULL : xasprintf("\"%s\" is not the name of a service", member);
}

/* Splits "ofed >=24.10". Returns the conditions, which may be empty; *ret_stack may be NULL. */
static const char *split_driver(const char *text, const char **ret_stack)
{
    static const char *const stacks[] = {"ofed", "inbox"};
    *ret_stack = NULL;
    for (size_t i = 0; i < ELEMENTSOF(stacks) && !*ret_stack; i++)
        if (strncasecmp(text, stacks[i], strlen(stacks[i])) == 0) {
            *ret_stack = stacks[i];
            text += strlen(stacks[i]);
        }
    return text + strspn(text, " ");
}

static char *check_driver(UNUSED const char *member, Value *value)
{
    const char *stack = NULL, *conditions = split_driver(value->text, &stack);
    if ((stack && isempty(conditions)) || version_conditions_valid(conditions))
        return NULL;
    return xstrdup("expected ofed or inbox, conditions on the version, or both, as in \"ofed >=24.10\"");
}

static int read_driver(UNUSED Target *target, UNUSED Setting *setting, Value *ret)
{
    DriverStack stack;
    driver_stack_read(HOST_ROOT, &stack);
    ret->text = xasprintf("%s%s%s", stack.name, stack.version[0] ? " " : "", stack.version);
    return 0;
}

static bool driver_matches(UNUSED Target *target, Setting *setting)
{
    const char *wanted = NULL, *conditions = split_driver(setting->want.text, &wanted);
    const char *loaded = NULL, *version = split_driver(setting->have.text, &loaded);
    return (!wanted || streq_ptr(wanted, loaded)) &&
           (isempty(conditions) || version_satisfies(version, conditions));
}

const Group group_expect_driver = {
    .keys =
        (const Key[]){
            {.name = "host.expect.driver",
             .type = TYPE_TEXT,
             .check = check_driver,
             .help = "the loaded driver stack, ofed or inbox, and conditions on its version"},
            {0},
        },
    .scope = SCOPE_HOST,
    .read = read_driver,
    .matches = driver_matches,
};

/* Returns the error for Group.read. */
static int explain_systemd(Setting *setting, int error)
{
    if (error == -EINPROGRESS) {
        setting_explain(setting, "systemd has not answered yet");
        return -ENOENT;
    }
    if (error == -EOPNOTSUPP) {
        setting_explain(setting, "systemd does not run here");
        return error;
    }
    setting_explain(setting, "it cannot be read: %s", strerror(-error));
    /* A missing socket is no sign of something that is still to come. */
    return error == -ENOENT ? -EIO : error;
}

static int read_memlock(UNUSED Target *target, Setting *setting, Value *ret)
{
    int r = memlock_read(HOST_ROOT, setting_member(setting), &ret->number);
    if (r != -ESRCH)
        return r < 0 ? explain_systemd(setting, r) : 0;
    *ret = (Value){.text = xstrdup("no such service")};
    return 0;
}

static bool memlock_matches(UNUSED Target *target, Setting *setting)
{
    if (setting->have.text)
        return false;
    if (setting->have.number >= setting->want.number)
        return true;
    AUTO_FREE char *fix = memlock_fix(setting_member(setting));
    setting_explain(setting, "%s", fix);
    return false;
}

const Group group_expect_memlock = {
    .keys =
        (const Key[]){
            {.name = "host.expect.memlock",
             .family = true,
             .type = TYPE_NUMBER,
             .unit = UNIT_BYTES,
             .max = INT64_MAX,
             .words = (const Word[]){{"unlimited", MEMLOCK_UNLIMITED}, {0}},
             .check = check_service_name,
             .help = "the least memory that logins, or a service, may lock"},
            {0},
        },
    .scope = SCOPE_HOST,
    .read = read_memlock,
    .matches = memlock_matches,
};

static char *check_modules(UNUSED const char *member, Value *value)
{
    AUTO_STRV names = strv_split(value->text, " ");
    VEC_FOREACH(name, &names)
        if (!is_name(*name, "-_"))
            return xasprintf("\"%s\" is not the name of a module", *name);
    return NULL;
}

static int read_modules(UNUSED Target *target, Setting *setting, Value *ret)
{
    AUTO_STRV wanted = strv_split(strempty(setting->want.text), " ");
    AUTO_STRV loaded = {0};
    AUTO_STRV missing = {0};
    VEC_FOREACH(name, &wanted)
        strv_add(module_is_loaded(HOST_ROOT, *name) ? &loaded : &missing, *name);

    if (missing.count > 0) {
        AUTO_FREE char *names = strv_join(&missing, ", ");
        setting_explain(setting, "not loaded: %s", names);
    }
    ret->text = strv_join(&loaded, " ");
    return 0;
}

const Group group_expect_modules = {
    .keys =
        (const Key[]){
            {.name = "host.expect.modules",
             .type = TYPE_LIST,
             .check = check_modules,
             .help = "kernel modules that are loaded"},
            {0},
        },
    .scope = SCOPE_HOST,
    .read = read_modules,
};

static char *check_module_parameter(const char *member, UNUSED Value *value)
{
    const char *dot = strchr(member, '.');
    if (dot && is_name(member, "-_.") && is_name(dot + 1, "-_"))
        return NULL;
    return xasprintf("\"%s\" is not MODULE.PARAMETER, such as mlx4_core.log_num_mtt", member);
}

static int read_module_parameter(UNUSED Target *target, Setting *setting, Value *ret)
{
    const char *member = setting_member(setting);
    AUTO_FREE char *module = xstrndup(member, strcspn(member, "."));
    const char *parameter = member + strlen(module) + 1;
    AUTO_FREE char *attribute = xasprintf("parameters/%s", parameter);

    int r = module_attribute(HOST_ROOT, module, attribute, &ret->text);
    if (r != -ENOENT)
        return r;
    if (module_is_loaded(HOST_ROOT, module)) {
        setting_explain(setting, "the loaded %s shows no parameter %s", module, parameter);
        return -EOPNOTSUPP;
    }
    ret->text = xstrdup("not loaded");
    return 0;
}

/* The kernel shows a flag as Y or N, and any number in decimal. */
static int parameter_number(const char *text, uint64_t *ret)
{
    int truth = strcasecmp(text, "y") == 0 ? 1 : strcasecmp(text, "n") == 0 ? 0 : parse_truth(text);
    if (truth < 0)
        return parse_number(text, 0, ret);
    *ret = (uint64_t)truth;
    return 0;
}

static bool module_parameter_matches(UNUSED Target *target, Setting *setting)
{
    uint64_t have = 0, want = 0;
    if (parameter_number(setting->have.text, &have) >= 0 && parameter_number(setting->want.text, &want) >= 0)
        return have == want;
    return streq(setting->have.text, setting->want.text);
}

const Group group_expect_module_params = {
    .keys =
        (const Key[]){
            {.name = "host.expect.module-params",
             .family = true,
             .type = TYPE_TEXT,
             .check = check_module_parameter,
             .help = "parameters of loaded modules, as MODULE.PARAMETER"},
            {0},
        },
    .scope = SCOPE_HOST,
    .read = read_module_parameter,
    .matches = module_parameter_matches,
};

static const struct {
    const char *yes, *no;
} service_aspects[] = {{"enabled", "disabled"}, {"active", "inactive"}};

static char *check_service(const char *member, Value *value)
{
    for (char *c = value->text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    AUTO_STRV given = strv_split(value->text, " ");
    AUTO_STRV ordered = {0};
    for (size_t i = 0; i < ELEMENTSOF(service_aspects); i++)
        if (strv_contains(&given, service_aspects[i].yes))
            strv_add(&ordered, service_aspects[i].yes);
        else if (strv_contains(&given, service_aspects[i].no))
            strv_add(&ordered, service_aspects[i].no);
    if (given.count == 0 || ordered.count != given.count)
        return xstrdup("expected enabled or disabled, active or inactive, or one of each");

    string_take(&value->text, strv_join(&ordered, " "));
    return check_service_name(member, value);
}

static int read_service(UNUSED Target *target, Setting *setting, Value *ret)
{
    const char *name = setting_member(setting);
    Service service;
    int r = service_read(name, &service);
    if (r < 0)
        return explain_systemd(setting, r);

    const bool holds[ELEMENTSOF(service_aspects)] = {service.enabled, service.active};
    AUTO_STRV wanted = strv_split(strempty(setting->want.text), " ");
    AUTO_STRV found = {0};
    for (size_t i = 0; i < ELEMENTSOF(service_aspects); i++) {
        const char *yes = service_aspects[i].yes, *no = service_aspects[i].no;
        if (strv_contains(&wanted, yes) || strv_contains(&wanted, no))
            strv_add(&found, holds[i] ? yes : no);
    }
    if (!strv_equal(&found, &wanted) && !service.installed)
        setting_explain(setting, "%s is not installed, or is masked", name);
    ret->text = strv_join(&found, " ");
    return 0;
}

const Group group_expect_services = {
    .keys =
        (const Key[]){
            {.name = "host.expect.services",
             .family = true,
             .type = TYPE_LIST,
             .check = check_service,
             .help = "whether a service is enabled or disabled at boot, and active or inactive now"},
            {0},
        },
    .scope = SCOPE_HOST,
    .read = read_service,
};
