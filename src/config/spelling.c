#include "roced/config/spelling.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "roced/config/quantity.h"
#include "roced/config/vocabulary.h"

#define ALL_PRIORITIES ((1U << PRIORITIES) - 1)
#define BLANKS " \t\n"

typedef struct Reading {
    Reporter *reporter;
    const Key *key;
    const char *name;
} Reading;

/* One element of a list, however the list was written. */
typedef struct Item {
    char *text;
    Place place;
} Item;

typedef VEC(Item) Items;

static void items_done(Items *items)
{
    VEC_FOREACH(item, items)
        free(item->text);
    VEC_FREE(items);
}
#define AUTO_ITEMS CLEANUP(items_done) Items

PRINTF_LIKE(3, 4) static bool refuse(const Reading *reading, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *cause = xvasprintf(format, arguments);
    va_end(arguments);
    report_error(reading->reporter, place, "%s: %s", reading->name, cause);
    return false;
}

static bool takes_numbers(const Key *key)
{
    return key->type == TYPE_NUMBER || (key->type == TYPE_EIGHT && !key->words);
}

static void describe_range(Text *text, const Key *key)
{
    static const char *const nouns[] = {[UNIT_NONE] = "a number",
                                        [UNIT_KBIT] = "a rate",
                                        [UNIT_MSEC] = "a duration",
                                        [UNIT_BYTES] = "a size"};
    const Key plain = {.name = key->name, .type = TYPE_NUMBER, .unit = key->unit};
    AUTO_FREE char *min = value_format(&plain, &(Value){.number = key->min});
    AUTO_FREE char *max = value_format(&plain, &(Value){.number = key->max});
    text_addf(text, "%s from %s to %s", nouns[key->unit], min, max);
}

static char *describe_element(const Key *key)
{
    AUTO_TEXT text = {0};
    if (takes_numbers(key))
        describe_range(&text, key);
    for (const Word *word = key->words; word && word->name; word++) {
        text_separate(&text, word[1].name ? ", " : " or ");
        text_add(&text, word->name);
    }
    return text_take(&text);
}

char *key_describe_values(const Key *key)
{
    switch (key->type) {
    case TYPE_SWITCH:
        return xstrdup("on or off");
    case TYPE_BOOL:
        return xstrdup("true or false");
    case TYPE_PRIORITIES:
        return xstrdup("priorities from 0 to 7, as in [3], or all, or none");
    case TYPE_EIGHT: {
        AUTO_FREE char *element = describe_element(key);
        return xasprintf("eight values, each %s", element);
    }
    case TYPE_DSCP_MAP:
        return xstrdup("a mapping from DSCP to priority, as in {26: 3, 40-47: 5}");
    case TYPE_TEXT:
        return xstrdup("one line of text");
    case TYPE_LIST:
        return xstrdup("a name or a list of names");
    default:
        return describe_element(key);
    }
}

static bool refuse_shape(const Reading *reading, const Node *node)
{
    AUTO_FREE char *expected = key_describe_values(reading->key);
    return refuse(reading, node->place, "takes %s, not %s", expected, node_kind_name(node));
}

static bool refuse_text(const Reading *reading, const Item *item)
{
    const Key *key = reading->key;
    AUTO_FREE char *expected = key->type == TYPE_EIGHT ? describe_element(key) : key_describe_values(key);

    Nearest nearest = {.wanted = item->text};
    for (const Word *word = key->words; word && word->name; word++)
        nearest_offer(&nearest, word->name);
    if (nearest.found)
        return refuse(reading, item->place, "\"%.80s\" is not valid; did you mean \"%s\"? It takes %s",
                      item->text, nearest.found, expected);
    return refuse(reading, item->place, "\"%.80s\" is not valid; write %s%s", item->text, expected,
                  stray_character_hint(item->text));
}

/* A YAML tool that rewrites a file turns off into false, so those stand for each other. */
static const Word *find_word(const Word *words, const char *text)
{
    int truth = parse_truth(text);
    for (const Word *word = words; word && word->name; word++)
        if (strcasecmp(text, word->name) == 0 || (truth >= 0 && truth == parse_truth(word->name)))
            return word;
    return NULL;
}

/* The units that have only one possible meaning on their key. */
static char *without_obvious_unit(const Key *key, const char *text)
{
    char *copy = without_exponent(text);
    if ((key->max == 100 && endswith(copy, "%")) || (streq(key->name, "cable-length") && endswith(copy, "m")))
        copy[strlen(copy) - 1] = 0;
    strip(copy);
    return copy;
}

