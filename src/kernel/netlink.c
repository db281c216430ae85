#include "roced/kernel/netlink.h"

#include <poll.h>
#include <sys/socket.h>

#include "roced/base/log.h"
#include "roced/kernel/netlink-trace.h"

/* The largest message that the kernel puts in a dump. */
#define RECEIVE_SIZE 32768
#define LISTENER_BUFFER (8 << 20)
/* So that a storm of events cannot keep the caller from its other work. */
#define DRAIN_LIMIT 256

static struct nl_sock *request_socket;

int netlink_fd(void)
{
    if (!request_socket) {
        CLEANUP(nl_socket_freep) struct nl_sock *socket = must(nl_socket_alloc());
        if (nl_connect(socket, NETLINK_ROUTE) < 0)
            return errno > 0 ? -errno : -EIO;
        request_socket = TAKE(socket);
    }
    return nl_socket_get_fd(request_socket);
}

/* libnl's own receive path folds errnos into its codes, and peeks at each message first. Only the kernel
 * is listened to; what another process sent reads as empty. */
static int receive(int fd, void *buffer)
{
    struct sockaddr_nl sender = {0};
    socklen_t sender_size = sizeof(sender);
    ssize_t n = TEMP_FAILURE_RETRY(
        recvfrom(fd, buffer, RECEIVE_SIZE, MSG_TRUNC, (struct sockaddr *)&sender, &sender_size));
    if (n < 0)
        return -errno;
    if (n > RECEIVE_SIZE)
        return -ENOBUFS;
    return sender.nl_pid == 0 ? (int)n : 0;
}

static int final_error(const struct nlmsghdr *message)
{
    int error = 0;
    if (nlmsg_datalen(message) >= (int)sizeof(error))
        memcpy(&error, nlmsg_data(message), sizeof(error));
    return MIN(error, 0);
}

static int send_request(struct nl_msg *request, struct nl_msg *sequel)
{
    if (!sequel)
        return nl_send_auto(request_socket, request);

    nl_complete_msg(request_socket, request);
    nl_complete_msg(request_socket, sequel);
    nlmsg_hdr(sequel)->nlmsg_flags &= ~NLM_F_ACK;
    struct iovec parts[] = {{nlmsg_hdr(request), nlmsg_hdr(request)->nlmsg_len},
                            {nlmsg_hdr(sequel), nlmsg_hdr(sequel)->nlmsg_len}};
    return nl_send_iovec(request_socket, request, parts, ELEMENTSOF(parts));
}

/* sequel and trace may be NULL. */
static int exchange(struct nl_msg *request, struct nl_msg *sequel, NetlinkHandler handler, void *userdata,
                    Text *trace)
{
    int fd = netlink_fd();
    if (fd < 0)
        return fd;
    if (send_request(request, sequel) < 0)
        return errno > 0 ? -errno : -EIO;

    bool interrupted = false;
    for (;;) {
        _Alignas(struct nlmsghdr) char buffer[RECEIVE_SIZE];
        int left = receive(fd, buffer);
        if (left < 0)
            return left;

        for (struct nlmsghdr *message = (void *)buffer; nlmsg_ok(message, left);
             message = nlmsg_next(message, &left)) {
            if (message->nlmsg_seq != nlmsg_hdr(request)->nlmsg_seq)
                continue;
            interrupted |= message->nlmsg_flags & NLM_F_DUMP_INTR;
            if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
                return interrupted ? -EAGAIN : final_error(message);
            if (trace)
                netlink_trace_reply(trace, message);
            if (handler)
                handler(message, userdata);
        }
    }
}

int netlink_call_with_sequel(struct nl_msg *request, struct nl_msg *sequel, NetlinkHandler handler,
                             void *userdata)
{
    if (!log_is_debugging())
        return exchange(request, sequel, handler, userdata, NULL);

    AUTO_TEXT asked = {0}, answer = {0};
    netlink_trace_request(&asked, nlmsg_hdr(request));
    if (sequel) {
        text_add(&asked, ", and then ");
        netlink_trace_request(&asked, nlmsg_hdr(sequel));
    }
    int r = exchange(request, sequel, handler, userdata, &answer);
    log_debug("netlink %s: %s%s", text_string(&asked), log_outcome(r), text_string(&answer));
    return r;
}

int netlink_call(struct nl_msg *request, NetlinkHandler handler, void *userdata)
{
    return netlink_call_with_sequel(request, NULL, handler, userdata);
}

int netlink_listener_new(int protocol, struct nl_sock **ret)
{
    CLEANUP(nl_socket_freep) struct nl_sock *socket = must(nl_socket_alloc());
    if (nl_connect(socket, protocol) < 0 || nl_socket_set_nonblocking(socket) < 0)
        return errno > 0 ? -errno : -EIO;

    int fd = nl_socket_get_fd(socket), size = LISTENER_BUFFER;
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) < 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
    *ret = TAKE(socket);
    return 0;
}

bool netlink_listener_is_idle(struct nl_sock *socket)
{
    return poll(&(struct pollfd){nl_socket_get_fd(socket), POLLIN}, 1, 0) == 0;
}

int netlink_listener_drain(struct nl_sock *socket, NetlinkHandler handler, void *userdata)
{
    for (int i = 0; i < DRAIN_LIMIT; i++) {
        _Alignas(struct nlmsghdr) char buffer[RECEIVE_SIZE];
        int left = receive(nl_socket_get_fd(socket), buffer);
        if (left < 0)
            return left == -EAGAIN ? 0 : left;

        for (struct nlmsghdr *message = (void *)buffer; nlmsg_ok(message, left);
             message = nlmsg_next(message, &left))
            handler(message, userdata);
    }
    return 0;
}
