#include "roced/kernel/address.h"

#include <linux/rtnetlink.h>

#include "roced/base/sysroot.h"
#include "roced/kernel/netlink.h"

#define DUMP_ATTEMPTS 10

static void collect_address(struct nlmsghdr *message, void *userdata)
{
    if (!nlmsg_valid_hdr(message, sizeof(struct ifaddrmsg)))
        return;

    const struct ifaddrmsg *header = nlmsg_data(message);
    /* With a peer, IFA_ADDRESS is the other end's. */
    const struct nlattr *attribute = nlmsg_find_attr(message, sizeof(*header), IFA_LOCAL)
                                         ?: nlmsg_find_attr(message, sizeof(*header), IFA_ADDRESS);
    int size = header->ifa_family == AF_INET ? 4 : 16;
    if (!attribute || nla_len(attribute) != size)
        return;

    Address address = {.ifindex = (int)header->ifa_index,
                       .address.s6_addr = {[10] = 0xff, 0xff},
                       .prefix_length = ADDRESS_BITS - 8 * (unsigned)size + header->ifa_prefixlen};
    memcpy(address.address.s6_addr + sizeof(address.address) - size, nla_data(attribute), (size_t)size);
    VEC_PUSH((Addresses *)userdata, address);
}

int address_dump(Addresses *ret)
{
    *ret = (Addresses){0};
    int r = -EAGAIN;
    for (int i = 0; i < DUMP_ATTEMPTS && r == -EAGAIN; i++) {
        AUTO_NLMSG *request = must(nlmsg_alloc_simple(RTM_GETADDR, NLM_F_DUMP));
        nlmsg_append(request, &(struct ifaddrmsg){0}, sizeof(struct ifaddrmsg), NLMSG_ALIGNTO);
        addresses_done(ret);
        r = netlink_call(request, collect_address, ret);
    }
    return r == -EAGAIN ? 0 : r;
}

static void keep_interface(struct nlmsghdr *message, void *userdata)
{
    const struct nlattr *attribute = nlmsg_find_attr(message, sizeof(struct rtmsg), RTA_OIF);
    if (attribute && nla_len(attribute) == sizeof(uint32_t))
        *(int *)userdata = (int)nla_get_u32(attribute);
}

int route_lookup(const struct in6_addr *from, const struct in6_addr *to)
{
    bool ipv4 = IN6_IS_ADDR_V4MAPPED(from);
    int size = ipv4 ? 4 : 16, ifindex = -ENETUNREACH;
    struct rtmsg header = {
        .rtm_family = ipv4 ? AF_INET : AF_INET6, .rtm_dst_len = 8 * size, .rtm_src_len = 8 * size};

    AUTO_NLMSG *request = must(nlmsg_alloc_simple(RTM_GETROUTE, 0));
    nlmsg_append(request, &header, sizeof(header), NLMSG_ALIGNTO);
    nla_put(request, RTA_SRC, size, from->s6_addr + sizeof(*from) - size);
    nla_put(request, RTA_DST, size, to->s6_addr + sizeof(*to) - size);
    int r = netlink_call(request, keep_interface, &ifindex);
    return r < 0 ? r : ifindex;
}

bool route_is_default(const char *interface)
{
    enum {
        NAME,
        MASK = 7
    };
    AUTO_STRV lines = {0};

    (void)lines_read(&lines, "/proc/self/net/route");
    VEC_FOREACH(line, &lines) {
        AUTO_STRV fields = strv_split(*line, " \t");
        if (fields.count > MASK && streq(fields.items[NAME], interface) &&
            streq(fields.items[MASK], "00000000"))
            return true;
    }
    return false;
}
