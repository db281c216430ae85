/* Requests over NETLINK_ROUTE, and sockets for events. */
#pragma once

#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include "roced/base/macros.h"

DEFINE_CLEANUP(struct nl_msg *, nlmsg_free)
DEFINE_CLEANUP(struct nl_sock *, nl_socket_free)
#define AUTO_NLMSG CLEANUP(nlmsg_freep) struct nl_msg

typedef void (*NetlinkHandler)(struct nlmsghdr *message, void *userdata);

/* Sends request on the process's one request socket and passes each reply to handler. Returns the
 * kernel's own errno, or -EAGAIN for a dump that was interrupted by a change. */
int netlink_call(struct nl_msg *request, NetlinkHandler handler, void *userdata);

/* The same, with a second request in the same datagram. The kernel goes straight on to it, whatever came of
 * the first, and its result is not told. */
int netlink_call_with_sequel(struct nl_msg *request, struct nl_msg *sequel, NetlinkHandler handler,
                             void *userdata);
/* The request socket, which also serves for interface ioctls. */
int netlink_fd(void);

/* A non-blocking socket without sequence checks, for multicast groups. */
int netlink_listener_new(int protocol, struct nl_sock **ret);
/* Whether no message is waiting, and none was lost. */
bool netlink_listener_is_idle(struct nl_sock *socket);
/* Passes waiting messages to handler, a bounded number a call. -ENOBUFS: some were lost. */
int netlink_listener_drain(struct nl_sock *socket, NetlinkHandler handler, void *userdata);
