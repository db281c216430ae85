#include "roced/settings/value.h"

#include <inttypes.h>

#include "roced/base/clock.h"

#define KBIT_PER_MBIT 1000
#define KBIT_PER_GBIT 1000000

void value_done(Value *value)
{
    free(value->text);
    *value = (Value){0};
}

Value value_copy(const Value *value)
{
    Value copy = *value;
    copy.text = value->text ? xstrdup(value->text) : NULL;
    return copy;
}

static bool is_text(const Key *key)
{
    return key->type == TYPE_TEXT || key->type == TYPE_LIST;
}

bool value_is_on_the_way(const Key *key, const Value *have, const Value *from, const Value *to)
{
    if (key->type != TYPE_PRIORITIES)
        return key->type == TYPE_EIGHT || key->type == TYPE_DSCP_MAP || value_equal(key, have, to);
    /* The same priorities are written anew by switching them off and on. */
    if (from->number == to->number)
        return have->number == 0 || have->number == to->number;
    return ((have->number ^ from->number) & (have->number ^ to->number)) == 0;
}

bool value_equal(const Key *key, const Value *a, const Value *b)
{
    if (is_text(key))
        return streq(strempty(a->text), strempty(b->text));
    if (a->text || b->text)
        return false;
    if (key->type == TYPE_EIGHT || key->type == TYPE_DSCP_MAP)
        return memcmp(a->map, b->map, sizeof(a->map)) == 0;
    return a->number == b->number;
}

const char *word_name(const Word *words, uint64_t number)
{
    for (const Word *word = words; word && word->name; word++)
        if (word->number == number)
            return word->name;
    return NULL;
}

bool dscp_map_is_empty(const Value *map)
{
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (map->map[dscp] != DSCP_UNMAPPED)
            return false;
    return true;
}

Value dscp_map_default(void)
{
    Value value = {0};
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        value.map[dscp] = (uint8_t)(dscp / 8);
    return value;
}

/* NULL for a number that is spelled as one. */
static char *spell_number(const Key *key, uint64_t number)
{
    const char *word = word_name(key->words, number);
    if (word)
        return xstrdup(word);
    if (number == 0)
        return NULL;
    if (key->unit == UNIT_MSEC)
        return duration_format(number * USEC_PER_MSEC);
    if (key->unit != UNIT_KBIT)
        return NULL;
    if (number % KBIT_PER_GBIT == 0)
        return xasprintf("%" PRIu64 "Gbit", number / KBIT_PER_GBIT);
    if (number % KBIT_PER_MBIT == 0)
        return xasprintf("%" PRIu64 "Mbit", number / KBIT_PER_MBIT);
    return xasprintf("%" PRIu64 "kbit", number);
}

static json_object *number_to_json(const Key *key, uint64_t number)
{
    AUTO_FREE char *spelled = spell_number(key, number);
    return spelled ? json_new_string(spelled) : must(json_object_new_uint64(number));
}

/* What departs from DSCP/8, a missing entry as null. A map of only a few entries shows those instead. */
static json_object *dscp_map_to_json(const uint8_t map[DSCPS])
{
    unsigned mapped = 0;
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        mapped += map[dscp] != DSCP_UNMAPPED;
    bool sparse = mapped > 0 && mapped < DSCPS / 2;

    json_object *object = json_new_object();
    for (unsigned first = 0, last = 0; first < DSCPS; first = ++last) {
        if (map[first] == (sparse ? DSCP_UNMAPPED : first / 8))
            continue;
        while (last + 1 < DSCPS && map[last + 1] == map[first] && (sparse || map[first] != (last + 1) / 8))
            last++;
        AUTO_FREE char *range = first == last ? xasprintf("%u", first) : xasprintf("%u-%u", first, last);
        json_set(object, range, map[first] == DSCP_UNMAPPED ? NULL : must(json_object_new_int(map[first])));
    }
    return object;
}

static json_object *array_to_json(const Key *key, const Value *value)
{
    json_object *array = json_new_array();
    for (int i = 0; i < PRIORITIES; i++)
        if (key->type == TYPE_EIGHT)
            json_push(array, number_to_json(key, value->each[i]));
        else if (value->number & (1U << i))
            json_push(array, must(json_object_new_int(i)));
    return array;
}

json_object *value_to_json(const Key *key, const Value *value)
{
    if (key->type == TYPE_LIST) {
        AUTO_STRV names = strv_split(strempty(value->text), " ");
        return json_new_strv(&names);
    }
    if (key->type == TYPE_TEXT || value->text)
        return json_new_string(strempty(value->text));

    switch (key->type) {
    case TYPE_SWITCH:
        return json_new_string(value->number ? "on" : "off");
    case TYPE_BOOL:
        return must(json_object_new_boolean(value->number != 0));
    case TYPE_PRIORITIES:
    case TYPE_EIGHT:
        return array_to_json(key, value);
    case TYPE_DSCP_MAP:
        return dscp_map_to_json(value->map);
    default:
        return number_to_json(key, value->number);
    }
}

static const char *scalar_text(json_object *scalar)
{
    return scalar ? json_object_get_string(scalar) : "none";
}

char *value_json_format(json_object *value)
{
    AUTO_TEXT items = {0};
    if (json_object_is_type(value, json_type_array)) {
        JSON_FOREACH(item, value) {
            text_separate(&items, ", ");
            text_add(&items, scalar_text(item));
        }
        return xasprintf("[%s]", text_string(&items));
    }
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, name, item) {
            text_separate(&items, ", ");
            text_addf(&items, "%s: %s", name, scalar_text(item));
        }
        return xasprintf("{%s}", text_string(&items));
    }
    return xstrdup(scalar_text(value));
}

char *value_format(const Key *key, const Value *value)
{
    if (key->type == TYPE_TEXT)
        return xstrdup(strempty(value->text));
    AUTO_JSON *json = value_to_json(key, value);
    return value_json_format(json);
}

static size_t packed_length(const Key *key)
{
    if (key->type == TYPE_DSCP_MAP)
        return DSCPS;
    return key->type == TYPE_EIGHT ? PRIORITIES : 1;
}

json_object *value_pack(const Key *key, const Value *value)
{
    if (is_text(key) || value->text)
        return must(json_object_new_string(strempty(value->text)));

    json_object *array = json_new_array();
    for (size_t i = 0; i < packed_length(key); i++)
        json_push(array,
                  must(json_object_new_uint64(key->type == TYPE_DSCP_MAP ? value->map[i] : value->each[i])));
    return array;
}

int value_unpack(const Key *key, json_object *packed, Value *ret)
{
    *ret = (Value){0};
    if (json_object_is_type(packed, json_type_string)) {
        ret->text = xstrdup(json_object_get_string(packed));
        return 0;
    }
    if (is_text(key) || json_length(packed) != packed_length(key))
        return -EBADMSG;

    for (size_t i = 0; i < packed_length(key); i++) {
        uint64_t number = json_object_get_uint64(json_object_array_get_idx(packed, i));
        if (key->type == TYPE_DSCP_MAP)
            ret->map[i] = (uint8_t)number;
        else
            ret->each[i] = number;
    }
    return 0;
}
