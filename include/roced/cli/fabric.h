/* An InfiniBand subnet, as seen from one local port. Only queries are sent. */
#pragma once

#include "roced/base/json.h"
#include "roced/device/port.h"

#define PHYSICAL_STATE_DISABLED 3
#define PHYSICAL_STATE_LINK_UP 5

typedef struct LocalPort {
    char device[RDMA_NAME_SIZE];
    unsigned number;
    unsigned state; /* a PortState */
    unsigned physical_state;
    unsigned lid;
    unsigned manager_lid;
} LocalPort;

typedef VEC(LocalPort) LocalPorts;

static inline void local_ports_done(LocalPorts *ports)
{
    VEC_FREE(ports);
}
#define AUTO_LOCAL_PORTS CLEANUP(local_ports_done) LocalPorts

/* Why the InfiniBand libraries cannot be used, or NULL. There are then no ports, and no subnet. */
const char *fabric_unavailable(void);

/* The host's ports whose link layer is InfiniBand. Needs no privilege. */
LocalPorts local_ports_list(void);

#define PORT_COUNTERS 11
/* Its index among them. */
#define COUNTER_LINK_DOWNED 0

typedef struct PortCounters {
    bool known;
    bool has_received;
    uint64_t values[PORT_COUNTERS];
} PortCounters;

/* As in sysfs. */
const char *port_counter_name(size_t index);
/* The highest of those that point to a bad link. Discards and relay errors also occur on a good one. */
uint64_t port_counters_worst(const PortCounters *counters);
/* "symbol_error 42, port_rcv_errors 3": those of them that are not zero. */
NEVER_NULL char *port_counters_describe(const PortCounters *counters);

typedef enum LaneSpeed {
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_COUNT,
} LaneSpeed;

typedef struct LinkMode {
    unsigned lanes;
    LaneSpeed speed;
} LinkMode;

const char *lane_speed_name(LaneSpeed speed);
/* The nominal rate, in kbit/s. */
uint64_t link_mode_rate(LinkMode mode);
/* "100 Gb/s (4X EDR)" */
NEVER_NULL char *link_mode_format(LinkMode mode);

typedef enum FabricNodeKind {
    FABRIC_HOST,
    FABRIC_SWITCH,
    FABRIC_ROUTER,
} FabricNodeKind;

typedef struct FabricNode {
    uint64_t guid;
    FabricNodeKind kind;
    char name[65]; /* whatever the node calls itself */
    unsigned lid;
    unsigned ports;
} FabricNode;

typedef struct LinkEnd {
    const FabricNode *node; /* NULL: nothing answers there */
    unsigned port;
    PortCounters counters;
} LinkEnd;

typedef enum LinkProblem {
    LINK_DOWN,     /* and it has been up; a port that never was is taken as unused */
    LINK_INACTIVE, /* up, but no subnet manager has brought it into use */
    LINK_NARROW,
    LINK_SLOW,
    LINK_ERRORS,
    LINK_PROBLEM_COUNT,
} LinkProblem;

typedef struct FabricLink {
    LinkEnd a, b;   /* a is the switch, where there is one */
    unsigned state; /* a PortState */
    unsigned physical_state;
    LinkMode mode;
    LinkMode best; /* the most that both ends support */
    bool problems[LINK_PROBLEM_COUNT];
} FabricLink;

typedef struct SubnetManager {
    unsigned lid; /* what the local port was told; 0 if nothing */
    bool answers;
    bool master;
    uint64_t guid;
    unsigned priority;
    const FabricNode *node; /* NULL if it was not discovered */
} SubnetManager;

typedef struct Fabric {
    LocalPort origin;
    VEC(FabricNode) nodes;
    VEC(FabricLink) links; /* also every switch port with nothing on it */
    SubnetManager manager;
} Fabric;

void fabric_done(Fabric *fabric);
#define AUTO_FABRIC CLEANUP(fabric_done) Fabric

typedef enum FabricReach {
    REACH_OWN_LINK,
    REACH_SUBNET,
} FabricReach;

/* -EACCES if the port's management device cannot be opened, -EIO if nothing could be discovered. */
int fabric_discover(const LocalPort *origin, FabricReach reach, Fabric *ret);

typedef struct FabricCriteria {
    uint64_t tolerated_errors;
    /* In kbit/s. With 0, a link is slow if it could be faster and another link is. */
    uint64_t min_rate;
    /* An earlier fabric_to_json(), whose links should still be up. Optional. */
    json_object *baseline;
} FabricCriteria;

/* Fills in each link's problems. */
void fabric_judge(Fabric *fabric, const FabricCriteria *criteria);
bool fabric_is_healthy(const Fabric *fabric);
bool link_has_problem(const FabricLink *link);
const char *link_problem_name(LinkProblem problem);
/* Each of its problems in words; empty if it has none. */
NEVER_NULL char *link_describe_problems(const FabricLink *link);
NEVER_NULL char *subnet_manager_describe(const SubnetManager *manager);

NEVER_NULL char *guid_format(uint64_t guid);
