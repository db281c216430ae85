/* Which hosts have which value, for each key of each port. */
#pragma once

#include "roced/base/json.h"

/* The key that says whether a host has the port at all. */
#define KEY_PRESENT "present"

typedef struct Census Census;

/* ignored has patterns for keys and ports, and must outlive the census. */
NEVER_NULL Census *census_new(const Strv *ignored);
Census *census_free(Census *census);
DEFINE_CLEANUP(Census *, census_free)
#define AUTO_CENSUS CLEANUP(census_freep) Census

/* Begins the next host. The values that follow are its own. */
void census_add_host(Census *census, const char *hostname, const char *file);
/* Begins its next port, or with NULL its own keys. A port that comes twice counts once. */
void census_add_port(Census *census, const char *name);
/* NULL is a value that the host lacks, or could not read. */
void census_add_value(Census *census, const char *key, json_object *value);

size_t census_host_count(const Census *census);
/* How many ports at least half of the hosts have, and whether this is one. */
size_t census_usual_ports(const Census *census);
bool census_port_is_usual(const Census *census, const char *name);

typedef struct CensusHost {
    char *hostname;
    char *file;
} CensusHost;

typedef struct OddHost {
    const CensusHost *host;
    json_object *value;
} OddHost;

typedef struct Difference {
    const char *port; /* NULL for the host */
    const char *key;
    json_object *usual; /* what most hosts have; of equally many, what came first */
    VEC(OddHost) odd;
} Difference;

/* Reports them one at a time, so that they need not all fit the memory. Returns their number. */
typedef void (*DifferenceHandler)(const Difference *difference, void *userdata);
size_t census_differences(const Census *census, DifferenceHandler handler, void *userdata);
