/* What applications must be told about the ports, each in its own syntax. Reads nothing. */
#pragma once

#include "roced/device/gid.h"
#include "roced/settings/path.h"

typedef struct EnvPort {
    const Port *port; /* env_file_format() leaves out one that is not usable */
    int tos;          /* the whole byte, or TOS_NONE */
    bool has_gid;
    Gid gid; /* from port_best_gid() */
} EnvPort;

typedef VEC(EnvPort) EnvPorts;

static inline void env_ports_done(EnvPorts *ports)
{
    VEC_FREE(ports);
}
#define AUTO_ENV_PORTS CLEANUP(env_ports_done) EnvPorts

/* Whether the port has an RDMA device, with a name that can stand in a list. */
bool env_port_usable(const Port *port);

typedef struct EnvSetting {
    char *name;
    char *value;
} EnvSetting;

typedef struct Env {
    VEC(EnvSetting) settings;
    Strv conflicts; /* why a setting is left out: the program takes one value, and the ports differ */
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
    /* subnet is for those that choose a GID by themselves; it may be NULL. */
    void (*fill)(Env *env, const EnvPorts *ports, const char *subnet);
} Consumer;

/* Ends with a NULL name. */
extern const Consumer consumers[];

const Consumer *consumer_find(const char *name);
/* ports must be usable ones, and at least one. */
Env env_for(const Consumer *consumer, const EnvPorts *ports, const char *subnet);
NEVER_NULL char *env_format(const Env *env, EnvSyntax syntax);

/* The text of ENV_PATH, for EnvironmentFile= and for a shell's "." alike. Equal ports give equal text. */
NEVER_NULL char *env_file_format(const EnvPorts *ports);
