#include "roced/settings/group.h"

void setting_done(Setting *setting)
{
    free(setting->name);
    free(setting->source);
    free(setting->implier);
    free(setting->rule);
    strv_done(&setting->uppers);
    free(setting->conflict);
    free(setting->detail);
    value_done(&setting->want);
    value_done(&setting->have);
    *setting = (Setting){0};
}

void settings_done(Settings *settings)
{
    VEC_FOREACH(setting, settings)
        setting_done(setting);
    VEC_FREE(settings);
}

static bool key_has_name(const Key *key, const char *name)
{
    if (key->name[0] != name[0])
        return false;
    if (!key->family)
        return streq(key->name, name);
    const char *rest = startswith(name, key->name);
    return rest && rest[0] == '.' && rest[1];
}

const Key *key_find(const char *name, const Group **ret_group)
{
    GROUP_FOREACH(group)
        KEY_FOREACH(key, *group)
            if (key_has_name(key, name)) {
                if (ret_group)
                    *ret_group = *group;
                return key;
            }
    return NULL;
}

Setting *settings_add(Settings *settings, const char *name)
{
    const Group *group = NULL;
    const Key *key = key_find(name, &group);
    if (!key)
        return NULL;
    return VEC_PUSH(settings, (Setting){.key = key, .group = group, .name = xstrdup(name)});
}

Setting *settings_find(const Settings *settings, const char *name)
{
    VEC_FOREACH(setting, settings)
        if (streq(setting->name, name))
            return setting;
    return NULL;
}

size_t group_position(const Group *group)
{
    size_t position = 0;
    while (groups[position] && groups[position] != group)
        position++;
    return position;
}

static int compare_settings(const void *a, const void *b)
{
    const Setting *x = a, *y = b;
    if (x->group != y->group)
        return group_position(x->group) < group_position(y->group) ? -1 : 1;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return strcmp(x->name, y->name);
}

void settings_sort(Settings *settings)
{
    if (settings->count > 1)
        qsort(settings->items, settings->count, sizeof(Setting), compare_settings);
}

const char *setting_member(const Setting *setting)
{
    return setting->key->family ? setting->name + strlen(setting->key->name) + 1 : NULL;
}

void setting_explain(Setting *setting, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    string_take(&setting->detail, xvasprintf(format, arguments));
    va_end(arguments);
}

const char *status_name(Status status)
{
    static const char *const names[STATUS_COUNT] = {
        [STATUS_OK] = "ok",           [STATUS_SKIPPED] = "skipped",
        [STATUS_PENDING] = "pending", [STATUS_DEFERRED] = "deferred",
        [STATUS_DRIFTED] = "drifted", [STATUS_CONTESTED] = "contested",
        [STATUS_FAILED] = "failed",   [STATUS_UNSUPPORTED] = "unsupported",
        [STATUS_UNKNOWN] = "unknown",
    };
    return names[status];
}
