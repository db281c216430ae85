/* Where RDMA traffic goes: ToS > DSCP > priority > PFC > buffer. This is the one place that answers it.
 * A Path is filled from declared values or from read ones, and everything else here is pure. */
#pragma once

#include "roced/settings/origin.h"
#include "roced/settings/target.h"

#define TOS_NONE (-1)
#define TOS_UNKNOWN (-2)
#define TOS_DISPUTED (-3) /* rules declare different ones */
#define PRIORITY_UNKNOWN (-1)
#define TOS_TO_DSCP(tos) ((unsigned)(tos) >> 2)

/* What the Ethernet port does with a packet. A VF's traffic meets its PF's. */
typedef struct FlowControl {
    bool trust_known, pfc_known, pause_known, prio_buffer_known, buffer_size_known;
    bool trusts_dscp;
    uint8_t dscp_map[DSCPS]; /* may hold DSCP_UNMAPPED */
    bool tagged;             /* there is a VLAN on the port, so trust pcp leaves the priority to its tag */
    uint8_t pfc;             /* bit n is priority n */
    uint8_t unbuffered;      /* those of them for which the driver found no lossless buffer */
    bool pfc_absent;         /* the driver has no dcbnl; only its vendor's tool can tell of PFC */
    bool pause;
    uint64_t prio_buffer[PRIORITIES];
    uint64_t buffer_size[PRIORITIES];
} FlowControl;

/* What the RDMA device puts in a packet. Each is a ToS byte, or one of the TOS_ values. */
typedef struct Marking {
    int tos;        /* rdma_cm's default */
    int forced_tos; /* overrides the default, and the applications */
    bool roce_v1;   /* rdma_cm sends frames without an IP header */
} Marking;

typedef struct Path {
    FlowControl flow_control;
    Marking marking;
} Path;

/* From worst to best. */
typedef enum Protection {
    PROTECTION_NONE,
    PROTECTION_UNKNOWN,
    PROTECTION_FULL, /* by PFC with a lossless buffer, or by global pause */
} Protection;

/* The way of one ToS through one port. */
typedef struct Route {
    int tos;
    int priority;   /* or PRIORITY_UNKNOWN */
    int buffer;     /* -1 if it is not known */
    Protection pfc; /* by PFC alone, which is what lossless means */
    Protection any; /* by PFC or by global pause */
} Route;

/* A path of which nothing is known. */
Path path_unknown(void);
/* The same, but for what lies on top of the port. */
Path path_of_port(const Port *port);
/* Takes a value as the device has it. NULL makes it unknown. Keys that are not on the path are ignored. */
void path_set(Path *path, const Key *key, const Value *value);
/* The same for a key that the device lacks. */
void path_set_absent(Path *path, const Key *key);
/* The same for one that rules declare differently. It does not stand for whatever the device has. */
void path_set_disputed(Path *path, const Key *key);
/* Foresees a write of the value, with what that does to other keys. */
void path_write(Path *path, const Key *key, const Value *value);
/* Whether a setting could not be read because the port does without it. */
bool path_lacks(const Port *port, const Setting *setting);
/* The part of a value that reads back and protects nothing, as a mask: PFC that has no buffer. */
uint32_t path_hollow_part(const Setting *setting);
/* Takes a value that was read, with its hollow part. */
void path_set_found(Path *path, const Key *key, const Value *value, uint32_t hollow);
/* The same, for one that is written back over what the path has. */
void path_put_back(Path *path, const Key *key, const Value *value, uint32_t hollow);
/* Takes a setting that has been read, or has failed to be. */
void path_set_reading(Path *path, const Port *port, const Setting *setting);

/* What the settings declare. The rest is unknown. */
Path path_declared(const Settings *settings);
/* What the port has now; a VF gets its PF's flow control. Returns the first error of a key that the port
 * should have, and names that key in ret_key, which may be NULL. The other keys are still read. */
int path_read(Target *target, Path *ret, const char **ret_key);
/* What a pass has read of the target, and what came with that at no cost. The rest is unknown. */
Path path_at_hand(Target *target);
/* Narrows a port's path to the traffic of one interface on it. */
void path_start_at(Path *path, const Origin *origin);

/* The forced ToS, or else the default. */
int marking_tos(const Marking *marking);
int flow_control_priority(const FlowControl *flow_control, int tos);
/* With TOS_NONE or TOS_UNKNOWN, what holds for every ToS. */
Route route_of(const FlowControl *flow_control, int tos);
/* The route of the ToS in force. */
Route path_route(const Path *path);

/* The priorities that have PFC, and room to act on it. */
uint8_t flow_control_lossless(const FlowControl *flow_control);

/* Whether the ToS in force is lossless, and if not, where its way ends. */
typedef enum PathVerdict {
    PATH_LOSSLESS,
    PATH_PFC_OFF,        /* no priority has PFC */
    PATH_LOSSY_PRIORITY, /* others have PFC, but not its own */
    PATH_NO_BUFFER,      /* its priority has PFC, but no room to act on it */
    PATH_UNMAPPED,       /* its DSCP has no entry in the map */
    PATH_NO_DSCP,        /* the port trusts DSCP, and RoCE v1 has none */
    PATH_TAG_DECIDES,    /* with trust pcp, each application's VLAN tag does */
    PATH_UNREAD,         /* a value that matters is not known */
} PathVerdict;

PathVerdict path_verdict(const Path *path);
/* Whether the port has PFC, and the traffic is known to miss it. */
bool path_misses_pfc(const Path *path);
/* "default ToS 106 > DSCP 26 > priority 3 > PFC > buffer 1 of 130944 bytes", up to where the way ends. */
NEVER_NULL char *path_describe(const Path *path);
/* The same without the size of a buffer that will do. */
NEVER_NULL char *path_describe_briefly(const Path *path);
/* The ToS that applications should be told to use, or TOS_NONE. */
int path_advised_tos(const Path *path);
/* The same for the service level, which becomes the VLAN tag's priority. PRIORITY_UNKNOWN unless the port
 * trusts PCP and has a lossless priority. */
int path_advised_service_level(const Path *path);
/* Whether traffic may have lost a protection that it had, and that the declared path would leave it. */
bool path_is_worse(const Path *after, const Path *before, const Path *declared);
