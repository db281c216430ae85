/* rtnetlink, dcbnl and ethtool, down to their messages. */
#include <linux/dcbnl.h>
#include <linux/ethtool.h>
#include <linux/ethtool_netlink.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <netlink/attr.h>
#include <netlink/genl/genl.h>

#include "world/world.h"

#define REQUEST_FD 999

typedef void (*Handler)(struct nlmsghdr *message, void *userdata);

typedef union Message {
    struct nlmsghdr header;
    char bytes[2048];
} Message;

static void begin(Message *message, uint16_t type, const void *head, size_t size)
{
    message->header = (struct nlmsghdr){.nlmsg_len = NLMSG_SPACE(size), .nlmsg_type = type};
    memcpy(message->bytes + NLMSG_HDRLEN, head, size);
}

static struct nlattr *put(Message *message, uint16_t type, const void *data, size_t size)
{
    struct nlattr *attribute = (struct nlattr *)(message->bytes + message->header.nlmsg_len);
    *attribute = (struct nlattr){NLA_HDRLEN + size, type};
    memcpy(message->bytes + message->header.nlmsg_len + NLA_HDRLEN, data, size);
    message->header.nlmsg_len += NLA_HDRLEN + NLA_ALIGN(size);
    return attribute;
}

static void put_number(Message *message, uint16_t type, uint32_t number)
{
    put(message, type, &number, sizeof(number));
}

static void put_text(Message *message, uint16_t type, const char *text)
{
    put(message, type, text, strlen(text) + 1);
}

static void end_nest(Message *message, struct nlattr *nest)
{
    nest->nla_len = message->bytes + message->header.nlmsg_len - (char *)nest;
}

static void describe_link(Message *message, uint16_t type, const Netdev *link)
{
    struct ifinfomsg head = {.ifi_type = ARPHRD_ETHER,
                             .ifi_index = link->ifindex,
                             .ifi_flags = (link->up ? IFF_UP : 0) | (link->carrier ? IFF_LOWER_UP : 0)};
    begin(message, type, &head, sizeof(head));
    put_text(message, IFLA_IFNAME, link->name);
    put_number(message, IFLA_MTU, link->nic ? link->nic->held.mtu : DEFAULT_MTU);
    put_number(message, IFLA_MAX_MTU, LARGEST_MTU);
    put_number(message, IFLA_CARRIER_DOWN_COUNT, link->losses);
    put(message, IFLA_ADDRESS, (uint8_t[]){2, 0, 0, 0, 0, link->nic ? link->nic->index : 255}, 6);
    if (link->master)
        put_number(message, IFLA_MASTER, link->master->ifindex);
    if (link->lower)
        put_number(message, IFLA_LINK, link->lower->ifindex);
    if (link->master || link->kind) {
        struct nlattr *info = put(message, IFLA_LINKINFO, "", 0);
        put_text(message, link->kind ? IFLA_INFO_KIND : IFLA_INFO_SLAVE_KIND,
                 link->kind ? link->kind : "bond");
        end_nest(message, info);
    }
}

void fake_announce_link(const Netdev *link, bool gone)
{
    Message message;
    describe_link(&message, gone ? RTM_DELLINK : RTM_NEWLINK, link);
    fake_broadcast(CHANNEL_ROUTE, &message, message.header.nlmsg_len);
}

void fake_announce_pause(const Nic *nic)
{
    Message message;
    begin(&message, GENL_MIN_ID, &(struct genlmsghdr){.cmd = ETHTOOL_MSG_PAUSE_NTF}, GENL_HDRLEN);
    struct nlattr *header = put(&message, ETHTOOL_A_PAUSE_HEADER, "", 0);
    put_number(&message, ETHTOOL_A_HEADER_DEV_INDEX, nic->link.ifindex);
    end_nest(&message, header);
    fake_broadcast(CHANNEL_ETHTOOL, &message, message.header.nlmsg_len);
}

static int answer_link(struct nlmsghdr *request, Handler handler, void *userdata)
{
    int ifindex = ((const struct ifinfomsg *)NLMSG_DATA(request))->ifi_index;
    for (size_t i = 0; i < NETDEVS; i++) {
        const Netdev *link = machine_netdev(i);
        if (link->ifindex == 0 || (ifindex != 0 && link->ifindex != ifindex))
            continue;
        if (request->nlmsg_type == RTM_SETLINK) {
            uint32_t mtu = nla_get_u32(nlmsg_find_attr(request, sizeof(struct ifinfomsg), IFLA_MTU));
            return link->nic ? nic_write(link->nic, PART_MTU, &mtu) : -EINVAL;
        }

        Message reply;
        describe_link(&reply, RTM_NEWLINK, link);
        handler(&reply.header, userdata);
        if (ifindex != 0)
            return 0;
    }
    return ifindex == 0 ? 0 : -ENODEV;
}

