/* Built from libyaml's events, since its own loader accepts cycles and duplicate keys and has no limits. */
#include "roced/config/tree.h"

#include <search.h>
#include <strings.h>
#include <yaml.h>

#include "roced/config/order.h"
#include "roced/config/vocabulary.h"

/* Aliases repeat text too, so a long scalar counts as several nodes. */
#define BYTES_PER_NODE 64

typedef struct Anchor {
    char *name;
    const Node *node;
} Anchor;

typedef struct Builder {
    const char *file;
    const char *text;
    size_t size;
    NodeBudget *budget;
    Reporter *reporter;
    Tree *tree;
    yaml_parser_t parser;
    void *anchors; /* a tsearch() tree */
} Builder;

#define AUTO_EVENT CLEANUP(yaml_event_delete) yaml_event_t

void tree_done(Tree *tree)
{
    VEC_FOREACH(node, &tree->nodes) {
        free((*node)->text);
        VEC_FREE(&(*node)->items);
        VEC_FREE(&(*node)->pairs);
        free(*node);
    }
    VEC_FREE(&tree->nodes);
    VEC_FREE(&tree->documents);
}

bool node_is_blank(const Node *node)
{
    return node->kind == NODE_SCALAR && node->plain && isempty(node->text);
}

bool node_is_null(const Node *node)
{
    return node->kind == NODE_SCALAR && node->plain &&
           (streq(node->text, "~") || strcasecmp(node->text, "null") == 0);
}

const char *node_kind_name(const Node *node)
{
    return node->kind == NODE_SCALAR     ? "a single value"
           : node->kind == NODE_SEQUENCE ? "a list"
                                         : "a mapping";
}

static Place place_of_mark(const Builder *builder, yaml_mark_t mark)
{
    return (Place){builder->file, mark.line + 1, mark.column + 1};
}

static char character_at(const Builder *builder, Place place)
{
    return builder->text[offset_of_place(place, builder->text, builder->size)];
}

/* Empty unless the line has a character that only looks like YAML's. */
static const char *stray_hint_for_line(const Builder *builder, Place place)
{
    const char *line =
        builder->text + offset_of_place((Place){NULL, place.line, 1}, builder->text, builder->size);
    AUTO_FREE char *copy = xstrndup(line, strcspn(line, "#\r\n"));
    return stray_character_hint(copy);
}

/* Only then can the text be looked at here. */
static bool is_utf8(const Builder *builder)
{
    return builder->parser.encoding == YAML_UTF8_ENCODING;
}

static void report_encoding_error(Builder *builder)
{
    size_t offset = MIN(builder->parser.problem_offset, builder->size);
    Place place =
        is_utf8(builder) ? place_of_offset(builder->file, builder->text, offset) : (Place){builder->file};
    report_error(builder->reporter, place, "%s; save the file as UTF-8 text", builder->parser.problem);
}

