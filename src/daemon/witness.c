#include "roced/daemon/witness.h"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>

#include "roced/base/log.h"
#include "roced/daemon/watches.h"
#include "roced/kernel/ethtool.h"
#include "roced/kernel/file-writer.h"
#include "roced/kernel/netlink.h"

/* A write causes a pass at once. One that has not by then explains nothing that a later pass finds. */
#define HEARSAY_AFTER (10 * USEC_PER_SEC)

void testimony_done(Testimony *testimony)
{
    VEC_FREE(&testimony->pending);
    VEC_FREE(&testimony->current);
    VEC_FREE(&testimony->marks);
}

static void add_writer(Writers *writers, const Writer *writer)
{
    VEC_FOREACH(known, writers)
        if (known->way == writer->way && known->key == writer->key) {
            actor_narrow(&known->actor, &writer->actor);
            known->heard_at = writer->heard_at;
            return;
        }
    VEC_PUSH(writers, *writer);
}

static void hear(Subject *subject, Way way, const Key *key, Actor actor)
{
    if (subject->managed && actor.pid != getpid())
        add_writer(&tracking_of(subject)->testimony.pending, &(Writer){way, key, actor, now_monotonic()});
}

/* Anyone may have written anything. */
static void note_loss(const Manager *manager)
{
    VEC_FOREACH(subject, &manager->engine.subjects) {
        for (Way way = WAY_MTU; way < WAY_FILE; way++)
            hear(*subject, way, NULL, ACTOR_UNKNOWN);
        VEC_FOREACH(mark, &tracking_of(*subject)->testimony.marks)
            hear(*subject, WAY_FILE, mark->key, ACTOR_UNKNOWN);
    }
}

static Actor actor_of(const Sender *sender)
{
    if (sender_is_kernel(sender))
        return ACTOR_UNKNOWN;

    Actor actor = {.pid = (pid_t)sender->pid, .uid = sender->uid, .login_uid = sender->login_uid};
    AUTO_FREE char *cgroup = sender_cgroup(sender);
    memcpy(actor.comm, sender->comm, sizeof(actor.comm) - 1);
    actor_set_cgroup(&actor, strempty(cgroup));
    return actor;
}

/* Whoever only looks at a link can cause a notification too, so the MTU must have moved. */
static void hear_link(const Inventory *inventory, struct nlmsghdr *message, const Sender *sender)
{
    if (!nlmsg_valid_hdr(message, sizeof(struct ifinfomsg)))
        return;
    const Port *port =
        inventory_find_ifindex(inventory, ((const struct ifinfomsg *)nlmsg_data(message))->ifi_index);
    const struct nlattr *mtu = nlmsg_find_attr(message, sizeof(struct ifinfomsg), IFLA_MTU);
    if (!port || !port->userdata || !mtu)
        return;

    Testimony *testimony = &tracking_of(port->userdata)->testimony;
    if (testimony->mtu != 0 && testimony->mtu != nla_get_u32(mtu))
        hear(port->userdata, WAY_MTU, NULL, actor_of(sender));
    testimony->mtu = nla_get_u32(mtu);
}

static void hear_dcb(const Inventory *inventory, struct nlmsghdr *message, const Sender *sender)
{
    const struct nlattr *name = nlmsg_find_attr(message, sizeof(struct dcbmsg), DCB_ATTR_IFNAME);
    VEC_FOREACH(port, &inventory->ports)
        if (name && (*port)->userdata && (*port)->link.ifindex > 0 &&
            nla_strcmp(name, (*port)->link.name) == 0)
            hear((*port)->userdata, WAY_DCB, NULL, actor_of(sender));
}

static void hear_ethtool(const Inventory *inventory, struct nlmsghdr *message, const Sender *sender)
{
    int ifindex = ethtool_notification_ifindex(message);
    const Port *port = ifindex > 0 ? inventory_find_ifindex(inventory, ifindex) : NULL;
    if (!port || !port->userdata)
        return;

    uint64_t *flags = &tracking_of(port->userdata)->testimony.priv_flags;
    bool flags_known = *flags != 0;
    if (((const struct genlmsghdr *)nlmsg_data(message))->cmd == ETHTOOL_MSG_PAUSE_NTF)
        hear(port->userdata, WAY_PAUSE, NULL, actor_of(sender));
    else if (!ethtool_notification_repeats(message, flags) && flags_known)
        hear(port->userdata, WAY_PRIV_FLAGS, NULL, actor_of(sender));
}

