/* Allocation that cannot fail, and growing arrays.
 *
 * Every input is bounded, so running out of memory means that the host has. The process then aborts: no
 * setting depends on it staying alive, and systemd starts it again. */
#pragma once

#include <stdarg.h>

#include "roced/base/macros.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *memory, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list arguments);

/* Aborts if a library could not allocate. */
NEVER_NULL void *must(void *memory);

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* Frees *slot and stores a copy of text, which may be NULL. */
void string_set(char **slot, const char *text);
/* Frees *slot and stores text itself. */
void string_take(char **slot, char *text);

/* A growing array; all zeroes is an empty one. The macros take a pointer to it. */
#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

NEVER_NULL void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size);

/* Appends an item and yields a pointer to it, which the next push invalidates. */
#define VEC_PUSH(vec, ...)                                                                     \
    ({                                                                                         \
        __typeof__(*(vec)->items) pushed = __VA_ARGS__;                                        \
        (vec)->items = vec_grow((vec)->items, (vec)->count, &(vec)->capacity, sizeof(pushed)); \
        (vec)->items[(vec)->count] = pushed;                                                   \
        &(vec)->items[(vec)->count++];                                                         \
    })

#define VEC_REMOVE(vec, index)                                       \
    do {                                                             \
        size_t removed = (index);                                    \
        memmove((vec)->items + removed, (vec)->items + removed + 1,  \
                (--(vec)->count - removed) * sizeof(*(vec)->items)); \
    } while (0)

/* Frees the array, not what its items own. */
#define VEC_FREE(vec)                       \
    do {                                    \
        free((vec)->items);                 \
        (vec)->items = NULL;                \
        (vec)->count = (vec)->capacity = 0; \
    } while (0)

/* item is a pointer to each element in turn. */
#define VEC_FOREACH(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