/* libyaml describes its own state. Say what the writer did instead, where that can be told. */
static void report_syntax_error(Builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    const char *problem = parser->problem ?: "out of memory", *context = strempty(parser->context);
    Place place = place_of_mark(builder, parser->problem_mark);
    Place opening = place_of_mark(builder, parser->context_mark);
    Reporter *reporter = builder->reporter;
    char found = character_at(builder, place);
    Place suspect = strstr(context, "simple key") ? opening : place;

    if (found == '\t' || strstr(problem, "tab character"))
        report_error(reporter, place, "YAML allows no tab here; indent with spaces");
    else if (!isempty(stray_hint_for_line(builder, suspect)))
        report_error(reporter, suspect, "this line is not valid YAML%s",
                     stray_hint_for_line(builder, suspect));
    else if (found == '`' && place.column == 1)
        report_error(reporter, place, "this is Markdown's fence, not YAML; remove the line");
    else if (strstr(context, "an alias") || strstr(context, "an anchor") || strstr(context, "block scalar"))
        report_error(reporter, opening, "YAML gives a leading %c a meaning of its own; quote this value",
                     character_at(builder, opening));
    else if (strstr(context, "quoted scalar") && strstr(problem, "unexpected"))
        report_error(reporter, opening, "this quote is never closed");
    else if (strstr(context, "simple key"))
        report_error(reporter, opening, "expected \"key: value\", with a space after the colon");
    else if (strstr(problem, "unexpected ':'"))
        report_error(reporter, opening,
                     "this host's libyaml takes no bare colon inside { } or [ ]; quote this value, or put a "
                     "space after the colon of a key");
    else if (strstr(context, "flow") && found == '[')
        report_error(reporter, place, "this [ would open a list; quote the value if it is a pattern");
    else if (strstr(context, "flow mapping") || strstr(context, "flow sequence"))
        report_error(reporter, opening,
                     "this %c is not closed, or a comma is missing before line %u, column %u",
                     character_at(builder, opening), place.line, place.column);
    else if (strstr(problem, "mapping values are not allowed"))
        report_error(
            reporter, place,
            "a key cannot stand here; check the indentation, and the colon and space on the line before");
    else if (strstr(context, "block mapping") || strstr(context, "block collection"))
        report_error(
            reporter, place,
            "this does not fit the block that begins on line %u; check the indentation and the quotes",
            opening.line);
    else if (strstr(problem, "cannot start any token"))
        report_error(reporter, place, "a YAML value cannot begin with this character; quote the value");
    else
        report_error(reporter, place, "not valid YAML: %s", problem);
}

static bool next_event(Builder *builder, yaml_event_t *ret)
{
    if (yaml_parser_parse(&builder->parser, ret))
        return true;
    if (builder->parser.error == YAML_READER_ERROR)
        report_encoding_error(builder);
    else if (is_utf8(builder))
        report_syntax_error(builder);
    else
        report_error(builder->reporter, place_of_mark(builder, builder->parser.problem_mark),
                     "not valid YAML: %s", strempty(builder->parser.problem));
    return false;
}

static int compare_anchors(const void *a, const void *b)
{
    return strcmp(((const Anchor *)a)->name, ((const Anchor *)b)->name);
}

static void anchor_free(void *anchor)
{
    free(((Anchor *)anchor)->name);
    free(anchor);
}

static void forget_anchors(Builder *builder)
{
    tdestroy(TAKE(builder->anchors), anchor_free);
}

static void define_anchor(Builder *builder, const yaml_char_t *name, const Node *node)
{
    Anchor *anchor = NEW(Anchor);
    anchor->name = xstrdup((const char *)name);
    Anchor *stored = *(Anchor **)must(tsearch(anchor, &builder->anchors, compare_anchors));
    if (stored != anchor)
        anchor_free(anchor);
    stored->node = node;
}

bool tree_count_nodes(NodeBudget *budget, size_t count, Reporter *reporter, Place place)
{
    if (budget->used <= budget->limit && budget->used + count > budget->limit)
        report_error(reporter, place,
                     "the configuration has more than the limit of %zu nodes, counting what aliases repeat",
                     budget->limit);
    budget->used += count;
    return budget->used <= budget->limit;
}

static bool within_limits(Builder *builder, Place place, size_t weight, unsigned depth)
{
    if (depth <= TREE_DEPTH_MAX)
        return tree_count_nodes(builder->budget, weight, builder->reporter, place);
    report_error(builder->reporter, place, "nested deeper than the limit of %d levels", TREE_DEPTH_MAX);
    return false;
}

static Node *add_node(Builder *builder, NodeKind kind, Place place)
{
    Node *node = NEW(Node);
    *node = (Node){.kind = kind, .place = place, .weight = 1, .height = kind != NODE_SCALAR};
    VEC_PUSH(&builder->tree->nodes, node);
    return node;
}

static const Node *build_alias(Builder *builder, const yaml_event_t *event, unsigned depth)
{
    Place place = place_of_mark(builder, event->start_mark);
    Anchor wanted = {(char *)event->data.alias.anchor};

    /* An anchor is defined once its node is complete, so there are no cycles. */
    Anchor **found = tfind(&wanted, &builder->anchors, compare_anchors);
    if (found) {
        const Node *node = (*found)->node;
        return within_limits(builder, place, node->weight, depth + node->height) ? node : NULL;
    }

    report_error(builder->reporter, place,
                 "*%s reads as an alias, and no anchor &%s is complete before it; quote this if it is a "
                 "pattern: \"*%s\"",
                 wanted.name, wanted.name, wanted.name);
    return NULL;
}

