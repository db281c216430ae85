/* Small language helpers that every file uses. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ELEMENTSOF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define UNUSED __attribute__((unused))

#undef MIN
#undef MAX
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines destructorp(), for CLEANUP() on a pointer. */
#define DEFINE_CLEANUP(type, destructor)                   \
    UNUSED static inline void destructor##p(type *pointer) \
    {                                                      \
        if (*pointer)                                      \
            (void)destructor(*pointer);                    \
    }

/* Moves ownership out of a variable, so that its cleanup does nothing. */
#define TAKE(variable)                           \
    ({                                           \
        __typeof__(variable) taken = (variable); \
        (variable) = (__typeof__(variable)){0};  \
        taken;                                   \
    })

#define SWAP(a, b)                   \
    do {                             \
        __typeof__(a) swapped = (a); \
        (a) = (b);                   \
        (b) = swapped;               \
    } while (0)

static inline void freep(void *pointer)
{
    free(*(void **)pointer);
}

static inline void closep(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

DEFINE_CLEANUP(FILE *, fclose)

#define AUTO_FREE CLEANUP(freep)
#define AUTO_CLOSE CLEANUP(closep)
#define AUTO_FCLOSE CLEANUP(fclosep)

static inline bool streq(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Like streq(), but NULL equals NULL. */
static inline bool streq_ptr(const char *a, const char *b)
{
    return a && b ? streq(a, b) : a == b;
}

static inline bool isempty(const char *text)
{
    return !text || !text[0];
}

static inline const char *strempty(const char *text)
{
    return text ? text : "";
}
