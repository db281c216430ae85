/* A JSON Schema for editors. It accepts whatever the reader does, so it is the looser of the two. */
#include <ctype.h>
#include <inttypes.h>

#include "roced/config/vocabulary.h"
#include "roced/generate/generate.h"

#define TRUTHS "on|off|true|false|yes|no|enabled|disabled"
#define BOOLEAN "{\"type\": \"boolean\"}"

typedef struct Schema {
    json_object *definitions;
    const KeyList *keys;
} Schema;

PRINTF_LIKE(1, 2) static json_object *literal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return must(json_tokener_parse(text));
}

static json_object *reference(const char *name)
{
    return literal("{\"$ref\": \"#/definitions/%s\"}", name);
}

/* The schema's regular expressions have no flag for letter case. */
static json_object *in_any_case(const char *alternatives)
{
    AUTO_TEXT pattern = {0};
    for (const char *at = alternatives; *at; at++)
        if (isalpha((unsigned char)*at))
            text_addf(&pattern, "[%c%c]", tolower(*at), toupper(*at));
        else
            text_add_bytes(&pattern, at, 1);
    return literal("{\"type\": \"string\", \"pattern\": \"^(%s)$\"}", text_string(&pattern));
}

/* The enum is what an editor offers. */
static void add_words(json_object *forms, const Key *key)
{
    AUTO_STRV names = {0};
    for (const Word *word = key->words; word && word->name; word++)
        strv_add(&names, word->name);
    if (names.count == 0)
        return;

    json_set(json_push(forms, json_new_object()), "enum", json_new_strv(&names));
    if (strv_contains(&names, "off")) {
        json_push(forms, literal("{\"const\": false}"));
        strv_add(&names, "false|no|disabled");
    }
    AUTO_FREE char *alternatives = strv_join(&names, "|");
    json_push(forms, in_any_case(alternatives));
}

static void add_number(json_object *forms, const Key *key)
{
    if (key->unit == UNIT_NONE || key->unit == UNIT_BYTES)
        json_push(forms,
                  literal("{\"type\": \"integer\", \"minimum\": %" PRIu64 ", \"maximum\": %" PRIu64 "}",
                          key->min, MIN(key->max, (uint64_t)INT64_MAX)));
    else if (key->min == 0)
        json_push(forms, literal("{\"const\": 0}"));
    json_push(forms, literal("{\"type\": \"string\", \"pattern\": \"^[0-9]\"}"));
}

static void add_eight(json_object *forms, const Key *key)
{
    json_object *array = json_push(forms, literal("{\"type\": \"array\", \"minItems\": 8, \"maxItems\": 8}"));
    json_object *element = json_set(json_set(array, "items", json_new_object()), "anyOf", json_new_array());
    if (key->words)
        add_words(element, key);
    else
        add_number(element, key);
    json_push(forms, literal("{\"type\": \"string\", \"pattern\": \"^([^, ]+[, ]+){7}\"}"));
}

static void add_priorities(json_object *forms)
{
    json_push(forms, literal("{\"type\": \"array\", \"maxItems\": 8, \"items\": "
                             "{\"type\": [\"integer\", \"string\"], \"minimum\": 0, \"maximum\": 7}}"));
    json_push(forms, literal("{\"enum\": [\"all\", \"none\"]}"));
    json_push(forms, literal("{\"type\": \"integer\", \"minimum\": 1, \"maximum\": 7}"));
    json_push(forms, literal(BOOLEAN));
    json_push(forms, in_any_case("all|none|" TRUTHS "|[\\\\[\\\\]0-7, -]+"));
}