static Node *build_scalar(Builder *builder, const yaml_event_t *event, unsigned depth)
{
    Node *node = add_node(builder, NODE_SCALAR, place_of_mark(builder, event->start_mark));
    char *text = (char *)event->data.scalar.value;

    if (strlen(text) != event->data.scalar.length)
        report_error(builder->reporter, node->place, "text cannot hold a NUL character");
    node->text = xstrdup(strip(text));
    node->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->weight += event->data.scalar.length / BYTES_PER_NODE;
    return within_limits(builder, node->place, node->weight, depth) ? node : NULL;
}

static bool is_merge_key(const Node *key)
{
    return key->plain && streq(key->text, "<<");
}

typedef struct RankedPair {
    Pair pair;
    size_t rank; /* of one key, the lowest wins */
    bool merged;
} RankedPair;

typedef VEC(RankedPair) RankedPairs;

static int compare_ranks(const void *left, const void *right)
{
    const RankedPair *a = left, *b = right;
    return COMPARE(a->rank, b->rank);
}

static int compare_keys(const void *left, const void *right)
{
    const RankedPair *a = left, *b = right;
    return strcmp(a->pair.key->text, b->pair.key->text) ?: compare_ranks(a, b);
}

static void merge_mapping(Builder *builder, RankedPairs *pairs, const Node *source)
{
    if (source->kind != NODE_MAPPING)
        report_error(builder->reporter, source->place,
                     "<< takes a mapping or a list of mappings, as in <<: *base");
    VEC_FOREACH(pair, &source->pairs)
        VEC_PUSH(pairs, (RankedPair){*pair, pairs->count, true});
}

static RankedPairs collect_pairs(Builder *builder, const Node *node)
{
    RankedPairs pairs = {0};
    const Node *const *items = node->items.items;

    for (size_t i = 0; i + 1 < node->items.count; i += 2)
        if (items[i]->kind == NODE_SCALAR)
            VEC_PUSH(&pairs, (RankedPair){{items[i], items[i + 1]}, pairs.count});
        else
            report_error(builder->reporter, items[i]->place,
                         "a key cannot be %s; is this a template that was not filled in?",
                         node_kind_name(items[i]));

    for (size_t i = 0, own = pairs.count; i < own; i++) {
        Pair pair = pairs.items[i].pair;
        if (!is_merge_key(pair.key))
            continue;
        if (pair.value->kind != NODE_SEQUENCE)
            merge_mapping(builder, &pairs, pair.value);
        VEC_FOREACH(item, &pair.value->items)
            merge_mapping(builder, &pairs, *item);
    }
    return pairs;
}

/* Turns the items into pairs. A mapping's own keys beat merged ones. */
static void finish_mapping(Builder *builder, Node *node)
{
    RankedPairs pairs = collect_pairs(builder, node), kept = {0};

    VEC_SORT(&pairs, compare_keys);
    const Node *winner = NULL;
    VEC_FOREACH(ranked, &pairs) {
        const Node *key = ranked->pair.key;
        if (!winner || !streq(winner->text, key->text)) {
            winner = key;
            if (!is_merge_key(key))
                VEC_PUSH(&kept, *ranked);
        } else if (!ranked->merged)
            report_error(builder->reporter, key->place,
                         "duplicate key \"%.80s\", already on line %u; keep one of them", key->text,
                         winner->place.line);
    }

    VEC_SORT(&kept, compare_ranks);
    VEC_FOREACH(ranked, &kept)
        VEC_PUSH(&node->pairs, ranked->pair);
    VEC_FREE(&kept);
    VEC_FREE(&pairs);
    VEC_FREE(&node->items);
}

static const Node *build_node(Builder *builder, const yaml_event_t *event, unsigned depth);