/* A getter that fails leaves its attribute out. */
static int describe_dcb(Message *reply, Nic *nic)
{
    const Held *held = &nic->held;
    int r = nic_read(nic, PART_APP);
    if (r < 0)
        return r;

    struct nlattr *ieee = put(reply, DCB_ATTR_IEEE, "", 0);
    if (nic_read(nic, PART_ETS) >= 0)
        put(reply, DCB_ATTR_IEEE_ETS, &held->ets, sizeof(held->ets));
    if (nic_read(nic, PART_PFC) >= 0)
        put(reply, DCB_ATTR_IEEE_PFC, &(struct ieee_pfc){.pfc_cap = 8, .pfc_en = held->pfc, .delay = 7},
            sizeof(struct ieee_pfc));
    if (nic->driver == DRIVER_MLX5 && nic_read(nic, PART_BUFFER) >= 0)
        put(reply, DCB_ATTR_DCB_BUFFER, &held->buffers, sizeof(held->buffers));

    struct nlattr *table = put(reply, DCB_ATTR_IEEE_APP_TABLE, "", 0);
    for (unsigned dscp = 0; dscp < DSCP_COUNT; dscp++)
        for (unsigned left = held->listed[dscp]; left != 0; left &= left - 1)
            put(reply, DCB_ATTR_IEEE_APP,
                &(struct dcb_app){IEEE_8021QAZ_APP_SEL_DSCP, __builtin_ctz(left), dscp},
                sizeof(struct dcb_app));
    end_nest(reply, table);
    end_nest(reply, ieee);
    put(reply, DCB_ATTR_DCBX, &held->dcbx, 1);
    return 0;
}

/* The kernel reads the whole state for it, as for a GET. */
void fake_announce_dcb(const Nic *nic)
{
    Message message;
    begin(&message, RTM_SETDCB, &(struct dcbmsg){.cmd = DCB_CMD_IEEE_SET}, sizeof(struct dcbmsg));
    put_text(&message, DCB_ATTR_IFNAME, nic->link.name);
    (void)describe_dcb(&message, &machine.nics[nic->index]);
    fake_broadcast(CHANNEL_ROUTE, &message, message.header.nlmsg_len);
}

/* The first result that is not 0 stops the message. */
static int set_apps(Nic *nic, const struct nlattr *table, bool add)
{
    Apps apps = {.add = add};
    struct nlattr *entry = NULL;
    int left = 0;
    nla_for_each_nested(entry, table, left)
        if (apps.count < LENGTH(apps.entries))
            memcpy(&apps.entries[apps.count++], nla_data(entry), sizeof(struct dcb_app));
    return nic_write(nic, PART_APP, &apps);
}

static int set_feature(Nic *nic, const struct nlattr *feature, uint8_t command)
{
    switch (nla_type(feature)) {
    case DCB_ATTR_IEEE_APP_TABLE:
        return set_apps(nic, feature, command == DCB_CMD_IEEE_SET);
    case DCB_ATTR_IEEE_ETS:
        return nic_write(nic, PART_ETS, nla_data(feature));
    case DCB_ATTR_IEEE_PFC:
        return nic_write(nic, PART_PFC, (char *)nla_data(feature) + offsetof(struct ieee_pfc, pfc_en));
    case DCB_ATTR_DCB_BUFFER:
        return nic->driver == DRIVER_MLX5 ? nic_write(nic, PART_BUFFER, nla_data(feature)) : 0;
    default:
        return 0;
    }
}

