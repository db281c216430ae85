/* GID tables, and the choice of the index that an application should use.
 *
 * An index follows from the order in which addresses came and went, so it is always looked up. */
#pragma once

#include "roced/device/rdma.h"
#include "roced/kernel/address.h"

/* Where a GID's interface is, for whoever asks. */
typedef enum GidPlace {
    GID_MEANT,   /* it was named, or none was */
    GID_ABOVE,   /* on top of one that was named */
    GID_ASIDE,   /* another one of the port */
    GID_FOREIGN, /* in another network namespace */
} GidPlace;

typedef struct Gid {
    unsigned index;
    struct in6_addr address;  /* IPv4 is mapped: ::ffff:a.b.c.d */
    unsigned roce_version;    /* 1 or 2; 0 on InfiniBand */
    char netdev[IF_NAMESIZE]; /* empty on InfiniBand */
    GidPlace place;
    unsigned subnet_length; /* of 128 bits; 0 if it is not known */
} Gid;

typedef struct GidTable {
    VEC(Gid) entries; /* the slots in use, by rising index */
    unsigned length;  /* all slots */
} GidTable;

void gid_table_done(GidTable *table);
#define AUTO_GID_TABLE CLEANUP(gid_table_done) GidTable

/* From sysfs; class_dir is RDMA_CLASS_DIR. -ENOENT if the device is gone. */
int gid_table_read(const char *class_dir, const RdmaPort *port, GidTable *ret);

/* Fills in each entry's place and subnet. named has the interfaces on top of the port that are meant, and
 * may be NULL. */
int gid_table_place(GidTable *table, const Strv *named);

/* All zeroes accepts any GID that is meant, or above one that is. Only its whole address selects a foreign
 * one. */
typedef struct GidFilter {
    unsigned roce_version;
    int family; /* AF_INET or AF_INET6 */
    struct in6_addr prefix;
    unsigned prefix_length; /* of 128 bits */
    char netdev[IF_NAMESIZE];
} GidFilter;

/* "v2,ipv4", "10.1.0.0/16", "ens1.100". On -EINVAL, ret_error has the cause. */
int gid_filter_parse(const char *string, GidFilter *ret, char **ret_error);
/* "10.1.0.0/16". */
NEVER_NULL char *gid_filter_format_subnet(const GidFilter *filter);

/* Routable before link-local, then a named interface before those on top of it, RoCE v2 before v1, IPv4
 * before IPv6, the port's own interface before those on top of it, and the lowest index. NULL if the filter
 * leaves nothing. */
const Gid *gid_choose(const GidTable *table, const GidFilter *filter);
/* Why gid_choose() found nothing. */
NEVER_NULL char *gid_explain_none(const GidTable *table, const GidFilter *filter);

/* The table of the port's first RDMA device, placed. It may end early, at a GID that filter accepts and no
 * other can beat. -ENOENT without an RDMA device. */
int port_read_gids(const Port *port, const Strv *named, const GidFilter *filter, GidTable *ret);

/* Whether a slot with this content is unused. */
bool gid_address_is_empty(const struct in6_addr *address);
bool gid_is_ipv4(const Gid *gid);
bool gid_is_link_local(const Gid *gid);
bool gid_in_subnet(const Gid *gid, const struct in6_addr *address);
/* "10.0.0.0/24". */
NEVER_NULL char *gid_format_subnet(const Gid *gid);
/* As an IP address: "10.0.0.1", "fe80::1". */
NEVER_NULL char *gid_format_address(const Gid *gid);
/* "3 (RoCE v2, 10.0.0.1 on ens1)". */
NEVER_NULL char *gid_describe(const Gid *gid);
