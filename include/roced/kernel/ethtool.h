/* ethtool's ioctls, and its notifications. */
#pragma once

#include "roced/base/text.h"

struct nl_sock;
struct nlmsghdr;

/* request is one of the structures of <linux/ethtool.h>. */
int ethtool_call(const char *name, void *request);
/* -ENODEV while the driver has detached the interface, as it does to rebuild itself. Never reaches the
 * driver. */
int ethtool_check_attached(const char *name);

/* The names of an ETH_SS_* set, in the driver's order. */
int ethtool_get_strings(const char *name, uint32_t set, Strv *ret);

int ethtool_get_pause(const char *name, bool *ret_rx, bool *ret_tx);
/* Autonegotiation of pause is switched off, unless it is to be kept. */
int ethtool_set_pause(const char *name, bool on, bool keep_autoneg);
int ethtool_get_stall_timeout(const char *name, uint16_t *ret_msec);
int ethtool_set_stall_timeout(const char *name, uint16_t msec);
int ethtool_get_priv_flags(const char *name, uint32_t *ret);
int ethtool_set_priv_flags(const char *name, uint32_t flags);

int ethtool_listener_new(struct nl_sock **ret);
/* The interface whose pause or private flags a notification is about, or 0. */
int ethtool_notification_ifindex(struct nlmsghdr *message);
/* The kernel announces the private flags whenever anyone reads them by ioctl. Returns whether the
 * notification is such a repeat. *last_flags is one interface's, and starts as 0. */
bool ethtool_notification_repeats(struct nlmsghdr *message, uint64_t *last_flags);
