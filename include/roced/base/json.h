/* Shorthand over json-c. Every string that goes in is made printable first. */
#pragma once

#include "roced/base/compat.h"
#include "roced/base/text.h"

DEFINE_CLEANUP(json_object *, json_object_put)
#define AUTO_JSON CLEANUP(json_object_putp) json_object

NEVER_NULL json_object *json_new_object(void);
NEVER_NULL json_object *json_new_array(void);
/* NULL gives JSON's null. */
json_object *json_new_string(const char *string);
NEVER_NULL json_object *json_new_strv(const Strv *list);

/* These take over value, and return it. */
json_object *json_set(json_object *object, const char *name, json_object *value);
json_object *json_push(json_object *array, json_object *value);

void json_set_string(json_object *object, const char *name, const char *string);
void json_set_number(json_object *object, const char *name, uint64_t number);
void json_set_bool(json_object *object, const char *name, bool value);

/* What is absent, or of another type, reads as NULL, "", 0 or false. */
json_object *json_get(json_object *object, const char *name);
const char *json_get_string(json_object *object, const char *name);
uint64_t json_get_number(json_object *object, const char *name);
bool json_get_bool(json_object *object, const char *name);
Strv json_get_strv(json_object *object, const char *name);
size_t json_length(json_object *array);

/* NULL if the file is absent or is no JSON. */
json_object *json_read_file(const char *path);

/* Valid until the object changes or is freed. */
const char *json_compact(json_object *object);
const char *json_pretty(json_object *object);

#define JSON_FOREACH(item, array)                                                                    \
    for (size_t item##_index = 0, item##_once = 1; item##_once && item##_index < json_length(array); \
         item##_index++)                                                                             \
        for (json_object *item = (item##_once = 0, json_object_array_get_idx(array, item##_index));  \
             !item##_once; item##_once = 1)
