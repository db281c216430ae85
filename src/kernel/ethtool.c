#include "roced/kernel/ethtool.h"

#include <linux/ethtool.h>
#include <linux/ethtool_netlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sys/ioctl.h>

#include "roced/base/digest.h"
#include "roced/base/log.h"
#include "roced/kernel/netlink.h"

/* The kernel writes as many strings as the driver has by then, whatever room the caller made. */
#define SPARE_STRINGS 4096

static void trace(const char *name, const void *request, int result)
{
    /* The words are those after the command that hold its values. */
    static const struct {
        uint32_t command;
        const char *name;
        size_t words;
    } commands[] = {
        {ETHTOOL_GPAUSEPARAM, "get pause", 3},     {ETHTOOL_SPAUSEPARAM, "set pause", 3},
        {ETHTOOL_GPFLAGS, "get private flags", 1}, {ETHTOOL_SPFLAGS, "set private flags", 1},
        {ETHTOOL_GTUNABLE, "get tunable", 4},      {ETHTOOL_STUNABLE, "set tunable", 4},
        {ETHTOOL_GSSET_INFO, "count strings", 0},  {ETHTOOL_GSTRINGS, "get strings", 2},
        {ETHTOOL_GSTATS, "get statistics", 1},     {ETHTOOL_GFLAGS, "check that it is attached", 0},
    };
    const uint32_t *words = request;
    AUTO_TEXT text = {0};
    for (size_t i = 0; i < ELEMENTSOF(commands); i++)
        if (commands[i].command == words[0]) {
            text_add(&text, commands[i].name);
            for (size_t word = 1; word <= commands[i].words; word++)
                text_addf(&text, " %u", words[word]);
        }
    if (text.length == 0)
        text_addf(&text, "ethtool command %#x", words[0]);
    log_debug("ioctl %s %s: %s", name, text_string(&text), log_outcome(result));
}

int ethtool_call(const char *name, void *request)
{
    int fd = netlink_fd();
    if (fd < 0)
        return fd;

    struct ifreq interface = {.ifr_data = request};
    STRING_COPY(interface.ifr_name, name);
    int r = ioctl(fd, SIOCETHTOOL, &interface) < 0 ? -errno : 0;
    if (log_is_debugging())
        trace(name, request, r);
    return r;
}

int ethtool_check_attached(const char *name)
{
    struct ethtool_value flags = {.cmd = ETHTOOL_GFLAGS};
    return ethtool_call(name, &flags) == -ENODEV ? -ENODEV : 0;
}

int ethtool_get_strings(const char *name, uint32_t set, Strv *ret)
{
    AUTO_FREE struct ethtool_sset_info *info = xcalloc(1, sizeof(*info) + sizeof(uint32_t));
    info->cmd = ETHTOOL_GSSET_INFO;
    info->sset_mask = UINT64_C(1) << set;
    *ret = (Strv){0};
    int r = ethtool_call(name, info);
    if (r < 0)
        return r;
    if (info->sset_mask == 0)
        return -EOPNOTSUPP;

    size_t room = (size_t)info->data[0] + SPARE_STRINGS;
    AUTO_FREE struct ethtool_gstrings *strings = xcalloc(1, sizeof(*strings) + room * ETH_GSTRING_LEN);
    strings->cmd = ETHTOOL_GSTRINGS;
    strings->string_set = set;
    r = ethtool_call(name, strings);
    for (size_t i = 0; r >= 0 && i < MIN(strings->len, room); i++)
        strv_take(ret, xstrndup((const char *)strings->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN));
    return r;
}

int ethtool_get_pause(const char *name, bool *ret_rx, bool *ret_tx)
{
    struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
    int r = ethtool_call(name, &pause);
    *ret_rx = pause.rx_pause;
    *ret_tx = pause.tx_pause;
    return r;
}

int ethtool_set_pause(const char *name, bool on, bool keep_autoneg)
{
    struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
    int r = keep_autoneg ? ethtool_call(name, &pause) : 0;
    pause.cmd = ETHTOOL_SPAUSEPARAM;
    pause.rx_pause = pause.tx_pause = on;
    return r ?: ethtool_call(name, &pause);
}

