/* Rules of one name merge key by key. */
#include "roced/config/rule.h"

#include <search.h>

#include "roced/config/order.h"
#include "roced/config/vocabulary.h"

static void entry_done(Entry *entry)
{
    free(entry->name);
    value_done(&entry->value);
}

int entry_compare(const Entry *a, const Entry *b)
{
    return key_compare(a->key, b->key) ?: strcmp(a->name, b->name);
}

bool entry_clears_family(const Entry *entry)
{
    return entry->key->family && streq(entry->name, entry->key->name);
}

bool entries_agree(const Entry *a, const Entry *b)
{
    if (a->null || b->null)
        return a->null == b->null;
    return value_equal(a->key, &a->value, &b->value);
}

void rule_add(Rule *rule, Entry entry)
{
    entry.rule = rule;
    VEC_PUSH(&rule->entries, entry);
}

void rule_remove(Rule *rule, const char *name)
{
    VEC_FOREACH(entry, &rule->entries)
        if (streq(entry->name, name)) {
            entry_done(entry);
            VEC_REMOVE(&rule->entries, entry - rule->entries.items);
            return;
        }
}

void rule_clear(Rule *rule)
{
    VEC_FOREACH(entry, &rule->entries)
        entry_done(entry);
    VEC_FREE(&rule->entries);
}

void rule_free(Rule *rule)
{
    rule_clear(rule);
    free(rule->name);
    free(rule->source);
    free(rule);
}

const Entry *rule_find(const Rule *rule, const char *name)
{
    VEC_FOREACH(entry, &rule->entries)
        if (streq(entry->name, name))
            return entry->null ? NULL : entry;
    return NULL;
}

const char *rule_name(const Rule *rule)
{
    return rule->name;
}

unsigned rule_min_ports(const Rule *rule)
{
    const Entry *entry = rule_find(rule, "min-ports");
    return entry ? entry->value.number : 1;
}

static int compare_rules(const void *a, const void *b)
{
    return strcmp(((const Rule *)a)->name, ((const Rule *)b)->name);
}

static int compare_rule_pointers(const void *a, const void *b)
{
    return compare_rules(*(const Rule *const *)a, *(const Rule *const *)b);
}

Rule *config_get_rule(Config *config, const char *name, Place place)
{
    Rule *rule = NEW(Rule);
    rule->name = xstrdup(name);

    Rule *stored = *(Rule **)must(tsearch(rule, &config->rules_by_name, compare_rules));
    if (stored == rule)
        VEC_PUSH(&config->rules, rule);
    else
        rule_free(rule);

    if (!stored->source || stored->removed) {
        stored->place = place;
        string_take(&stored->source, xasprintf("%s:%u", strempty(place.file), place.line));
    }
    stored->removed = false;
    return stored;
}

/* Of one name, the winner comes first. */
static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return entry_compare(a, b)
               ?: COMPARE(b->layer, a->layer) ?: COMPARE(a->place.line, b->place.line) ?: COMPARE(a->place.column, b->place.column);
}

/* The YAML reader cannot see that the nested and the dotted spelling name one key. */
static void report_duplicates(Rule *rule, Reporter *reporter)
{
    const Entry *previous = NULL, *clearing = NULL;
    VEC_FOREACH(entry, &rule->entries) {
        const Entry *rival = previous && streq(previous->name, entry->name) ? previous
                             : clearing && clearing->key == entry->key      ? clearing
                                                                            : NULL;
        if (rival && rival->layer == entry->layer) {
            report_error(reporter, entry->place, "duplicate key \"%s\", already on line %u; keep one of them",
                         entry->name, rival->place.line);
            rule->incomplete = true;
        } else if (!rival && entry_clears_family(entry))
            clearing = entry;
        previous = entry;
    }
}

static void merge_rule(Rule *rule, Reporter *reporter)
{
    VEC_SORT(&rule->entries, compare_entries);
    report_duplicates(rule, reporter);

    Entries kept = {0};
    const Entry *winner = NULL, *clearing = NULL;
    VEC_FOREACH(entry, &rule->entries) {
        if (winner && streq(winner->name, entry->name))
            continue;
        winner = entry;
        if (entry_clears_family(entry))
            clearing = entry;
        else if (clearing && clearing->key == entry->key && clearing->layer >= entry->layer)
            continue;

        /* A null port setting stays, to overrule the profile and other rules. */
        if (entry->null && (!rule->name || key_is_of_rule(entry->key)))
            continue;
        Entry *copy = VEC_PUSH(&kept, *entry);
        copy->name = xstrdup(entry->name);
        copy->value = value_copy(&entry->value);
    }
    rule_clear(rule);
    rule->entries = kept;
}

static void keep_rule(UNUSED void *rule)
{
}

void config_drop_index(Config *config)
{
    tdestroy(TAKE(config->rules_by_name), keep_rule);
}

void config_merge(Config *config, Reporter *reporter)
{
    config_drop_index(config);

    size_t count = 0;
    VEC_FOREACH(rule, &config->rules)
        if ((*rule)->removed)
            rule_free(*rule);
        else
            config->rules.items[count++] = *rule;
    config->rules.count = count;

    VEC_SORT(&config->rules, compare_rule_pointers);
    VEC_FOREACH(rule, &config->rules)
        merge_rule(*rule, reporter);
    merge_rule(&config->global, reporter);
}