static Node *build_collection(Builder *builder, NodeKind kind, Place place, unsigned depth)
{
    Node *node = add_node(builder, kind, place);
    if (!within_limits(builder, place, 1, depth + 1))
        return NULL;

    for (;;) {
        AUTO_EVENT event = {0};
        if (!next_event(builder, &event))
            return NULL;
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT)
            break;

        const Node *child = build_node(builder, &event, depth + 1);
        if (!child)
            return NULL;
        VEC_PUSH(&node->items, child);
        node->weight += child->weight;
        node->height = MAX(node->height, child->height + 1);
    }
    if (kind == NODE_MAPPING)
        finish_mapping(builder, node);
    return node;
}

static const Node *build_node(Builder *builder, const yaml_event_t *event, unsigned depth)
{
    Place place = place_of_mark(builder, event->start_mark);
    const yaml_char_t *anchor, *tag;
    const Node *node;

    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return build_alias(builder, event, depth);
    case YAML_SCALAR_EVENT:
        anchor = event->data.scalar.anchor;
        tag = event->data.scalar.tag;
        node = build_scalar(builder, event, depth);
        break;
    case YAML_SEQUENCE_START_EVENT:
        anchor = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
        node = build_collection(builder, NODE_SEQUENCE, place, depth);
        break;
    default:
        anchor = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
        node = build_collection(builder, NODE_MAPPING, place, depth);
    }

    if (tag)
        report_error(builder->reporter, place,
                     "YAML tags are not supported; remove it, or quote a value that begins with !");
    if (node && anchor)
        define_anchor(builder, anchor, node);
    return node;
}

static bool build_documents(Builder *builder)
{
    for (;;) {
        AUTO_EVENT event = {0};
        if (!next_event(builder, &event))
            return false;

        if (event.type == YAML_STREAM_END_EVENT)
            return true;
        if (event.type == YAML_DOCUMENT_END_EVENT)
            forget_anchors(builder);
        else if (event.type != YAML_STREAM_START_EVENT && event.type != YAML_DOCUMENT_START_EVENT) {
            const Node *root = build_node(builder, &event, 0);
            if (!root)
                return false;
            VEC_PUSH(&builder->tree->documents, root);
        }
    }
}

static void parser_init(yaml_parser_t *parser, const Builder *builder)
{
    if (!yaml_parser_initialize(parser))
        abort();
    yaml_parser_set_input_string(parser, (const unsigned char *)builder->text, builder->size);
}

/* libyaml's parser takes quadratic time over %TAG lines before its first event, so its scanner looks first.
 */
static bool refuse_tag_directive(const Builder *builder)
{
    CLEANUP(yaml_parser_delete) yaml_parser_t scanner;
    parser_init(&scanner, builder);

    /* Deep nesting is quadratic too, and ends the parse before any later directive. */
    for (int depth = 0; depth <= TREE_DEPTH_MAX;) {
        CLEANUP(yaml_token_delete) yaml_token_t token = {0};
        if (!yaml_parser_scan(&scanner, &token) || token.type == YAML_STREAM_END_TOKEN)
            break;
        if (token.type == YAML_TAG_DIRECTIVE_TOKEN) {
            report_error(builder->reporter, place_of_mark(builder, token.start_mark),
                         "YAML tags are not supported; remove this line");
            return true;
        }
        if (token.type == YAML_FLOW_SEQUENCE_START_TOKEN || token.type == YAML_FLOW_MAPPING_START_TOKEN)
            depth++;
        if (token.type == YAML_FLOW_SEQUENCE_END_TOKEN || token.type == YAML_FLOW_MAPPING_END_TOKEN)
            depth = MAX(depth - 1, 0);
    }
    return false;
}

bool tree_parse(const char *file, const char *text, size_t size, NodeBudget *budget, Reporter *reporter,
                Tree *ret)
{
    Builder builder = {
        .file = file, .text = text, .size = size, .budget = budget, .reporter = reporter, .tree = ret};
    if (memchr(text, '%', size) && refuse_tag_directive(&builder))
        return false;

    parser_init(&builder.parser, &builder);
    bool complete = build_documents(&builder);
    forget_anchors(&builder);
    yaml_parser_delete(&builder.parser);
    return complete;
}
