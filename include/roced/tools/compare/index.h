/* Numbers for strings, in the order in which they were first seen. */
#pragma once

#include "roced/base/text.h"

struct lh_table;

/* All zeroes is an empty one. */
typedef struct Index {
    Strv strings;
    struct lh_table *numbers;
} Index;

void index_done(Index *index);
#define AUTO_INDEX CLEANUP(index_done) Index

/* SIZE_MAX if it has none. */
size_t index_find(const Index *index, const char *string);
/* Adds the string if it is new, and then returns what strings.count was. */
size_t index_add(Index *index, const char *string);
