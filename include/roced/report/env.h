/* What applications must be told about the ports, each in its own syntax. */
#pragma once

#include "roced/settings/origin.h"
#include "roced/settings/path.h"

typedef struct EnvPort {
    const Port *port;  /* env_file_format() leaves out one that is not usable */
    int tos;           /* the whole byte, or TOS_NONE */
    int service_level; /* or PRIORITY_UNKNOWN, where the ToS decides */
    Origin origin;
    bool default_route; /* through the origin's interface */
    uint64_t rate;      /* kbit/s, or 0 */
} EnvPort;

typedef VEC(EnvPort) EnvPorts;

static inline void env_ports_done(EnvPorts *ports)
{
    VEC_FREE(ports);
}
#define AUTO_ENV_PORTS CLEANUP(env_ports_done) EnvPorts

/* Whether the port has an RDMA device, with a name that can stand in a list. */
bool env_port_usable(const Port *port);

/* Fills in what tells a rail from the management network. The rest of this file reads nothing. */
void env_port_read_role(EnvPort *port);
/* Removes the ports that would do a job harm, as long as better ones are left, and adds a sentence for each
 * to reasons. Where the user named them all, only a bond's idle legs go. */
void env_choose_ports(EnvPorts *ports, bool named, Strv *reasons);

typedef struct EnvSetting {
    char *name;
    char *value;
} EnvSetting;

typedef struct Env {
    VEC(EnvSetting) settings;
    Strv conflicts; /* why a setting is left out: the program takes one value, and the ports differ */
    Strv warnings;
} Env;

void env_done(Env *env);
#define AUTO_ENV CLEANUP(env_done) Env

typedef enum EnvSyntax {
    ENV_EXPORT,     /* export NAME='value' */
    ENV_ASSIGNMENT, /* NAME='value' */
    ENV_INI,        /* name = value */
    ENV_OPTIONS,    /* --name=value, on one line */
    ENV_MODPROBE,   /* options module name=value */
} EnvSyntax;

typedef struct Consumer {
    const char *name;
    EnvSyntax syntax;
    bool needs_gid; /* it cannot find the index by itself */
    /* subnet is for those that choose a GID by themselves; with NULL they are steered as the origins need. */
    void (*fill)(Env *env, const EnvPorts *ports, const char *subnet);
} Consumer;

/* Ends with a NULL name. */
extern const Consumer consumers[];

const Consumer *consumer_find(const char *name);
/* ports must be usable ones, and at least one. */
Env env_for(const Consumer *consumer, const EnvPorts *ports, const char *subnet);
NEVER_NULL char *env_format(const Env *env, EnvSyntax syntax);

/* The text of ENV_PATH or of a file in ENV_RULES_DIR, for EnvironmentFile= and for a shell's "." alike. Equal
 * ports give equal text. */
NEVER_NULL char *env_file_format(const EnvPorts *ports);
/* Of all that the text is made from, at a small part of its cost. */
uint64_t env_file_digest(const EnvPorts *ports);
