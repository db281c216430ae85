/* Libraries that only some verbs need. Each is optional when building, and is loaded on first use, so that
 * rocectl starts without it. */
#pragma once

#include "roced/base/macros.h"

typedef struct LibrarySymbol {
    const char *name;
    void *slot; /* a function pointer's address */
} LibrarySymbol;

typedef struct Library {
    const char *name;
    const char *sonames[2];        /* the second is optional */
    const char *deb, *rpm;         /* the packages that hold it */
    const char *deb_dev, *rpm_dev; /* and those that hold its headers */
    const LibrarySymbol *symbols;  /* ends with a NULL name; NULL if it was left out of the build */
    void *handle;
    char *trouble;
} Library;

/* NULL once its functions can be called. Otherwise a sentence that says what is missing and what to install.
 */
const char *library_load(Library *library);

/* LIST(X) calls X() on the name of each function. Defines the pointers sym_NAME, and the table symbols. */
#define LIBRARY_SYMBOLS(LIST) \
    LIST(LIBRARY_POINTER)     \
    static const LibrarySymbol symbols[] = {LIST(LIBRARY_ENTRY){0}}
#define LIBRARY_POINTER(name) static __typeof__(name) *sym_##name;
#define LIBRARY_ENTRY(name) {#name, &sym_##name},
