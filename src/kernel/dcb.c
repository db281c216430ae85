#include "roced/kernel/dcb.h"

#include <linux/rtnetlink.h>
#include <net/if.h>

#include "roced/base/alloc.h"
#include "roced/kernel/ethtool.h"
#include "roced/kernel/link.h"
#include "roced/kernel/netlink.h"

#define NO_STATUS 1000

/* Payloads are aligned to four bytes only, and some hold 64-bit fields. */
static bool copy_out(void *destination, size_t size, const struct nlattr *attribute)
{
    if ((size_t)nla_len(attribute) < size)
        return false;
    memcpy(destination, nla_data(attribute), size);
    return true;
}

static void parse_apps(DcbState *state, const struct nlattr *table)
{
    struct nlattr *attribute = NULL;
    int left = 0;
    nla_for_each_nested(attribute, table, left)
        if (nla_type(attribute) == DCB_ATTR_IEEE_APP && state->n_apps < DCB_APPS_MAX &&
            copy_out(&state->apps[state->n_apps], sizeof(struct dcb_app), attribute))
            state->n_apps++;
}

static void parse_ieee(DcbState *state, const struct nlattr *nest)
{
    struct nlattr *attribute = NULL;
    int left = 0;
    nla_for_each_nested(attribute, nest, left) {
        switch (nla_type(attribute)) {
        case DCB_ATTR_IEEE_ETS:
            state->has_ets = copy_out(&state->ets, sizeof(state->ets), attribute);
            break;
        case DCB_ATTR_IEEE_PFC:
            state->has_pfc = copy_out(&state->pfc, sizeof(state->pfc), attribute);
            break;
        case DCB_ATTR_IEEE_MAXRATE:
            state->has_maxrate = copy_out(&state->maxrate, sizeof(state->maxrate), attribute);
            break;
        case DCB_ATTR_DCB_BUFFER:
            state->has_buffer = copy_out(&state->buffer, sizeof(state->buffer), attribute);
            break;
        case DCB_ATTR_IEEE_APP_TABLE:
            parse_apps(state, attribute);
            break;
        default:
            break;
        }
    }
}

int dcb_parse(struct nlmsghdr *message, char *name, DcbState *ret)
{
    if (!nlmsg_valid_hdr(message, sizeof(struct dcbmsg)))
        return -EBADMSG;
    if (name)
        memset(name, 0, IF_NAMESIZE);
    if (ret)
        *ret = (DcbState){0};

    struct nlattr *attribute = NULL;
    int left = 0;
    nlmsg_for_each_attr(attribute, message, sizeof(struct dcbmsg), left) {
        if (name && nla_type(attribute) == DCB_ATTR_IFNAME)
            memcpy(name, nla_data(attribute), MIN((size_t)nla_len(attribute), IF_NAMESIZE - 1));
        else if (ret && nla_type(attribute) == DCB_ATTR_IEEE)
            parse_ieee(ret, attribute);
        else if (ret && nla_type(attribute) == DCB_ATTR_DCBX)
            ret->has_dcbx = copy_out(&ret->dcbx, sizeof(ret->dcbx), attribute);
    }
    return 0;
}

static struct nl_msg *request_new(int type, uint8_t command, const char *name)
{
    struct nl_msg *request = must(nlmsg_alloc_size(256 + DCB_APPS_MAX * 8));
    struct dcbmsg *header =
        nlmsg_data(must(nlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, type, sizeof(*header), 0)));
    *header = (struct dcbmsg){.cmd = command};
    nla_put_string(request, DCB_ATTR_IFNAME, name);
    return request;
}

/* dcbnl, unlike ethtool, calls a driver that has detached its interface and may have freed its state. Asking
 * first narrows that window, which only the kernel could close. */
static int call(DcbAddress to, struct nl_msg *request, NetlinkHandler handler, void *userdata)
{
    int r = ethtool_check_attached(to.name);
    if (r < 0 || to.down_ifindex == 0)
        return r ?: netlink_call(request, handler, userdata);

    /* A network manager may be waiting for the kernel's lock, to bring the interface up. Its turn must come
     * after ours, so there is no return to user space in between. */
    AUTO_NLMSG *down = link_down_request(to.down_ifindex);
    return netlink_call_with_sequel(request, down, handler, userdata);
}

