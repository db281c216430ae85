#include "roced/cli/library.h"

#include <dlfcn.h>

#include "roced/base/alloc.h"

static char *open_library(Library *library)
{
    AUTO_FREE char *error = NULL;
    for (size_t i = 0; i < ELEMENTSOF(library->sonames) && library->sonames[i]; i++) {
        library->handle = dlopen(library->sonames[i], RTLD_NOW);
        if (library->handle)
            return NULL;
        error = error ?: xstrdup(dlerror());
    }
    return xasprintf("%s cannot be loaded (%s); install %s (%s on RHEL)", library->name, error, library->deb,
                     library->rpm);
}

static char *find_symbols(const Library *library)
{
    for (const LibrarySymbol *symbol = library->symbols; symbol->name; symbol++) {
        void *address = dlsym(library->handle, symbol->name);
        if (!address)
            return xasprintf("%s is too old to have %s; upgrade %s (%s on RHEL)", library->name, symbol->name,
                             library->deb, library->rpm);
        memcpy(symbol->slot, &address, sizeof(address));
    }
    return NULL;
}

const char *library_load(Library *library)
{
    if (library->handle || library->trouble)
        return library->trouble;

    if (library->symbols)
        library->trouble = open_library(library) ?: find_symbols(library);
    else
        library->trouble = xasprintf("rocectl was built without %s; build it again with %s (%s on RHEL)",
                                     library->name, library->deb_dev, library->rpm_dev);
    return library->trouble;
}