static int answer_dcb(struct nlmsghdr *request, Handler handler, void *userdata)
{
    const struct dcbmsg *head = NLMSG_DATA(request);
    Nic *nic = nic_called(nla_data(nlmsg_find_attr(request, sizeof(*head), DCB_ATTR_IFNAME)));
    if (!nic)
        return -ENODEV;
    if (!nic_has_dcb(nic))
        return -EOPNOTSUPP;

    Message reply;
    begin(&reply, request->nlmsg_type, head, sizeof(*head));
    if (head->cmd == DCB_CMD_IEEE_GET) {
        int r = describe_dcb(&reply, nic);
        task_spend(READ_TIME);
        if (r < 0)
            return r;
    } else if (head->cmd == DCB_CMD_GDCBX) {
        put(&reply, DCB_ATTR_DCBX, &nic->held.dcbx, 1);
    } else if (head->cmd == DCB_CMD_SDCBX) {
        const struct nlattr *mode = nlmsg_find_attr(request, sizeof(*head), DCB_ATTR_DCBX);
        put(&reply, DCB_ATTR_DCBX, &(uint8_t){nic_write(nic, PART_DCBX, nla_data(mode)) != 0}, 1);
    } else {
        const struct nlattr *ieee = nlmsg_find_attr(request, sizeof(*head), DCB_ATTR_IEEE);
        put(&reply, DCB_ATTR_IEEE, &(uint8_t){set_feature(nic, nla_data(ieee), head->cmd)}, 1);
    }
    handler(&reply.header, userdata);
    return 0;
}

WRAP(int, netlink_call, struct nl_msg *message, Handler handler, void *userdata)
{
    struct nlmsghdr *request = nlmsg_hdr(message);
    if (task_is_dead())
        return -EIO;
    if (request->nlmsg_type == RTM_GETDCB || request->nlmsg_type == RTM_SETDCB)
        return answer_dcb(request, handler, userdata);
    if (request->nlmsg_type == RTM_GETLINK || request->nlmsg_type == RTM_SETLINK)
        return answer_link(request, handler, userdata);
    /* No interface has an address. */
    return request->nlmsg_type == RTM_GETADDR ? 0 : -EOPNOTSUPP;
}

static int answer_ethtool(Nic *nic, struct ethtool_pauseparam *pause)
{
    if (pause->cmd != ETHTOOL_GPAUSEPARAM && pause->cmd != ETHTOOL_SPAUSEPARAM)
        return fake_statistics_answer(nic->index, pause);
    if (nic->pf)
        return -EOPNOTSUPP;
    if (pause->cmd == ETHTOOL_SPAUSEPARAM)
        return nic_write(nic, PART_PAUSE, &(uint32_t){pause->rx_pause && pause->tx_pause});

    pause->rx_pause = pause->tx_pause = nic->held.pause;
    int r = nic_read(nic, PART_PAUSE);
    task_spend(READ_TIME);
    return r;
}

WRAP(int, ioctl, IGNORED int fd, unsigned long command, struct ifreq *request)
{
    Nic *nic = task_is_dead() ? NULL : nic_called(request->ifr_name);
    if (!nic)
        return fake_result(-ENODEV);
    if (command == SIOCETHTOOL)
        return fake_result(answer_ethtool(nic, request->ifr_data));
    request->ifr_ifindex = nic->link.ifindex;
    return command == SIOCGIFINDEX ? 0 : fake_result(-ENOTTY);
}

WRAP(int, netlink_fd, void)
{
    return REQUEST_FD;
}

/* A socket is nothing but its descriptor. */
static int listen_to(Channel channel, struct nl_sock **ret)
{
    Descriptor *descriptor = NULL;
    int *fd = sim_need(malloc(sizeof(*fd)));
    *fd = fake_open(channel, &descriptor);
    *ret = (struct nl_sock *)fd;
    return 0;
}

WRAP(int, netlink_listener_new, IGNORED int protocol, struct nl_sock **ret)
{
    return listen_to(CHANNEL_ROUTE, ret);
}

WRAP(int, ethtool_listener_new, struct nl_sock **ret)
{
    return listen_to(CHANNEL_ETHTOOL, ret);
}

WRAP(int, nl_socket_get_fd, const struct nl_sock *socket)
{
    return *(const int *)socket;
}

WRAP(int, nl_socket_add_memberships, IGNORED struct nl_sock *socket, IGNORED int group, ...)
{
    return 0;
}

WRAP(void, nl_socket_free, struct nl_sock *socket)
{
    free(socket);
}

WRAP(int, netlink_listener_drain, struct nl_sock *socket, Handler handler, void *userdata)
{
    Descriptor *descriptor = fake_descriptor(*(int *)socket);
    if (descriptor->overflowed) {
        descriptor->overflowed = false;
        return -ENOBUFS;
    }
    for (Packet *packet = NULL; (packet = fake_receive(descriptor)); free(packet))
        handler((struct nlmsghdr *)packet->data, userdata);
    return 0;
}
