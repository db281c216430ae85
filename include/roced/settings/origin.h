/* Where the path of RDMA traffic begins: the interface that has its address, in the caller's network
 * namespace. That is the port itself, or a bond, VLAN, bridge or macvlan on it. path.h goes on from here. */
#pragma once

#include "roced/device/gid.h"
#include "roced/device/stack.h"
#include "roced/settings/setting.h"

/* From worst to best. */
typedef enum OriginState {
    ORIGIN_STANDBY, /* a bond's leg whose own RDMA device gets the addresses only on a failover */
    ORIGIN_DOWN,
    ORIGIN_NO_ADDRESS,
    ORIGIN_LINK_LOCAL, /* 169.254/16 */
    ORIGIN_READY,
} OriginState;

/* What a program that takes the first RoCE v2 GID must be told, so that it takes this one. */
typedef enum Steering {
    STEER_NOTHING,
    STEER_BY_SUBNET,
    STEER_BY_INDEX,
} Steering;

typedef struct Origin {
    OriginState state;
    bool has_gid;
    Gid gid;
    bool lent; /* an interface in another network namespace has an address on the port */
    Steering steering;
    char interface[IF_NAMESIZE]; /* the GID's, or else the named one or the port's */
    Stack stack;                 /* from there down to the port */
} Origin;

/* Those of names that are interfaces on top of the port. */
Strv port_named_uppers(const Port *port, const Strv *names);
/* Those by which the port's rules name it. */
Strv settings_named_uppers(const Settings *settings);

/* named is from one of the above, or NULL for the port with all that is on it. Having no GID is no error,
 * and ret_why, which may be NULL, then says why. -ENOENT without an RDMA device. */
int origin_read(const Port *port, const Strv *named, GidFilter filter, Origin *ret, char **ret_why);
/* The same from a table that has been placed. */
Origin origin_from_table(const Port *port, const Strv *named, const GidFilter *filter, const GidTable *table);

/* "it is down". NULL if it is ready. */
const char *origin_shortcoming(const Origin *origin);
/* The largest RDMA MTU that its frames have room for. */
unsigned origin_rdma_mtu(const Origin *origin);
