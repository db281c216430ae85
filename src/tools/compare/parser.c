#include "roced/tools/compare/parser.h"

/* The containers around a setting: the host, its ports, one port, its settings. */
#define SETTING_DEPTH 4
/* Bounds the memory where hosts have little in common. */
#define SHARED_MAX 10000

void sharing_parser_done(SharingParser *parser)
{
    VEC_FOREACH(object, &parser->objects)
        json_object_put(*object);
    VEC_FREE(&parser->objects);
    index_done(&parser->texts);
}

static char *parse_plainly(const char *text, size_t size, json_object **ret)
{
    json_tokener *tokener = must(json_tokener_new());
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    *ret = json_tokener_parse_ex(tokener, text, (int)size);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t offset = MIN((size_t)tokener->char_offset, size);
    json_tokener_free(tokener);

    if (error == json_tokener_success)
        return NULL;
    if (error == json_tokener_continue)
        return xstrdup(text[strspn(text, " \t\r\n")] ? "it ends too early" : "it is empty");
    unsigned line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return xasprintf("line %u: not JSON: %s", line, json_tokener_error_desc(error));
}

/* The next bracket or brace that is in no string, or the end of the text. */
static const char *next_bracket(const char *at)
{
    static const bool is_special[UINT8_MAX + 1] = {
        [0] = true, ['"'] = true, ['{'] = true, ['}'] = true, ['['] = true, [']'] = true};
    for (;; at++) {
        while (!is_special[(unsigned char)*at])
            at++;
        if (*at != '"')
            return at;
        for (at++; *at && *at != '"'; at++)
            at += *at == '\\' && at[1];
        if (!*at)
            return at;
    }
}

static int depth_change(char bracket)
{
    return bracket == '{' || bracket == '[' ? 1 : -1;
}

/* What follows the object that begins here, or the end of the text. */
static const char *skip_object(const char *at)
{
    for (int depth = 0; *(at = next_bracket(at));)
        if ((depth += depth_change(*at++)) == 0)
            break;
    return at;
}

/* NULL if it is no JSON. scratch saves an allocation for each object. */
static json_object *shared_object(SharingParser *parser, const char *start, size_t size, Text *scratch)
{
    scratch->length = 0;
    text_add_bytes(scratch, start, size);
    size_t number = index_add(&parser->texts, text_string(scratch));
    if (number == parser->objects.count)
        free(parse_plainly(text_string(scratch), size, VEC_PUSH(&parser->objects, NULL)));
    return parser->objects.items[number];
}

/* Copies text to outline with null for each object in a setting's place, and appends those to objects. */
static bool take_out_objects(SharingParser *parser, const char *text, Text *outline, json_object *objects)
{
    AUTO_TEXT scratch = {0};
    const char *copied = text;
    int depth = 0;
    bool in_array = false;
    for (const char *at = text; *(at = next_bracket(at));) {
        if (depth == SETTING_DEPTH - 1)
            in_array = *at == '[';
        if (depth != SETTING_DEPTH || !in_array || *at != '{') {
            depth += depth_change(*at++);
            continue;
        }

        const char *end = skip_object(at);
        json_object *object = shared_object(parser, at, (size_t)(end - at), &scratch);
        if (!object)
            return false;
        json_push(objects, json_object_get(object));
        text_add_bytes(outline, copied, (size_t)(at - copied));
        text_add(outline, "null");
        copied = at = end;
    }
    text_add(outline, copied);
    return true;
}

/* Fills the nulls in a setting's place in the order of the text, and counts them in *next. */
static void put_back_objects(json_object *container, int depth, json_object *objects, size_t *next)
{
    if (depth < SETTING_DEPTH && json_object_is_type(container, json_type_object)) {
        json_object_object_foreach(container, name, member) {
            (void)name;
            put_back_objects(member, depth + 1, objects, next);
        }
    }
    JSON_FOREACH(item, container)
        if (depth < SETTING_DEPTH)
            put_back_objects(item, depth + 1, objects, next);
        else if (!item)
            json_object_array_put_idx(container, item_index,
                                      json_object_get(json_object_array_get_idx(objects, (*next)++)));
}

char *sharing_parser_parse(SharingParser *parser, const char *text, size_t size, json_object **ret)
{
    if (parser->objects.count > SHARED_MAX)
        sharing_parser_done(parser);

    AUTO_TEXT outline = {0};
    AUTO_JSON *objects = json_new_array();
    AUTO_JSON *root = NULL;
    size_t nulls = 0;
    if (strlen(text) == size && take_out_objects(parser, text, &outline, objects))
        free(parse_plainly(text_string(&outline), outline.length, &root));
    put_back_objects(root, 1, objects, &nulls);

    /* An error needs its place in the real text, and a null of the file's own has upset the order. */
    if (!root || nulls != json_length(objects))
        return parse_plainly(text, size, ret);
    *ret = TAKE(root);
    return NULL;
}
