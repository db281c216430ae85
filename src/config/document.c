/* One YAML document -> entries of rules. Nested and dotted keys both come down to one full name. */
#include <strings.h>

#include "roced/config/rule.h"
#include "roced/config/spelling.h"
#include "roced/config/vocabulary.h"

#define NAME_LENGTH_MAX 200

typedef struct Reader {
    Config *config;
    Reporter *reporter;
} Reader;

/* The key of this name, or the family of this member. */
static const Key *find_key(const KeyList *keys, const char *name)
{
    const Key *family = NULL;
    VEC_FOREACH(key, keys)
        if (!(*key)->family && streq((*key)->name, name))
            return *key;
        else if (!isempty(key_member(*key, name)))
            family = *key;
    return family;
}

static bool is_under_heading(const Key *key, const char *heading)
{
    return name_below(key->name, heading) || (key->family && streq(key->name, heading));
}

static const Key *first_under_heading(const KeyList *keys, const char *heading)
{
    VEC_FOREACH(key, keys)
        if (is_under_heading(*key, heading))
            return *key;
    return NULL;
}

/* Quotes matter only where null could be the text itself. */
static bool means_null(const Key *key, const Node *node)
{
    bool takes_text = key->type == TYPE_TEXT || key->type == TYPE_LIST;
    return node_is_null(node) || (!takes_text && node->text && strcasecmp(node->text, "null") == 0);
}

/* Each key under the heading counts as a node, so that the limit on nodes bounds the memory. */
static bool clear_heading(Reader *reader, Rule *rule, const char *heading, Place place)
{
    Config *config = reader->config;
    VEC_FOREACH(key, vocabulary_keys(rule->name != NULL)) {
        if (!is_under_heading(*key, heading))
            continue;
        if (!tree_count_nodes(&config->nodes, 1, reader->reporter, place))
            return false;
        rule_add(rule,
                 (Entry){*key, xstrdup((*key)->name), .null = true, .place = place, .layer = config->layers});
    }
    return true;
}

static bool read_entry(Reader *reader, Rule *rule, const Key *key, const char *name, const Pair *pair)
{
    Entry entry = {key, .place = pair->key->place, .layer = reader->config->layers};

    if (means_null(key, pair->value))
        entry.null = true;
    else if (!value_from_node(reader->reporter, key, name, pair->value, &entry.value, &entry.dscps))
        return false;
    entry.name = xstrdup(name);
    rule_add(rule, entry);
    return true;
}

static void refuse_heading_value(Reader *reader, const char *name, const Key *first, const Node *value)
{
    const char *example = name_below(first->name, name) ?: "NAME";
    if (node_is_blank(value))
        report_error(reader->reporter, value->place,
                     "%s: nothing is under it; indent its keys, or write null to leave them all unmanaged",
                     name);
    else if (streq(name, "match") || streq(name, "exclude"))
        report_error(reader->reporter, value->place, "%s: takes a mapping, as in {name: \"ens*\"}, not %s",
                     name, node_kind_name(value));
    else
        report_error(reader->reporter, value->place, "%s: takes a mapping, as in {%s: ...}, not %s", name,
                     streq(name, "ecn") ? "np: on, rp" : example, node_kind_name(value));
}

static void read_pairs(Reader *reader, Rule *rule, const char *heading, const Node *mapping);

static bool read_named(Reader *reader, Rule *rule, const char *name, const Pair *pair)
{
    if (strlen(name) > NAME_LENGTH_MAX) {
        report_error(reader->reporter, pair->key->place, "this key is longer than the limit of %d bytes",
                     NAME_LENGTH_MAX);
        return false;
    }

    const KeyList *keys = vocabulary_keys(rule->name != NULL);
    const Key *key = find_key(keys, name);
    const Key *first = key ? NULL : first_under_heading(keys, name);

    /* A member's own name may be nested too, as those of sysctls are. */
    if (pair->value->kind == NODE_MAPPING && (first || (key && key->family)))
        read_pairs(reader, rule, name, pair->value);
    else if (key)
        return read_entry(reader, rule, key, name, pair);
    else if (first && node_is_null(pair->value))
        return clear_heading(reader, rule, name, pair->key->place);
    else if (first) {
        refuse_heading_value(reader, name, first, pair->value);
        return false;
    } else {
        AUTO_FREE char *hint = unknown_key_hint(name, rule->name);
        report_error(reader->reporter, pair->key->place, "unknown key \"%s\"%s", name, hint);
        return false;
    }
    return true;
}