static void hear_sender(const Sender *noted, void *userdata)
{
    const Inventory *inventory = &((Manager *)userdata)->engine.inventory;
    Sender sender = *noted;
    struct nlmsghdr *message = (void *)sender.message;
    if (sender.length < NLMSG_HDRLEN)
        return;

    message->nlmsg_len = MIN(message->nlmsg_len, sender.length);
    if (sender.protocol == NETLINK_GENERIC)
        hear_ethtool(inventory, message, &sender);
    else if (message->nlmsg_type == RTM_NEWLINK)
        hear_link(inventory, message, &sender);
    else if (message->nlmsg_type == RTM_SETDCB || message->nlmsg_type == RTM_GETDCB)
        hear_dcb(inventory, message, &sender);
}

static void hear_file(uint64_t file, pid_t pid, void *userdata)
{
    const Manager *manager = userdata;
    if (pid == getpid())
        return;

    Actor actor = pid > 0 ? actor_read(HOST_ROOT, pid) : ACTOR_UNKNOWN;
    VEC_FOREACH(subject, &manager->engine.subjects)
        VEC_FOREACH(mark, &tracking_of(*subject)->testimony.marks)
            if (mark->file == file)
                hear(*subject, WAY_FILE, mark->key, actor);
}

static void drain(Manager *manager)
{
    const Witness *witness = &manager->witness;
    if (witness->senders && sender_ring_drain(&witness->ring, hear_sender, manager) < 0)
        note_loss(manager);
    if (witness->files &&
        file_writers_drain(sd_event_source_get_io_fd(witness->files), hear_file, manager) < 0)
        note_loss(manager);
}

static int on_writes(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *userdata)
{
    drain(userdata);
    return 0;
}

/* Who is heard of only now may have written before the reading or after it, and counts for both passes. */
void witness_catch_up(Manager *manager, Subject *subject)
{
    Testimony *testimony = &tracking_of(subject)->testimony;
    drain(manager);
    VEC_FOREACH(writer, &testimony->pending)
        add_writer(&testimony->current, writer);
}

void witness_before_writes(Manager *manager, Subject *subject, const Target *target)
{
    Testimony *testimony = &tracking_of(subject)->testimony;
    VEC_FOREACH(writer, &testimony->pending)
        if (now_monotonic() < writer->heard_at + HEARSAY_AFTER)
            add_writer(&testimony->current, writer);
    VEC_FREE(&testimony->pending);
    testimony->firmware_dcbx =
        target->dcb_cached && target->dcb.has_dcbx && !(target->dcb.dcbx & DCB_CAP_DCBX_HOST);

    witness_catch_up(manager, subject);
    if (subject->port)
        testimony->mtu = subject->port->link.mtu;
}

void witness_after_writes(Subject *subject)
{
    VEC_FREE(&tracking_of(subject)->testimony.current);
}

const Actor *witness_writer_of(Subject *subject, const char *name)
{
    const Group *group = NULL;
    const Key *key = key_find(name, &group);
    /* The mode is read with the rest of DCB, but a change to it sends no notification. */
    if (!key || streq(name, "dcbx"))
        return NULL;

    /* A notification does not say which part was written, and the switch may have changed this one. */
    if (group->switch_decides && tracking_of(subject)->testimony.firmware_dcbx)
        return NULL;

    Way way = group->way;
    VEC_FOREACH(writer, &tracking_of(subject)->testimony.current)
        if (writer->way == way && (way != WAY_FILE || writer->key == key))
            return &writer->actor;
    return NULL;
}