static int call_stall_timeout(const char *name, uint32_t command, uint16_t *msec)
{
    AUTO_FREE struct ethtool_tunable *tunable = xcalloc(1, sizeof(*tunable) + sizeof(void *));
    tunable->cmd = command;
    tunable->id = ETHTOOL_PFC_PREVENTION_TOUT;
    tunable->type_id = ETHTOOL_TUNABLE_U16;
    tunable->len = sizeof(*msec);
    memcpy(tunable->data, msec, sizeof(*msec));
    int r = ethtool_call(name, tunable);
    memcpy(msec, tunable->data, sizeof(*msec));
    return r;
}

int ethtool_get_stall_timeout(const char *name, uint16_t *ret_msec)
{
    *ret_msec = 0;
    return call_stall_timeout(name, ETHTOOL_GTUNABLE, ret_msec);
}

int ethtool_set_stall_timeout(const char *name, uint16_t msec)
{
    return call_stall_timeout(name, ETHTOOL_STUNABLE, &msec);
}

int ethtool_get_priv_flags(const char *name, uint32_t *ret)
{
    struct ethtool_value value = {.cmd = ETHTOOL_GPFLAGS};
    int r = ethtool_call(name, &value);
    *ret = value.data;
    return r;
}

int ethtool_set_priv_flags(const char *name, uint32_t flags)
{
    struct ethtool_value value = {.cmd = ETHTOOL_SPFLAGS, .data = flags};
    return ethtool_call(name, &value);
}

int ethtool_listener_new(struct nl_sock **ret)
{
    CLEANUP(nl_socket_freep) struct nl_sock *resolver = must(nl_socket_alloc());
    if (genl_connect(resolver) < 0)
        return -EPROTONOSUPPORT;
    int group = genl_ctrl_resolve_grp(resolver, ETHTOOL_GENL_NAME, ETHTOOL_MCGRP_MONITOR_NAME);
    if (group < 0)
        return -EOPNOTSUPP;

    CLEANUP(nl_socket_freep) struct nl_sock *socket = NULL;
    int r = netlink_listener_new(NETLINK_GENERIC, &socket);
    if (r < 0)
        return r;
    if (nl_socket_add_membership(socket, group) < 0)
        return -EPERM;
    *ret = TAKE(socket);
    return 0;
}

int ethtool_notification_ifindex(struct nlmsghdr *message)
{
    _Static_assert((int)ETHTOOL_A_PAUSE_HEADER == (int)ETHTOOL_A_PRIVFLAGS_HEADER,
                   "one attribute serves both");

    if (!nlmsg_valid_hdr(message, GENL_HDRLEN))
        return 0;
    uint8_t command = genlmsg_hdr(message)->cmd;
    if (command != ETHTOOL_MSG_PAUSE_NTF && command != ETHTOOL_MSG_PRIVFLAGS_NTF)
        return 0;

    const struct nlattr *header = nlmsg_find_attr(message, GENL_HDRLEN, ETHTOOL_A_PAUSE_HEADER);
    const struct nlattr *index =
        header ? nla_find(nla_data(header), nla_len(header), ETHTOOL_A_HEADER_DEV_INDEX) : NULL;
    return index && nla_len(index) == sizeof(uint32_t) ? (int)nla_get_u32(index) : 0;
}

bool ethtool_notification_repeats(struct nlmsghdr *message, uint64_t *last_flags)
{
    if (!nlmsg_valid_hdr(message, GENL_HDRLEN) || genlmsg_hdr(message)->cmd != ETHTOOL_MSG_PRIVFLAGS_NTF)
        return false;

    const struct nlattr *flags = nlmsg_find_attr(message, GENL_HDRLEN, ETHTOOL_A_PRIVFLAGS_FLAGS);
    uint64_t before = *last_flags;
    *last_flags = digest_number(DIGEST_START, (uint64_t)ethtool_notification_ifindex(message));
    if (flags)
        *last_flags = digest_bytes(*last_flags, nla_data(flags), (size_t)nla_len(flags));
    return *last_flags == before;
}
