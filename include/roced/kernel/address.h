/* IP addresses and routes of the caller's network namespace. IPv4 is mapped: ::ffff:a.b.c.d. */
#pragma once

#include <netinet/in.h>

#include "roced/base/text.h"

#define ADDRESS_BITS 128U
#define IPV4_BITS 32U

typedef struct Address {
    int ifindex;
    struct in6_addr address;
    unsigned prefix_length; /* of 128 bits */
} Address;

typedef VEC(Address) Addresses;

static inline void addresses_done(Addresses *addresses)
{
    VEC_FREE(addresses);
}
#define AUTO_ADDRESSES CLEANUP(addresses_done) Addresses

int address_dump(Addresses *ret);
/* The ifindex through which a packet leaves, by the routing rules and tables. */
int route_lookup(const struct in6_addr *from, const struct in6_addr *to);
/* Whether the main table has a default route through the interface. */
bool route_is_default(const char *interface);