static bool read_element(const Reading *reading, const Item *item, uint64_t *ret)
{
    const Key *key = reading->key;
    const Word *word = find_word(key->words, item->text);
    if (word) {
        *ret = word->number;
        return true;
    }
    if (!takes_numbers(key))
        return refuse_text(reading, item);

    AUTO_FREE char *text = without_obvious_unit(key, item->text);
    const char *fault = quantity_parse(text, key->unit, ret);
    if (fault)
        return isempty(fault) ? refuse_text(reading, item)
                              : refuse(reading, item->place, "%.80s %s", text, fault);
    if (*ret < key->min || *ret > key->max) {
        AUTO_FREE char *expected = describe_element(key);
        return refuse(reading, item->place, "%.80s is out of range; write %s", text, expected);
    }
    return true;
}

static bool read_truth(const Reading *reading, const Item *item, uint64_t *ret)
{
    int truth = streq(item->text, "0") ? 0 : streq(item->text, "1") ? 1 : parse_truth(item->text);
    *ret = truth > 0;
    return truth >= 0 || refuse_text(reading, item);
}

/* A separator inside brackets belongs to a pattern. */
static size_t item_length(const char *text, const char *separators)
{
    size_t length = 0;
    for (bool enclosed = false; text[length] && (enclosed || !strchr(separators, text[length])); length++)
        if (strchr("[{]}", text[length]))
            enclosed = strchr("[{", text[length]);
    return length;
}

static void split_scalar(const Node *node, const char *separators, Items *ret)
{
    AUTO_FREE char *copy = xstrdup(node->text);
    char *text = copy;

    /* A template that quotes everything makes "[3]" of a list. */
    if (!node->plain && text[0] == '[' && strchr(text, ']') == text + strlen(text) - 1) {
        text[strlen(text) - 1] = 0;
        text++;
    }
    while (*(text += strspn(text, BLANKS))) {
        size_t length = item_length(text, separators);
        AUTO_FREE char *item = xstrndup(text, length);
        VEC_PUSH(ret, (Item){xstrdup(strip(item)), node->place});
        text += length + strspn(text + length, BLANKS);
        text += *text == ',';
    }
}

static bool read_items(const Reading *reading, const Node *node, Items *ret)
{
    if (node->kind == NODE_MAPPING)
        return refuse_shape(reading, node);
    if (node->kind == NODE_SCALAR) {
        /* With commas, a space may stand between a number and its unit. */
        bool spaced_units = reading->key->type == TYPE_EIGHT && strchr(node->text, ',');
        split_scalar(node, spaced_units ? "," : "," BLANKS, ret);
    }

    VEC_FOREACH(item, &node->items) {
        if ((*item)->kind != NODE_SCALAR)
            return refuse(reading, (*item)->place, "this list cannot hold %s", node_kind_name(*item));
        if (isempty((*item)->text) || node_is_null(*item))
            return refuse(reading, (*item)->place, "this list has an empty item");
        if (reading->key->type == TYPE_EIGHT && !strchr((*item)->text, ','))
            VEC_PUSH(ret, (Item){xstrdup((*item)->text), (*item)->place});
        else
            split_scalar(*item, "," BLANKS, ret);
    }
    VEC_FOREACH(item, ret)
        if (isempty(item->text))
            return refuse(reading, item->place, "this list has an empty item");
    return true;
}

/* "3" or "3-5", as bits. */
static bool read_span(const Reading *reading, const Item *item, const char *noun, unsigned count,
                      uint64_t *ret)
{
    AUTO_FREE char *copy = xstrdup(item->text);
    char *rest = copy;
    const char *first = strip(strsep(&rest, "-"));
    const char *ends[] = {first, rest ? strip(rest) : first};
    uint64_t numbers[2];

    for (size_t i = 0; i < 2; i++) {
        const char *fault = quantity_parse(ends[i], UNIT_NONE, &numbers[i]);
        if (!isempty(fault))
            return refuse(reading, item->place, "%.80s %s", ends[i], fault);
        if (fault)
            return refuse_text(reading, item);
        if (numbers[i] >= count)
            return refuse(reading, item->place, "%.80s is no %s; those go from 0 to %u", ends[i], noun,
                          count - 1);
    }
    if (numbers[0] > numbers[1])
        return refuse(reading, item->place, "the range %.80s runs backwards", item->text);

    *ret = (UINT64_MAX << numbers[0]) & (UINT64_MAX >> (63 - numbers[1]));
    return true;
}

