/* Files -> rules -> one port's desired values, each with its source. */
#pragma once

#include "roced/config/diagnostic.h"
#include "roced/device/port.h"
#include "roced/settings/setting.h"

typedef struct Config Config;
typedef struct Rule Rule;

typedef struct ConfigSearch {
    Strv paths;     /* files or directories that replace the search path; empty for the default */
    Strv with;      /* candidate drop-ins, read as if they lay in the first directory */
    bool root_only; /* refuse what others than root can write */
    bool saved;     /* the file came from config_to_yaml(), so it may pass the limits of a written one */
} ConfigSearch;

/* Whole or not at all: -EINVAL if diagnostics gained an error. No files make an empty configuration. */
int config_load(const ConfigSearch *search, Config **ret, Diagnostics *diagnostics);
NEVER_NULL Config *config_new_empty(void);
Config *config_free(Config *config);
DEFINE_CLEANUP(Config *, config_free)
#define AUTO_CONFIG CLEANUP(config_freep) Config

/* The merged result in one canonical spelling. Loading it gives every port the same values again. */
NEVER_NULL char *config_to_yaml(const Config *config);
/* Of the meaning, not of the spelling or the file names; hexadecimal. */
const char *config_hash(const Config *config);
/* Whether the files that search finds now differ from those that were loaded. Reads them only if one
 * has been touched since the last call. */
bool config_files_changed(Config *config, const ConfigSearch *search);

/* The files that were read, in order. */
const Strv *config_files(const Config *config);

size_t config_rule_count(const Config *config);
const Rule *config_rule(const Config *config, size_t index);
const char *rule_name(const Rule *rule);
unsigned rule_min_ports(const Rule *rule);
bool rule_is_for_other_hosts(const Rule *rule);
/* Looks only at the Port and the host's name, never at the device. What is not known yet is no match. */
bool rule_matches(const Rule *rule, const Port *port);
/* A rule of which it is not known yet whether it is for the port, or NULL. Such a port is not to be written.
 */
const Rule *config_undecided_rule(const Config *config, const Port *port);
/* NULL, unless the port is excluded by something that a first boot cannot know. */
char *config_explain_late_exclusion(const Config *config, const Port *port);
/* The interfaces on top of the port by which the rule names it; none if it names the port itself. */
Strv rule_named_uppers(const Rule *rule, const Port *port);
/* Whether it matches InfiniBand ports only. */
bool rule_wants_infiniband(const Rule *rule);

/* Everything that is declared for the port or implied, in settings_sort() order, the SCOPE_AGENT keys
 * included. Returns whether a rule matches. */
bool config_resolve_port(const Config *config, const Port *port, Settings *ret);
/* The same for one rule by itself, on a port without quirks. */
void config_resolve_rule(const Rule *rule, Settings *ret);
/* The host.* keys. */
void config_resolve_host(const Config *config, Settings *ret);

usec_t config_poll_interval(const Config *config);
bool config_wants_debug(const Config *config);
/* NULL if there is none. */
const char *config_metrics_file(const Config *config);