/* The mark on a file that has gone can be removed only with all others. */
void witness_mark_files(Manager *manager)
{
    Witness *witness = &manager->witness;
    if (!witness->files || !TAKE(witness->marks_due))
        return;

    int fd = sd_event_source_get_io_fd(witness->files);
    drain(manager);
    file_writers_clear(fd);
    VEC_FOREACH(subject, &manager->engine.subjects) {
        Testimony *testimony = &tracking_of(*subject)->testimony;
        VEC_FREE(&testimony->marks);
        if (!health_watches(*subject))
            continue;

        AUTO_WATCHED_FILES files = watches_list(*subject);
        VEC_FOREACH(file, &files) {
            Mark mark = {.key = file->key};
            if (file_writers_add(fd, file->path, &mark.file) >= 0)
                VEC_PUSH(&testimony->marks, mark);
        }
    }
}

/* Takes over *fd. */
static int listen_to(Manager *manager, int *fd, sd_event_io_handler_t handler, sd_event_source **ret)
{
    int r = *fd < 0 ? *fd : sd_event_add_io(manager->event, ret, *fd, EPOLLIN, handler, manager);
    if (r < 0)
        return r;
    sd_event_source_set_io_fd_own(*ret, true);
    *fd = -1;
    /* A writer may be about to exit. */
    return sd_event_source_set_priority(*ret, PRIORITY_GUARD);
}

static int listen_to_senders(Manager *manager, int *parts)
{
    Witness *witness = &manager->witness;
    int r = parts[WITNESS_ROUTE_FILTER];
    if (r >= 0)
        r = sender_ring_map(parts[WITNESS_RING], &witness->ring);
    if (r >= 0)
        r = listen_to(manager, &parts[WITNESS_RING], on_writes, &witness->senders);
    if (r >= 0)
        r = netlink_listener_new(NETLINK_ROUTE, &witness->route_socket);
    if (r >= 0)
        r = sender_filter_attach(nl_socket_get_fd(witness->route_socket), parts[WITNESS_ROUTE_FILTER]);
    if (r >= 0 && nl_socket_add_memberships(witness->route_socket, RTNLGRP_LINK, RTNLGRP_DCB, 0) < 0)
        r = -EPERM;
    if (r < 0)
        return r;

    r = ethtool_listener_new(&witness->ethtool_socket);
    if (r >= 0)
        r = sender_filter_attach(nl_socket_get_fd(witness->ethtool_socket), parts[WITNESS_ETHTOOL_FILTER]);
    if (r < 0)
        nl_socket_free(TAKE(witness->ethtool_socket));
    return r;
}

static int on_helper(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *userdata)
{
    Manager *manager = userdata;
    Witness *witness = &manager->witness;
    int parts[WITNESS_PARTS], r = witness_receive(fd, parts);
    witness->helper = sd_event_source_disable_unref(witness->helper);
    if (r < 0) {
        log_debug("the witness gave no answer: %s", log_outcome(r));
        return 0;
    }

    int senders = listen_to_senders(manager, parts);
    int files = listen_to(manager, &parts[WITNESS_FILES], on_writes, &witness->files);
    log_debug("naming who writes through netlink: %s", log_outcome(senders));
    log_debug("naming who writes to files: %s", log_outcome(files));
    for (size_t i = 0; i < WITNESS_PARTS; i++)
        closep(&parts[i]);

    witness->marks_due = true;
    witness_mark_files(manager);
    return 0;
}

void witness_start(Manager *manager)
{
    /* The kernel's PIDs are those of the host. Only there does systemd start this process and the helper. */
    AUTO_CLOSE int fd = getenv("INVOCATION_ID") ? witness_call() : -EOPNOTSUPP;
    int r = listen_to(manager, &fd, on_helper, &manager->witness.helper);
    if (r < 0)
        log_debug("cannot call the witness: %s", log_outcome(r));
}

void witness_done(Witness *witness)
{
    sd_event_source_disable_unref(witness->helper);
    sd_event_source_disable_unref(witness->senders);
    sd_event_source_disable_unref(witness->files);
    sender_ring_unmap(&witness->ring);
    nl_socket_free(witness->route_socket);
    nl_socket_free(witness->ethtool_socket);
}
