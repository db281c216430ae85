#include "roced/kernel/link.h"

#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/if_bonding.h>
#include <linux/rtnetlink.h>
#include <sys/ioctl.h>

#include "roced/base/log.h"
#include "roced/kernel/netlink.h"

#define DUMP_ATTEMPTS 10

void link_done(Link *link)
{
    strv_done(&link->altnames);
    *link = (Link){0};
}

void links_done(Links *links)
{
    VEC_FOREACH(link, links)
        link_done(link);
    VEC_FREE(links);
}

static uint32_t u32_of(const struct nlattr *attribute)
{
    return nla_len(attribute) >= (int)sizeof(uint32_t) ? nla_get_u32(attribute) : 0;
}

static void copy_string(char *buffer, size_t size, const struct nlattr *attribute)
{
    size_t length = strnlen(nla_data(attribute), MIN((size_t)nla_len(attribute), size - 1));
    memcpy(buffer, nla_data(attribute), length);
    buffer[length] = 0;
}

static void format_address(Link *link, const struct nlattr *attribute)
{
    const uint8_t *bytes = nla_data(attribute);
    size_t count = MIN((size_t)nla_len(attribute), sizeof(link->mac) / 3);
    for (size_t i = 0; i < count; i++) {
        link->mac[3 * i] = "0123456789abcdef"[bytes[i] >> 4];
        link->mac[3 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
        link->mac[3 * i + 2] = i + 1 < count ? ':' : 0;
    }
}

static LinkKind kind_of(const char *name)
{
    static const struct {
        const char *name;
        LinkKind kind;
    } kinds[] = {{"bond", LINK_BOND},       {"vlan", LINK_VLAN},      {"bridge", LINK_BRIDGE},
                 {"macvlan", LINK_MACVLAN}, {"ipvlan", LINK_MACVLAN}, {"ipoib", LINK_DEVICE}};

    for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
        if (streq(name, kinds[i].name))
            return kinds[i].kind;
    return LINK_OTHER;
}

static void parse_kind(Link *link, const struct nlattr *info)
{
    struct nlattr *attribute = NULL;
    const struct nlattr *state = NULL;
    int left = 0;
    nla_for_each_nested(attribute, info, left) {
        char kind[16];
        copy_string(kind, sizeof(kind), attribute);
        if (nla_type(attribute) == IFLA_INFO_KIND)
            link->kind = kind_of(kind);
        else if (nla_type(attribute) == IFLA_INFO_SLAVE_DATA)
            state = nla_find(nla_data(attribute), nla_len(attribute), IFLA_BOND_SLAVE_STATE);
        else if (nla_type(attribute) == IFLA_INFO_SLAVE_KIND)
            link->bond_member = streq(kind, "bond");
    }
    link->standby =
        link->bond_member && state && nla_len(state) > 0 && nla_get_u8(state) == BOND_STATE_BACKUP;
}

static void parse_altnames(Link *link, const struct nlattr *list)
{
    struct nlattr *attribute = NULL;
    int left = 0;
    nla_for_each_nested(attribute, list, left)
        if (nla_type(attribute) == IFLA_ALT_IFNAME)
            strv_take(&link->altnames, xstrndup(nla_data(attribute), (size_t)nla_len(attribute)));
}

int link_parse(struct nlmsghdr *message, Link *ret)
{
    if (!nlmsg_valid_hdr(message, sizeof(struct ifinfomsg)))
        return -EBADMSG;

    const struct ifinfomsg *header = nlmsg_data(message);
    Link link = {
        .ifindex = header->ifi_index,
        .infiniband = header->ifi_type == ARPHRD_INFINIBAND,
        .up = header->ifi_flags & IFF_UP,
        .carrier = header->ifi_flags & IFF_LOWER_UP,
    };
    const struct nlattr *address = NULL, *permanent = NULL;
    bool lower_elsewhere = false;

    struct nlattr *attribute = NULL;
    int left = 0;
    nlmsg_for_each_attr(attribute, message, sizeof(struct ifinfomsg), left) {
        switch (nla_type(attribute)) {
        case IFLA_IFNAME:
            copy_string(link.name, sizeof(link.name), attribute);
            break;
        case IFLA_PHYS_PORT_NAME:
            copy_string(link.port_name, sizeof(link.port_name), attribute);
            break;
        case IFLA_MTU:
            link.mtu = u32_of(attribute);
            break;
        case IFLA_MAX_MTU:
            link.max_mtu = u32_of(attribute);
            break;
        case IFLA_MASTER:
            link.master = (int)u32_of(attribute);
            break;
        case IFLA_LINK:
            link.lower = (int)u32_of(attribute);
            break;
        case IFLA_LINK_NETNSID:
            lower_elsewhere = true;
            break;
        case IFLA_CARRIER_DOWN_COUNT:
            link.carrier_losses = u32_of(attribute);
            break;
        case IFLA_ADDRESS:
            address = attribute;
            break;
        case IFLA_PERM_ADDRESS:
            permanent = attribute;
            break;
        case IFLA_LINKINFO:
            parse_kind(&link, attribute);
            break;
        case IFLA_PROP_LIST:
            parse_altnames(&link, attribute);
            break;
        default:
            break;
        }
    }

    if (permanent || address)
        format_address(&link, permanent ?: address);
    if (link.lower == link.ifindex || lower_elsewhere)
        link.lower = 0;
    if (link.kind == LINK_DEVICE && link.infiniband && link.lower != 0)
        link.kind = LINK_VLAN;
    if (link.kind == LINK_DEVICE && !link.infiniband && header->ifi_type != ARPHRD_ETHER)
        link.kind = LINK_OTHER;
    *ret = link;
    return 0;
}

static struct nl_msg *request_new(int type, int flags, int ifindex)
{
    struct nl_msg *request = must(nlmsg_alloc_simple(type, flags));
    struct ifinfomsg *header = must(nlmsg_reserve(request, sizeof(*header), NLMSG_ALIGNTO));
    *header = (struct ifinfomsg){.ifi_index = ifindex};
    /* Statistics can cost a firmware command. */
    if (type == RTM_GETLINK)
        nla_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
    return request;
}

static void keep_link(struct nlmsghdr *message, void *userdata)
{
    (void)link_parse(message, userdata);
}

int link_get(int ifindex, Link *ret)
{
    AUTO_NLMSG *request = request_new(RTM_GETLINK, 0, ifindex);
    *ret = (Link){0};
    int r = netlink_call(request, keep_link, ret);
    return r >= 0 && ret->ifindex != ifindex ? -EBADMSG : r;
}

static void collect_link(struct nlmsghdr *message, void *userdata)
{
    Link link;
    if (link_parse(message, &link) < 0)
        return;
    if (link.kind == LINK_OTHER)
        link_done(&link);
    else
        VEC_PUSH((Links *)userdata, link);
}

int link_dump(Links *ret)
{
    *ret = (Links){0};
    int r = -EAGAIN;
    for (int i = 0; i < DUMP_ATTEMPTS && r == -EAGAIN; i++) {
        AUTO_NLMSG *request = request_new(RTM_GETLINK, NLM_F_DUMP, 0);
        links_done(ret);
        r = netlink_call(request, collect_link, ret);
    }
    /* Where interfaces come and go without pause, no dump is ever whole. The last one has to do. */
    return r == -EAGAIN ? 0 : r;
}

struct nl_msg *link_down_request(int ifindex)
{
    struct nl_msg *request = request_new(RTM_SETLINK, 0, ifindex);
    ((struct ifinfomsg *)nlmsg_data(nlmsg_hdr(request)))->ifi_change = IFF_UP;
    return request;
}

int link_set_mtu(int ifindex, uint32_t mtu)
{
    AUTO_NLMSG *request = request_new(RTM_SETLINK, 0, ifindex);
    nla_put_u32(request, IFLA_MTU, mtu);
    return netlink_call(request, NULL, NULL);
}

int link_check_name(const char *name, int ifindex)
{
    int fd = netlink_fd();
    if (fd < 0)
        return fd;

    struct ifreq request = {0};
    STRING_COPY(request.ifr_name, name);
    int r = ioctl(fd, SIOCGIFINDEX, &request) < 0 ? -errno : 0;
    log_debug("ioctl %s get index %d: %s", name, request.ifr_ifindex, log_outcome(r));
    if (r < 0)
        return r == -ENODEV ? -ESTALE : r;
    return request.ifr_ifindex == ifindex ? 0 : -ESTALE;
}