static void read_pairs(Reader *reader, Rule *rule, const char *heading, const Node *mapping)
{
    VEC_FOREACH(pair, &mapping->pairs) {
        if (reporter_is_full(reader->reporter))
            return;
        AUTO_FREE char *name = xasprintf("%s%s%s", heading, isempty(heading) ? "" : ".", pair->key->text);
        rule->incomplete |= !read_named(reader, rule, name, pair);
    }
}

static Rule *open_rule(Reader *reader, const char *name, Place place)
{
    if (isempty(name) || strlen(name) > NAME_LENGTH_MAX) {
        report_error(reader->reporter, place, "a rule needs a name of 1 to %d bytes", NAME_LENGTH_MAX);
        return NULL;
    }
    if (streq(name, "match")) {
        report_error(
            reader->reporter, place,
            "a rule's name is missing; put a line such as \"rails:\" above this one, and indent its keys");
        return NULL;
    }
    return config_get_rule(reader->config, name, place);
}

static void read_rule(Reader *reader, const char *name, const Pair *pair)
{
    Rule *rule = open_rule(reader, name, pair->key->place);
    if (!rule)
        return;

    if (pair->value->kind == NODE_MAPPING)
        read_pairs(reader, rule, "", pair->value);
    else if (node_is_null(pair->value)) {
        rule_clear(rule);
        rule->removed = true;
    } else {
        rule->incomplete = true;
        if (find_key(vocabulary_keys(true), name))
            report_error(reader->reporter, pair->key->place,
                         "\"%s\" belongs inside a rule; indent it under the rule's name", name);
        else if (node_is_blank(pair->value))
            report_error(reader->reporter, pair->key->place,
                         "rule \"%s\" is empty; indent its keys under it, or write null to remove the rule",
                         name);
        else
            report_error(reader->reporter, pair->value->place,
                         "rule \"%s\" takes a mapping of keys such as match and profile, not %s", name,
                         node_kind_name(pair->value));
    }
}

static void read_ports(Reader *reader, const Node *ports)
{
    if (ports->kind != NODE_MAPPING)
        report_error(reader->reporter, ports->place,
                     "ports: takes a mapping of named rules, as in \"rails: {match: ...}\", not %s",
                     node_kind_name(ports));
    VEC_FOREACH(pair, &ports->pairs)
        read_rule(reader, pair->key->text, pair);
}

/* "ports.RULE" or "ports.RULE.KEY". */
static void read_dotted_rule(Reader *reader, const char *path, const Pair *pair)
{
    const char *dot = strchr(path, '.');
    if (!dot) {
        read_rule(reader, path, pair);
        return;
    }

    AUTO_FREE char *name = xstrndup(path, dot - path);
    Rule *rule = open_rule(reader, name, pair->key->place);
    if (rule)
        rule->incomplete |= !read_named(reader, rule, dot + 1, pair);
}

/* The keys of another version would only give misleading errors. */
static bool check_version(Reader *reader, const Node *root)
{
    VEC_FOREACH(pair, &root->pairs) {
        const char *version = strempty(pair->value->text);
        if (streq(pair->key->text, "version") && !streq(version, "1") && !streq(version, "1.0")) {
            report_error(reader->reporter, pair->value->place, "version: this release reads only version 1");
            return false;
        }
    }
    return true;
}

static void read_section(Reader *reader, const Pair *pair)
{
    const char *name = pair->key->text, *rule_path = name_below(name, "ports");
    bool is_section =
        streq(name, "ports") || streq(name, "host") || streq(name, "health") || streq(name, "daemon");

    /* A section whose lines are all commented out says nothing. */
    if (streq(name, "version") || (is_section && (node_is_blank(pair->value) || node_is_null(pair->value))))
        return;
    if (streq(name, "ports"))
        read_ports(reader, pair->value);
    else if (rule_path)
        read_dotted_rule(reader, rule_path, pair);
    else
        read_named(reader, &reader->config->global, name, pair);
}

void config_add_document(Config *config, const Node *root, Reporter *reporter)
{
    if (node_is_blank(root) || node_is_null(root))
        return;
    if (root->kind != NODE_MAPPING) {
        report_error(reporter, root->place,
                     "a file holds a mapping with the keys ports, host and daemon, not %s%s",
                     node_kind_name(root), root->text ? "; is a colon or the space after it missing?" : "");
        return;
    }
    if (root->pairs.count == 0)
        return;

    Reader reader = {config, reporter};
    config->layers++;
    if (check_version(&reader, root))
        VEC_FOREACH(pair, &root->pairs)
            if (!reporter_is_full(reporter))
                read_section(&reader, pair);
}
