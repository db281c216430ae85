/* The names that a file may use, and what to suggest for one that it may not. */
#pragma once

#include "roced/settings/group.h"

/* match.*, exclude.* and min-ports: they belong to a rule and are no settings. Ends with a NULL name. */
extern const Key rule_keys[];

typedef VEC(const Key *) KeyList;

/* What a rule may hold, or else the host.* and daemon.* keys, in key_compare() order. */
NEVER_NULL const KeyList *vocabulary_keys(bool in_rule);
/* The order in which a person would write them; keys under one heading stay together. */
int key_compare(const Key *a, const Key *b);

bool key_is_of_rule(const Key *key);
/* What follows "parent." in name, or NULL. */
const char *name_below(const char *name, const char *parent);
/* The NAME in the full name of a family's member, else NULL. */
const char *key_member(const Key *key, const char *name);

/* The end of the message about an unknown key: "; did you mean ...". */
NEVER_NULL char *unknown_key_hint(const char *name, bool in_rule);

/* Finds the likeliest meaning of a misspelt word. */
typedef struct Nearest {
    const char *wanted;
    const char *found; /* NULL if nothing is near */
    unsigned distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *candidate);

/* What word processors and web pages slip into pasted text: curly quotes, long dashes, odd spaces. */
bool has_stray_character(const char *text);
/* Empty if there is none. */
const char *stray_character_hint(const char *text);