/* mlnx_qos's form: one 0 or 1 for each priority. */
static bool read_mask(const Items *items, uint64_t *ret)
{
    uint64_t mask = 0;
    if (items->count != PRIORITIES)
        return false;
    for (size_t i = 0; i < PRIORITIES; i++)
        if (streq(items->items[i].text, "1"))
            mask |= 1U << i;
        else if (!streq(items->items[i].text, "0"))
            return false;
    *ret = mask;
    return true;
}

static bool read_priority(const Reading *reading, const Item *item, uint64_t *priorities)
{
    uint64_t bits = 0;
    if (strcasestr(item->text, "0x"))
        return refuse(reading, item->place,
                      "%.80s could be a bit mask or a priority; list the priorities, as in [3]", item->text);
    if (!read_span(reading, item, "priority", PRIORITIES, &bits))
        return false;
    if (*priorities & bits)
        return refuse(
            reading, item->place,
            "priority %d is repeated; list each priority once, or give a mask of exactly eight 0s and 1s",
            __builtin_ctzll(*priorities & bits));
    *priorities |= bits;
    return true;
}

static bool read_priorities(const Reading *reading, const Node *node, uint64_t *ret)
{
    AUTO_ITEMS items = {0};
    if (!read_items(reading, node, &items))
        return false;
    if (read_mask(&items, ret))
        return true;

    const char *only = items.count == 1 ? items.items[0].text : "";
    if (node->kind == NODE_SCALAR && streq(node->text, "0"))
        return refuse(reading, node->place, "0 could mean priority 0 or no priority; write [0] or none");
    if (parse_truth(only) == 1 && streq(reading->name, "pfc"))
        return refuse(reading, node->place,
                      "%s does not say for which priorities; list them, as in [3], or write all", only);

    *ret = 0;
    if (strcasecmp(only, "all") == 0 || parse_truth(only) == 1)
        *ret = ALL_PRIORITIES;
    else if (strcasecmp(only, "none") != 0 && parse_truth(only) != 0)
        VEC_FOREACH(item, &items)
            if (!read_priority(reading, item, ret))
                return false;
    return true;
}

static bool read_eight(const Reading *reading, const Node *node, Value *ret)
{
    AUTO_ITEMS items = {0};
    if (!read_items(reading, node, &items))
        return false;
    if (items.count != PRIORITIES)
        return refuse(reading, node->place, "takes eight values, not %zu; give one for each of 0 to 7",
                      items.count);

    bool valid = true;
    for (size_t i = 0; i < PRIORITIES; i++)
        valid &= read_element(reading, &items.items[i], &ret->each[i]);
    return valid;
}

static bool read_dscp_pair(const Reading *reading, const Pair *pair, Value *map, uint64_t *named)
{
    AUTO_FREE char *copy = xstrdup(pair->key->text);
    Item from = {copy, pair->key->place}, to = {pair->value->text, pair->value->place};

    /* To YAML, {26:3} is one key without a value. */
    char *colon = node_is_blank(pair->value) ? strchr(copy, ':') : NULL;
    if (colon) {
        *colon = 0;
        to = (Item){colon + 1, from.place};
    }
    if (isempty(to.text) || strchr(to.text, '-'))
        return refuse(reading, from.place, "DSCP %.80s needs one priority from 0 to 7, as in {26: 3}", copy);

    uint64_t dscps = 0, priority = 1;
    if (!read_span(reading, &from, "DSCP", DSCPS, &dscps) ||
        !read_span(reading, &to, "priority", PRIORITIES, &priority))
        return false;
    if (*named & dscps)
        return refuse(reading, from.place, "DSCP %d is mapped twice; keep one of them",
                      __builtin_ctzll(*named & dscps));

    *named |= dscps;
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (dscps >> dscp & 1)
            map->map[dscp] = __builtin_ctzll(priority);
    return true;
}

static bool read_dscp_map(const Reading *reading, const Node *node, Value *ret, uint64_t *ret_dscps)
{
    if (node->kind != NODE_MAPPING)
        return refuse_shape(reading, node);

    bool valid = true;
    *ret = dscp_map_default();
    VEC_FOREACH(pair, &node->pairs)
        valid &= read_dscp_pair(reading, pair, ret, ret_dscps);
    return valid;
}

static bool check_text(const Reading *reading, Place place, const char *text)
{
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return refuse(reading, place, "the value holds a line break or a control character");
    if (has_stray_character(text))
        return refuse(reading, place, "\"%.80s\" is not valid%s", text, stray_character_hint(text));
    if (strstr(text, "{{") || strstr(text, "${"))
        return refuse(reading, place, "\"%.80s\" looks like a template that was not filled in", text);
    return true;
}

