#include "roced/daemon/notifications.h"

#include <linux/rtnetlink.h>

#include "roced/base/log.h"
#include "roced/daemon/gids.h"
#include "roced/kernel/dcb.h"
#include "roced/kernel/ethtool.h"
#include "roced/kernel/netlink.h"

typedef struct Batch {
    Manager *manager;
    Links changed_links; /* the last word on each; of one that is gone, only its ifindex */
    bool mattered;
} Batch;

static void handle_link(Batch *batch, struct nlmsghdr *message)
{
    CLEANUP(link_done) Link link = {0};
    if (link_parse(message, &link) < 0 || link.kind == LINK_OTHER)
        return;
    if (message->nlmsg_type == RTM_DELLINK) {
        int ifindex = link.ifindex;
        link_done(&link);
        link = (Link){.ifindex = ifindex};
    }
    VEC_FOREACH(earlier, &batch->changed_links)
        if (earlier->ifindex == link.ifindex) {
            SWAP(*earlier, link);
            return;
        }
    VEC_PUSH(&batch->changed_links, TAKE(link));
}

static void handle_address(Batch *batch, const struct nlmsghdr *message)
{
    if (!nlmsg_valid_hdr(message, sizeof(struct ifaddrmsg)))
        return;

    const Inventory *inventory = &batch->manager->engine.inventory;
    int ifindex = (int)((const struct ifaddrmsg *)nlmsg_data(message))->ifa_index;
    VEC_FOREACH(port, &inventory->ports)
        if ((*port)->userdata && inventory_port_carries(inventory, *port, ifindex)) {
            gids_expect_change((*port)->userdata);
            batch->mattered = true;
        }
}

static void handle_dcb(Batch *batch, struct nlmsghdr *message)
{
    char name[IF_NAMESIZE];
    if (dcb_parse(message, name, NULL) < 0)
        return;
    reading_cache_collect(&batch->manager->engine.readings);
    VEC_FOREACH(port, &batch->manager->engine.inventory.ports)
        if ((*port)->userdata && (*port)->link.ifindex > 0 && streq((*port)->link.name, name)) {
            subject_nudge((*port)->userdata, "a DCB notification");
            batch->mattered = true;
        }
}

static void handle_route(struct nlmsghdr *message, void *userdata)
{
    switch (message->nlmsg_type) {
    case RTM_NEWLINK:
    case RTM_DELLINK:
        handle_link(userdata, message);
        break;
    case RTM_NEWADDR:
    case RTM_DELADDR:
        handle_address(userdata, message);
        break;
    case RTM_SETDCB:
    case RTM_GETDCB:
        handle_dcb(userdata, message);
        break;
    default:
        break;
    }
}

static void handle_ethtool(struct nlmsghdr *message, void *userdata)
{
    Batch *batch = userdata;
    const Port *port =
        inventory_find_ifindex(&batch->manager->engine.inventory, ethtool_notification_ifindex(message));
    /* A pass reads the flags too, so answering a repeat would never end. */
    if (port && port->userdata &&
        !ethtool_notification_repeats(message, &tracking_of(port->userdata)->priv_flags_signature)) {
        subject_mark(port->userdata, URGENCY_EVENT, "an ethtool notification");
        batch->mattered = true;
    }
}

static void drain(Manager *manager, struct nl_sock *socket, NetlinkHandler handler)
{
    Batch batch = {.manager = manager};
    int r = netlink_listener_drain(socket, handler, &batch);
    /* After a loss, the rescan reads them all. */
    if (r != -ENOBUFS)
        VEC_FOREACH(link, &batch.changed_links)
            (void)inventory_follow_link(&manager->engine.inventory, link);

    if (r == -ENOBUFS) {
        manager_rescan(manager, "notifications were lost");
    } else if (batch.mattered || batch.changed_links.count > 0) {
        engine_sync(&manager->engine);
        manager_schedule(manager);
    }
    links_done(&batch.changed_links);
}

static int on_route(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    drain(manager, manager->route_socket, handle_route);
    return 0;
}

static int on_ethtool(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    drain(manager, manager->ethtool_socket, handle_ethtool);
    return 0;
}

int notifications_start(Manager *manager)
{
    int r = netlink_listener_new(NETLINK_ROUTE, &manager->route_socket);
    if (r >= 0 && nl_socket_add_memberships(manager->route_socket, RTNLGRP_LINK, RTNLGRP_DCB,
                                            RTNLGRP_IPV4_IFADDR, RTNLGRP_IPV6_IFADDR, 0) < 0)
        r = -EPERM;
    if (r >= 0)
        r = manager_add_io(manager, nl_socket_get_fd(manager->route_socket), on_route);
    if (r < 0)
        return log_error_errno(r, "Cannot listen to rtnetlink");
    manager->engine.inventory.link_events = manager->route_socket;

    r = ethtool_listener_new(&manager->ethtool_socket);
    if (r >= 0)
        r = manager_add_io(manager, nl_socket_get_fd(manager->ethtool_socket), on_ethtool);
    if (r < 0)
        log_warning_errno(r, "Cannot listen to ethtool, leaving pause and private flags to the poll");
    return 0;
}

void notifications_done(Manager *manager)
{
    nl_socket_free(manager->route_socket);
    nl_socket_free(manager->ethtool_socket);
}