static void add_forms(json_object *forms, const Key *key)
{
    switch (key->type) {
    case TYPE_SWITCH:
    case TYPE_BOOL:
        json_push(forms, literal("{\"enum\": [\"on\", \"off\", true, false, 0, 1]}"));
        json_push(forms, in_any_case(TRUTHS "|0|1"));
        break;
    case TYPE_NUMBER:
        add_number(forms, key);
        add_words(forms, key);
        break;
    case TYPE_WORD:
        add_words(forms, key);
        break;
    case TYPE_PRIORITIES:
        add_priorities(forms);
        break;
    case TYPE_EIGHT:
        add_eight(forms, key);
        break;
    case TYPE_DSCP_MAP:
        json_push(
            forms,
            literal("{\"type\": \"object\", \"propertyNames\": {\"pattern\": \"^[0-9]\"}, "
                    "\"additionalProperties\": "
                    "{\"type\": [\"integer\", \"string\", \"null\"], \"minimum\": 0, \"maximum\": 7}}"));
        break;
    case TYPE_TEXT:
    case TYPE_LIST:
        json_push(forms, literal("{\"type\": [\"string\", \"number\", \"boolean\", \"array\"]}"));
        break;
    }
}

static void define_key(Schema *schema, const Key *key)
{
    json_object *definition = json_set(schema->definitions, key->name, json_new_object());
    json_set_string(definition, "description", key->help);
    json_object *forms = json_set(definition, "anyOf", json_new_array());

    if (key->family) {
        /* A member, or further nesting of its name. */
        AUTO_FREE char *name = xasprintf("%s.NAME", key->name);
        json_object *members = json_push(forms, literal("{\"type\": [\"object\", \"null\"]}"));
        json_set(members, "additionalProperties", reference(name));
        forms = json_set(json_set(schema->definitions, name, json_new_object()), "anyOf", json_new_array());
        json_push(forms, reference(key->name));
    } else
        json_push(forms, literal("{\"type\": \"null\"}"));
    add_forms(forms, key);
}

static json_object *heading_schema(Schema *schema, const char *heading);

/* rest is the key's name below the heading. Every start of it is a property, for the dotted spellings. */
static void add_key(Schema *schema, json_object *object, const Key *key, const char *rest)
{
    json_object *properties = json_get(object, "properties");

    for (const char *dot = rest; (dot = strchr(dot, '.')); dot++) {
        AUTO_FREE char *heading = xstrndup(key->name, dot - key->name),
                       *property = xstrndup(rest, dot - rest);
        if (!json_get(schema->definitions, heading))
            json_set(schema->definitions, heading, heading_schema(schema, heading));
        json_set(properties, property, reference(heading));
    }
    json_set(properties, rest, reference(key->name));

    if (key->family) {
        AUTO_FREE char *pattern = xasprintf("^%s[.].", rest), *member = xasprintf("%s.NAME", key->name);
        json_set(json_get(object, "patternProperties"), pattern, reference(member));
    }
}

/* heading is NULL for all of the keys. */
static json_object *heading_schema(Schema *schema, const char *heading)
{
    json_object *object = literal("{\"type\": [\"object\", \"null\"], \"additionalProperties\": false, "
                                  "\"properties\": {}, \"patternProperties\": {}}");
    VEC_FOREACH(key, schema->keys) {
        const char *rest = heading ? name_below((*key)->name, heading) : (*key)->name;
        if (rest)
            add_key(schema, object, *key, rest);
    }
    return object;
}

static json_object *section_schema(json_object *definitions, bool in_rule)
{
    Schema schema = {definitions, vocabulary_keys(in_rule)};
    VEC_FOREACH(key, schema.keys)
        define_key(&schema, *key);
    return heading_schema(&schema, NULL);
}

char *generate_schema(void)
{
    json_object *definitions = json_new_object();
    AUTO_JSON *root = section_schema(definitions, false);
    json_set(definitions, "rule", section_schema(definitions, true));

    json_object *properties = json_get(root, "properties");
    json_set(properties, "version",
             literal("{\"description\": \"The version of this format\", \"enum\": [1, \"1\"]}"));
    json_object *ports =
        json_set(properties, "ports",
                 literal("{\"description\": \"Rules, by name\", \"type\": [\"object\", \"null\"]}"));
    json_set(ports, "additionalProperties", reference("rule"));
    json_set(json_get(root, "patternProperties"), "^ports[.].", json_new_object());

    json_set_string(root, "$schema", "http://json-schema.org/draft-07/schema#");
    json_set_string(root, "title", "roce.yaml(5)");
    json_set(root, "definitions", definitions);
    return xasprintf("%s\n", json_pretty(root));
}
