/* Network interfaces, through rtnetlink. */
#pragma once

#include <net/if.h>

#include "roced/base/text.h"

struct nl_msg;
struct nlmsghdr;

typedef enum LinkKind {
    LINK_DEVICE, /* may have hardware behind it */
    LINK_BOND,
    LINK_VLAN, /* also an IPoIB partition */
    LINK_BRIDGE,
    LINK_MACVLAN, /* also an ipvlan */
    LINK_OTHER,
} LinkKind;

typedef struct Link {
    int ifindex;
    char name[IF_NAMESIZE];
    Strv altnames;
    LinkKind kind;
    bool infiniband;
    bool up;
    bool carrier;
    bool bond_member;
    bool standby; /* a bond member that carries nothing at present */
    int master;   /* ifindex, or 0 */
    int lower;    /* ifindex of the interface below a VLAN or macvlan, or 0 */
    uint32_t mtu;
    uint32_t max_mtu;
    uint32_t carrier_losses;
    char mac[64];       /* the permanent address where there is one */
    char port_name[32]; /* phys_port_name */
} Link;

typedef VEC(Link) Links;

void link_done(Link *link);
void links_done(Links *links);

int link_parse(struct nlmsghdr *message, Link *ret);
int link_get(int ifindex, Link *ret);
/* Leaves out LINK_OTHER. */
int link_dump(Links *ret);
int link_set_mtu(int ifindex, uint32_t mtu);
/* A request that takes the interface down, for the caller to send. */
struct nl_msg *link_down_request(int ifindex);
/* -ESTALE unless name still belongs to ifindex. */
int link_check_name(const char *name, int ifindex);
