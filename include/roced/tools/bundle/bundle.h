/* Everything that a support case asks for. Nothing is reset, recovered or cleared. */
#pragma once

#include "roced/config/config.h"
#include "roced/tools/bundle/tarball.h"

typedef struct Bundle {
    Tarball *tarball;
    const char *rocectl; /* the program, for its verbs' output */
    const ConfigSearch *search;
    Port *const *ports;
    size_t n_ports;
    bool dumps;
} Bundle;

/* Returns {"files": [NAME], "missing": [{"name", "reason"}]}, which also goes in as manifest.json. */
NEVER_NULL json_object *bundle_collect(const Bundle *bundle);
