#include "roced/config/resolution.h"

#include "roced/config/order.h"
#include "roced/config/print.h"
#include "roced/config/vocabulary.h"
#include "roced/settings/agent.h"

void resolution_done(Resolution *resolution)
{
    settings_done(&resolution->settings);
    VEC_FREE(&resolution->origins);
    VEC_FREE(&resolution->nulls);
}

Setting *resolution_find(const Resolution *resolution, const char *name)
{
    return settings_find(&resolution->settings, name);
}

const Entry *resolution_origin(const Resolution *resolution, const Setting *setting)
{
    return resolution->origins.items[setting - resolution->settings.items];
}

const Entry *resolution_null(const Resolution *resolution, const char *name)
{
    VEC_FOREACH(entry, &resolution->nulls)
        if (streq((*entry)->name, name))
            return *entry;
    return NULL;
}

Setting *resolution_add(Resolution *resolution, const char *name, Value value, const Entry *origin)
{
    Setting *setting = must(settings_add(&resolution->settings, name));
    setting->want = value;
    setting->source = xasprintf("%s:%u", strempty(origin->place.file), origin->place.line);
    string_set(&setting->rule, origin->rule->name);
    if (resolution->port)
        setting->uppers = rule_named_uppers(origin->rule, resolution->port);
    VEC_PUSH(&resolution->origins, origin);
    return setting;
}

Path resolution_path(const Resolution *resolution)
{
    Path path = path_declared(&resolution->settings);
    /* Writing a map makes a port trust DSCP, also under trust: null. */
    path.flow_control.trust_known = path.flow_control.trusts_dscp = resolution_find(resolution, "dscp-map");
    return path;
}

/* Of one name, the winner comes first. Within a layer a value comes before null, so that their conflict
 * has a setting to show on. */
static int compare_precedence(const void *left, const void *right)
{
    const Entry *a = *(const Entry *const *)left, *b = *(const Entry *const *)right;
    return entry_compare(a, b) ?: COMPARE(b->layer, a->layer) ?: COMPARE(a->null, b->null) ?: strcmp(a->rule->name, b->rule->name);
}

static char *describe_disagreement(const Entry *a, const Entry *b)
{
    AUTO_FREE char *a_value = entry_format(a), *b_value = entry_format(b);
    return xasprintf("two rules of one file disagree on %s: %s says %s (%s:%u) and %s says %s (%s:%u); "
                     "exclude the port from one, or move one to a later file",
                     a->name, a->rule->name, a_value, a->place.file, a->place.line, b->rule->name, b_value,
                     b->place.file, b->place.line);
}

/* entries are in order of precedence. */
static void take_winners(Resolution *resolution, const EntryList *entries)
{
    const Entry *winner = NULL, *clearing = NULL;
    Setting *setting = NULL;

    VEC_FOREACH(each, entries) {
        const Entry *entry = *each;
        if (winner && streq(winner->name, entry->name)) {
            if (setting && !setting->conflict && entry->layer == winner->layer &&
                !entries_agree(winner, entry))
                setting->conflict = describe_disagreement(winner, entry);
            continue;
        }

        winner = entry;
        setting = NULL;
        if (entry_clears_family(entry))
            clearing = entry;
        else if (entry->null)
            VEC_PUSH(&resolution->nulls, entry);
        else if (!clearing || clearing->key != entry->key || clearing->layer <= entry->layer)
            setting = resolution_add(resolution, entry->name, value_copy(&entry->value), entry);
    }
}

static void collect_settings(const Rule *rule, EntryList *entries)
{
    VEC_FOREACH(entry, &rule->entries)
        if (!key_is_of_rule(entry->key))
            VEC_PUSH(entries, entry);
}

static bool resolve(const Config *config, const Resolution *parent, Resolution *resolution)
{
    AUTO_ENTRY_LIST entries = {0};
    bool matched = false;

    VEC_FOREACH(rule, &config->rules)
        if (rule_matches(*rule, resolution->port)) {
            collect_settings(*rule, &entries);
            matched = true;
        }
    if (!matched)
        return false;

    VEC_SORT(&entries, compare_precedence);
    take_winners(resolution, &entries);
    resolution_imply(resolution, parent);
    resolution_check(resolution);
    return true;
}

static void hand_over(Resolution *resolution, Settings *ret)
{
    VEC_FOREACH(setting, &resolution->settings)
        VEC_PUSH(ret, *setting);
    VEC_FREE(&resolution->settings);
    settings_sort(ret);
}

bool config_resolve_port(const Config *config, const Port *port, Settings *ret)
{
    AUTO_RESOLUTION parent = {.port = port->parent};
    AUTO_RESOLUTION resolution = {.port = port};

    bool follows = port->parent && resolve(config, NULL, &parent);
    bool matched = resolve(config, follows ? &parent : NULL, &resolution);
    hand_over(&resolution, ret);
    return matched;
}

static void resolve_alone(const Rule *rule, Resolution *resolution)
{
    AUTO_ENTRY_LIST entries = {0};
    collect_settings(rule, &entries);
    take_winners(resolution, &entries);
    resolution_imply(resolution, NULL);
}

void rule_resolve(const Rule *rule, Resolution *resolution)
{
    resolve_alone(rule, resolution);
    resolution_check(resolution);
}

void config_resolve_rule(const Rule *rule, Settings *ret)
{
    AUTO_RESOLUTION resolution = {0};
    resolve_alone(rule, &resolution);
    hand_over(&resolution, ret);
}

void config_resolve_host(const Config *config, Settings *ret)
{
    AUTO_RESOLUTION resolution = {0};
    VEC_FOREACH(entry, &config->global.entries)
        if (name_below(entry->name, "host"))
            resolution_add(&resolution, entry->name, value_copy(&entry->value), entry);
    hand_over(&resolution, ret);
}

static bool has_match(const Rule *rule)
{
    VEC_FOREACH(entry, &rule->entries)
        if (name_below(entry->name, "match"))
            return true;
    return false;
}

void rule_check(const Rule *rule, Reporter *reporter)
{
    if (!has_match(rule))
        report_error(
            reporter, rule->place,
            "rule \"%s\" does not say which ports it is for; add a line such as match: {name: \"ens*\"}, "
            "or give it the name of the rule that it extends",
            rule->name);

    AUTO_RESOLUTION resolution = {.reporter = reporter};
    rule_resolve(rule, &resolution);
}
