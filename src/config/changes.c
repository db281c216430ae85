#include "roced/config/changes.h"

#include "roced/config/print.h"

static void note(Strv *changes, const Entry *old, const Entry *new)
{
    const Entry *entry = new ?: old;
    if (!entry)
        return;

    const char *rule = entry->rule->name;
    AUTO_FREE char *name = xasprintf("%s%s%s", strempty(rule), rule ? "." : "", entry->name);
    AUTO_FREE char *from = old ? entry_format(old) : NULL, *to = new ? entry_format(new) : NULL;

    if (!old || !new)
        strv_take(changes, xasprintf("%s %s: %s", new ? "added" : "removed", name, to ?: from));
    else if (!streq(from, to))
        strv_take(changes, xasprintf("%s from %s to %s", name, from, to));
}

static void compare_rules(Strv *changes, const Rule *old, const Rule *new)
{
    for (size_t i = 0, j = 0; i < old->entries.count || j < new->entries.count;) {
        int order = i == old->entries.count   ? 1
                    : j == new->entries.count ? -1
                                              : entry_compare(&old->entries.items[i], &new->entries.items[j]);
        const Entry *before = order <= 0 ? &old->entries.items[i++] : NULL;
        note(changes, before, order >= 0 ? &new->entries.items[j++] : NULL);
    }
}

Strv config_list_changes(const Config *old, const Config *new)
{
    static const Rule none;
    Strv changes = {0};

    for (size_t i = 0, j = 0; i < old->rules.count || j < new->rules.count;) {
        int order = i == old->rules.count   ? 1
                    : j == new->rules.count ? -1
                                            : strcmp(old->rules.items[i]->name, new->rules.items[j]->name);
        const Rule *before = order <= 0 ? old->rules.items[i++] : &none;
        compare_rules(&changes, before, order >= 0 ? new->rules.items[j++] : &none);
    }
    compare_rules(&changes, &old->global, &new->global);
    return changes;
}