static void keep_state(struct nlmsghdr *message, void *userdata)
{
    (void)dcb_parse(message, NULL, userdata);
}

int dcb_get(const char *name, DcbState *ret)
{
    AUTO_NLMSG *request = request_new(RTM_GETDCB, DCB_CMD_IEEE_GET, name);
    *ret = (DcbState){0};
    return call((DcbAddress){name}, request, keep_state, ret);
}

int dcb_get_dcbx(const char *name, uint8_t *ret)
{
    AUTO_NLMSG *request = request_new(RTM_GETDCB, DCB_CMD_GDCBX, name);
    DcbState state = {0};
    int r = call((DcbAddress){name}, request, keep_state, &state);
    *ret = state.dcbx;
    return r < 0 || state.has_dcbx ? r : -EBADMSG;
}

static void keep_status(struct nlmsghdr *message, void *userdata)
{
    const struct nlattr *attribute = nlmsg_find_attr(message, sizeof(struct dcbmsg), DCB_ATTR_IEEE)
                                         ?: nlmsg_find_attr(message, sizeof(struct dcbmsg), DCB_ATTR_DCBX);
    if (attribute && nla_len(attribute) == 1) {
        int byte = nla_get_u8(attribute);
        *(int *)userdata = byte < 128 ? byte : byte - 256;
    }
}

/* The status is the low byte of the driver's return value: an errno, or a small positive code of its own. */
static int call_for_status(DcbAddress to, struct nl_msg *request, int on_positive)
{
    int status = NO_STATUS;
    int r = call(to, request, keep_status, &status);
    if (r < 0)
        return r;
    if (status == NO_STATUS)
        return -EBADMSG;
    return status > 0 ? on_positive : status;
}

int dcb_set_dcbx(const char *name, uint8_t mode)
{
    AUTO_NLMSG *request = request_new(RTM_SETDCB, DCB_CMD_SDCBX, name);
    nla_put_u8(request, DCB_ATTR_DCBX, mode);
    return call_for_status((DcbAddress){name}, request, -EINVAL);
}

int dcb_set(DcbAddress to, int type, const void *data, size_t size)
{
    AUTO_NLMSG *request = request_new(RTM_SETDCB, DCB_CMD_IEEE_SET, to.name);
    struct nlattr *nest = must(nla_nest_start(request, DCB_ATTR_IEEE));
    if (nla_put(request, type, (int)size, data) < 0)
        return -EMSGSIZE;
    nla_nest_end(request, nest);
    /* A positive code does not say whether the driver failed; the read-back will. */
    return call_for_status(to, request, 0);
}

static int send_apps(DcbAddress to, uint8_t command, const struct dcb_app *apps, size_t count)
{
    if (count == 0)
        return 0;

    AUTO_NLMSG *request = request_new(RTM_SETDCB, command, to.name);
    struct nlattr *nest = must(nla_nest_start(request, DCB_ATTR_IEEE));
    struct nlattr *table = must(nla_nest_start(request, DCB_ATTR_IEEE_APP_TABLE));
    for (size_t i = 0; i < count; i++)
        if (nla_put(request, DCB_ATTR_IEEE_APP, sizeof(*apps), &apps[i]) < 0)
            return -EMSGSIZE;
    nla_nest_end(request, table);
    nla_nest_end(request, nest);
    /* ice has a positive code for an entry that firmware refused, and another for one that it deleted. */
    return call_for_status(to, request, command == DCB_CMD_IEEE_SET ? -EIO : 0);
}

int dcb_add_apps(DcbAddress to, const struct dcb_app *apps, size_t count)
{
    return send_apps(to, DCB_CMD_IEEE_SET, apps, count);
}

int dcb_delete_apps(DcbAddress to, const struct dcb_app *apps, size_t count)
{
    return send_apps(to, DCB_CMD_IEEE_DEL, apps, count);
}