static bool read_joined(const Reading *reading, const Node *node, const char *separator, Value *ret)
{
    AUTO_ITEMS items = {0};
    if (!read_items(reading, node, &items))
        return false;

    AUTO_TEXT text = {0};
    VEC_FOREACH(item, &items) {
        if (!check_text(reading, item->place, item->text))
            return false;
        if (strpbrk(item->text, BLANKS) || (strchr(item->text, '[') && !strchr(item->text, ']')))
            return refuse(reading, item->place,
                          "\"%.80s\" has a bracket that is not closed, or a space inside one", item->text);
        text_separate(&text, separator);
        text_add(&text, item->text);
    }
    if (items.count == 0)
        return refuse(reading, node->place, "the list is empty; write null to leave the key out");
    ret->text = text_take(&text);
    return true;
}

static bool read_single(const Reading *reading, const Node *node, Value *ret)
{
    if (node->kind != NODE_SCALAR)
        return refuse_shape(reading, node);

    const Item item = {node->text, node->place};
    switch (reading->key->type) {
    case TYPE_SWITCH:
    case TYPE_BOOL:
        return read_truth(reading, &item, &ret->number);
    case TYPE_TEXT:
        ret->text = xstrdup(node->text);
        return check_text(reading, node->place, node->text);
    default:
        return read_element(reading, &item, &ret->number);
    }
}

static bool read_value(const Reading *reading, const Node *node, Value *ret, uint64_t *ret_dscps)
{
    /* An undefined variable in a template must not pass for null. */
    if (node->kind == NODE_SCALAR && isempty(node->text)) {
        AUTO_FREE char *expected = key_describe_values(reading->key);
        return refuse(reading, node->place,
                      "the value is missing; write %s; or null to leave the key unmanaged", expected);
    }

    switch (reading->key->type) {
    case TYPE_PRIORITIES:
        return read_priorities(reading, node, &ret->number);
    case TYPE_EIGHT:
        return read_eight(reading, node, ret);
    case TYPE_DSCP_MAP:
        return read_dscp_map(reading, node, ret, ret_dscps);
    case TYPE_LIST:
        return read_joined(reading, node, " ", ret);
    default:
        /* Text that is a list, such as one of CPUs. */
        if (reading->key->type == TYPE_TEXT && node->kind == NODE_SEQUENCE)
            return read_joined(reading, node, ",", ret);
        return read_single(reading, node, ret);
    }
}

/* Only a template prints the word with this one capital. */
static void warn_of_unset_variable(const Reading *reading, const Node *node)
{
    if (node->kind == NODE_SCALAR && streq(node->text, "None"))
        report_warning(
            reading->reporter, node->place,
            "%s: None is how Jinja prints an unset variable, and is taken as a value; write none if "
            "that is meant, or null to leave the key unmanaged",
            reading->name);
    VEC_FOREACH(item, &node->items)
        warn_of_unset_variable(reading, *item);
}

bool value_from_node(Reporter *reporter, const Key *key, const char *name, const Node *node, Value *ret,
                     uint64_t *ret_dscps)
{
    const Reading reading = {reporter, key, name};
    AUTO_VALUE value = {0};

    *ret_dscps = 0;
    if (!read_value(&reading, node, &value, ret_dscps))
        return false;

    AUTO_FREE char *cause = key->check ? key->check(key_member(key, name), &value) : NULL;
    if (cause)
        return refuse(&reading, node->place, "%s", cause);
    warn_of_unset_variable(&reading, node);
    *ret = TAKE(value);
    return true;
}

char *value_from_string(const Key *key, const char *name, const char *string, Value *ret)
{
    Reporter reporter = {0};
    AUTO_TREE tree = {0};
    AUTO_VALUE value = {0};
    NodeBudget budget = {TREE_NODES_MAX};
    uint64_t dscps;

    if (tree_parse(NULL, string, strlen(string), &budget, &reporter, &tree)) {
        if (tree.documents.count == 1)
            value_from_node(&reporter, key, name, tree.documents.items[0], &value, &dscps);
        else
            report_error(&reporter, (Place){0}, "%s: the value is missing", name);
    }

    AUTO_DIAGNOSTICS diagnostics = reporter.found;
    VEC_FOREACH(diagnostic, &diagnostics)
        if (!diagnostic->warning)
            return TAKE(diagnostic->message);
    *ret = TAKE(value);
    return NULL;
}
