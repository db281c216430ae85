/* From the entries that apply to the settings that they amount to. */
#pragma once

#include "roced/config/rule.h"
#include "roced/settings/path.h"

typedef struct Resolution {
    const Port *port;   /* NULL while one rule is judged by itself */
    Reporter *reporter; /* only then */
    Settings settings;
    EntryList origins; /* for each setting, the line that writes or implies it */
    EntryList nulls;
} Resolution;

void resolution_done(Resolution *resolution);
#define AUTO_RESOLUTION CLEANUP(resolution_done) Resolution

/* Adding a setting moves the others, so nothing may keep these pointers across it. */
Setting *resolution_find(const Resolution *resolution, const char *name);
const Entry *resolution_origin(const Resolution *resolution, const Setting *setting);
/* The line that makes the key unmanaged, or NULL. */
const Entry *resolution_null(const Resolution *resolution, const char *name);
/* Takes over value. */
Setting *resolution_add(Resolution *resolution, const char *name, Value value, const Entry *origin);
/* What the settings so far declare. Without a managed DSCP map, no priority is known. */
Path resolution_path(const Resolution *resolution);

/* Adds what the profile and the written keys imply. parent is that of a VF's PF, or NULL. */
void resolution_imply(Resolution *resolution, const Resolution *parent);
/* Finds contradictions: errors in a rule by itself, conflicts on a port. Also warns. */
void resolution_check(Resolution *resolution);

/* All steps, for one rule by itself. */
void rule_resolve(const Rule *rule, Resolution *resolution);
/* Reports what is wrong with the rule whichever port it meets. */
void rule_check(const Rule *rule, Reporter *reporter);
