/* What applications must be told about the ports, each in its own syntax. Reads nothing. */
#pragma once

#include "roced/device/gid.h"

#define TOS_NONE (-1)

typedef struct EnvPort {
    const Port *port; /* left out unless it is present and has an RDMA device */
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

/* The text of ENV_PATH, for EnvironmentFile= and for a shell's "." alike. Equal ports give equal text. */
NEVER_NULL char *env_file_format(const EnvPorts *ports);
