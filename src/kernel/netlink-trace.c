#include "roced/kernel/netlink-trace.h"

#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include "roced/kernel/netlink.h"

static const char *const ieee_names[] = {
    [DCB_ATTR_IEEE_ETS] = "ets",           [DCB_ATTR_IEEE_PFC] = "pfc",
    [DCB_ATTR_IEEE_APP_TABLE] = "app",     [DCB_ATTR_IEEE_PEER_ETS] = "peer-ets",
    [DCB_ATTR_IEEE_PEER_PFC] = "peer-pfc", [DCB_ATTR_IEEE_PEER_APP] = "peer-app",
    [DCB_ATTR_IEEE_MAXRATE] = "maxrate",   [DCB_ATTR_DCB_BUFFER] = "buffer",
};

static void add_hex(Text *text, const struct nlattr *attribute)
{
    const uint8_t *bytes = nla_data(attribute);
    int length = nla_len(attribute);
    while (length > 1 && bytes[length - 1] == 0)
        length--;
    for (int i = 0; i < length; i++)
        text_addf(text, "%02x", bytes[i]);
}

/* selector:protocol>priority */
static void add_apps(Text *text, const struct nlattr *table)
{
    struct nlattr *entry = NULL;
    int left = 0;
    const char *comma = "";
    nla_for_each_nested(entry, table, left) {
        struct dcb_app app = {0};
        nla_memcpy(&app, entry, sizeof(app));
        text_addf(text, "%s%u:%u>%u", comma, app.selector, app.protocol, app.priority);
        comma = ",";
    }
}

static void add_ieee(Text *text, const struct nlattr *nest)
{
    struct nlattr *part = NULL;
    int left = 0;
    nla_for_each_nested(part, nest, left) {
        size_t type = (size_t)nla_type(part);
        if (type < ELEMENTSOF(ieee_names) && ieee_names[type])
            text_addf(text, " %s=", ieee_names[type]);
        else
            text_addf(text, " %zu=", type);
        (type == DCB_ATTR_IEEE_APP_TABLE ? add_apps : add_hex)(text, part);
    }
}

static void add_dcb(Text *text, struct nlmsghdr *message, bool is_reply)
{
    bool is_status = is_reply && message->nlmsg_type == RTM_SETDCB;
    struct nlattr *attribute = NULL;
    int left = 0;
    nlmsg_for_each_attr(attribute, message, sizeof(struct dcbmsg), left) {
        int type = nla_type(attribute);
        if (type == DCB_ATTR_IFNAME && !is_reply)
            text_addf(text, " %.*s", nla_len(attribute), nla_get_string(attribute));
        else if (is_status && nla_len(attribute) == 1)
            text_addf(text, " status %d", nla_get_s8(attribute));
        else if (type == DCB_ATTR_DCBX && nla_len(attribute) == 1)
            text_addf(text, " dcbx=%02x", nla_get_u8(attribute));
        else if (type == DCB_ATTR_IEEE)
            add_ieee(text, attribute);
    }
}

static void add_link(Text *text, struct nlmsghdr *message)
{
    const struct ifinfomsg *header = nlmsg_data(message);
    const struct nlattr *name = nlmsg_find_attr(message, sizeof(*header), IFLA_IFNAME),
                        *mtu = nlmsg_find_attr(message, sizeof(*header), IFLA_MTU);
    if (header->ifi_index != 0)
        text_addf(text, " #%d", header->ifi_index);
    if (name)
        text_addf(text, " %.*s", nla_len(name), nla_get_string(name));
    if (mtu && nla_len(mtu) == sizeof(uint32_t))
        text_addf(text, " mtu=%u", nla_get_u32(mtu));
    if (header->ifi_flags != 0)
        text_addf(text, " flags=%#x", header->ifi_flags);
}

static bool is_dcb(const struct nlmsghdr *message)
{
    return (message->nlmsg_type == RTM_GETDCB || message->nlmsg_type == RTM_SETDCB) &&
           nlmsg_valid_hdr(message, sizeof(struct dcbmsg));
}

static bool is_link(const struct nlmsghdr *message)
{
    return message->nlmsg_type >= RTM_NEWLINK && message->nlmsg_type <= RTM_SETLINK &&
           nlmsg_valid_hdr(message, sizeof(struct ifinfomsg));
}

void netlink_trace_request(Text *text, struct nlmsghdr *request)
{
    const char *verb =
        request->nlmsg_type == RTM_GETDCB || request->nlmsg_type == RTM_GETLINK ? "get" : "set";
    if (is_dcb(request)) {
        const struct dcbmsg *header = nlmsg_data(request);
        text_addf(text, "DCB %s", header->cmd == DCB_CMD_IEEE_DEL ? "delete" : verb);
        add_dcb(text, request, false);
    } else if (is_link(request)) {
        text_addf(text, "link %s", request->nlmsg_flags & NLM_F_DUMP ? "dump" : verb);
        add_link(text, request);
    } else {
        text_addf(text, "request of type %u", request->nlmsg_type);
    }
}

void netlink_trace_reply(Text *text, struct nlmsghdr *reply)
{
    if (is_dcb(reply)) {
        text_add(text, ",");
        add_dcb(text, reply, true);
    } else if (is_link(reply)) {
        text_add(text, ",");
        add_link(text, reply);
    }
}
