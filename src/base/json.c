#include "roced/base/json.h"

#include "roced/base/file.h"

#define JSON_FILE_LIMIT (16U << 20)

json_object *json_new_object(void)
{
    return must(json_object_new_object());
}

json_object *json_new_array(void)
{
    return must(json_object_new_array_ext(4));
}

/* Nearly every string is, and needs no copy. */
static bool is_plain_ascii(const char *string)
{
    while (*string >= ' ' && *string <= '~')
        string++;
    return !*string;
}

json_object *json_new_string(const char *string)
{
    if (!string)
        return NULL;
    AUTO_FREE char *safe = is_plain_ascii(string) ? NULL : printable(string);
    return must(json_object_new_string(safe ?: string));
}

json_object *json_new_strv(const Strv *list)
{
    json_object *array = json_new_array();
    VEC_FOREACH(item, list)
        json_push(array, json_new_string(*item));
    return array;
}

json_object *json_set(json_object *object, const char *name, json_object *value)
{
    AUTO_FREE char *safe = is_plain_ascii(name) ? NULL : printable(name);
    if (json_object_object_add(object, safe ?: name, value) < 0)
        return must(NULL);
    return value;
}

json_object *json_push(json_object *array, json_object *value)
{
    if (json_object_array_add(array, value) < 0)
        return must(NULL);
    return value;
}

void json_set_string(json_object *object, const char *name, const char *string)
{
    json_set(object, name, json_new_string(string));
}

void json_set_number(json_object *object, const char *name, uint64_t number)
{
    json_set(object, name, must(json_object_new_uint64(number)));
}

void json_set_bool(json_object *object, const char *name, bool value)
{
    json_set(object, name, must(json_object_new_boolean(value)));
}

json_object *json_get(json_object *object, const char *name)
{
    json_object *value = NULL;
    return json_object_object_get_ex(object, name, &value) ? value : NULL;
}

const char *json_get_string(json_object *object, const char *name)
{
    json_object *value = json_get(object, name);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

uint64_t json_get_number(json_object *object, const char *name)
{
    json_object *value = json_get(object, name);
    return json_object_is_type(value, json_type_int) ? json_object_get_uint64(value) : 0;
}

bool json_get_bool(json_object *object, const char *name)
{
    json_object *value = json_get(object, name);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

Strv json_get_strv(json_object *object, const char *name)
{
    Strv list = {0};
    JSON_FOREACH(item, json_get(object, name))
        if (json_object_is_type(item, json_type_string))
            strv_add(&list, json_object_get_string(item));
    return list;
}

size_t json_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

const char *json_compact(json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *json_pretty(json_object *object)
{
    return json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                      JSON_C_TO_STRING_NOSLASHESCAPE);
}

json_object *json_read_file(const char *path)
{
    AUTO_FREE char *content = NULL;
    return file_read(path, JSON_FILE_LIMIT, &content, NULL) < 0 ? NULL : json_tokener_parse(content);
}
