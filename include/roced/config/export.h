/* The actual state as the short configuration that a person would have written. */
#pragma once

#include "roced/config/rule.h"

typedef struct Export {
    bool all; /* write every value, not only those that matter */
    Config *config;
    Strv notes;     /* what the configuration does not capture */
    Strv untouched; /* the ports that were left out on purpose */
} Export;

void export_done(Export *export);
#define AUTO_EXPORT CLEANUP(export_done) Export

/* state has the values in Setting.have. One that is marked due is written even if it is a default. port
 * is NULL for the host. */
void export_add(Export *export, const Port *port, const Settings *state);
/* Puts a value into such a state, marked due. It takes the value over. */
void export_keep(Settings *state, const char *name, Value value);
/* Whether the host, and not the firmware, may have laid out the buffers. */
bool export_keeps_buffers(const Settings *state);
/* Whether nobody has set the port up for RoCE. */
bool export_is_untouched(const Port *port, const Settings *state);
NEVER_NULL char *export_to_yaml(Export *export);

/* A rule for one port with exactly these wanted values. A DSCP that is unmapped keeps its default. */
NEVER_NULL char *export_wanted(const char *port_name, const Settings *wanted);
