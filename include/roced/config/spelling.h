/* Values as people type them. */
#pragma once

#include "roced/config/tree.h"
#include "roced/settings/value.h"

/* name is the key's full name. ret_dscps gets a bit for each DSCP that a map names. Reports what is wrong
 * and returns false. */
bool value_from_node(Reporter *reporter, const Key *key, const char *name, const Node *node, Value *ret,
                     uint64_t *ret_dscps);
/* The same from one line of YAML. Returns NULL, or the cause as an allocated string. */
char *value_from_string(const Key *key, const char *name, const char *string, Value *ret);

/* What the key takes, for a message: "a number from 0 to 255, or off". */
NEVER_NULL char *key_describe_values(const Key *key);
