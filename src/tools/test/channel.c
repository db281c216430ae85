#include "roced/tools/test/channel.h"

#include <poll.h>

#define MESSAGE_SIZE_MAX 16384
#define MESSAGE_DEPTH_MAX 8
#define PEER_ERROR_MAX 1000

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo)
DEFINE_CLEANUP(json_tokener *, json_tokener_free)

void channel_done(Channel *channel)
{
    if (channel->fd > 0)
        close(channel->fd);
    text_done(&channel->unread);
    free(channel->error);
    *channel = (Channel){0};
}

int channel_fail(Channel *channel, int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!channel->error)
        channel->error = xvasprintf(format, arguments);
    va_end(arguments);
    return error;
}

static usec_t time_left(usec_t start, usec_t timeout)
{
    usec_t elapsed = now_monotonic() - start;

    return elapsed < timeout ? timeout - elapsed : 0;
}

static bool becomes_ready(int fd, short events, usec_t timeout)
{
    usec_t start = now_monotonic();

    do {
        struct pollfd waiting = {.fd = fd, .events = events};
        usec_t slice = time_left(start, timeout);
        if (poll(&waiting, 1, (int)((MIN(slice, USEC_PER_MINUTE) + USEC_PER_MSEC - 1) / USEC_PER_MSEC)) > 0)
            return true;
    } while (time_left(start, timeout) > 0);
    return false;
}

typedef union SocketAddress {
    struct sockaddr_in6 ipv6; /* the largest comes first, so that {0} clears them all */
    struct sockaddr_in ipv4;
    struct sockaddr any;
} SocketAddress;

static struct in6_addr address_of(const SocketAddress *socket_address)
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, 0xff}};

    if (socket_address->any.sa_family == AF_INET6)
        return socket_address->ipv6.sin6_addr;
    address.s6_addr32[3] = socket_address->ipv4.sin_addr.s_addr;
    return address;
}

/* Takes over fd. */
static int adopt(Channel *channel, int fd)
{
    SocketAddress local = {0};
    SocketAddress peer = {0};
    socklen_t local_size = sizeof(local);
    socklen_t peer_size = sizeof(peer);
    char name[NI_MAXHOST] = "";

    channel->fd = fd;
    if (getsockname(fd, &local.any, &local_size) < 0 || getpeername(fd, &peer.any, &peer_size) < 0 ||
        getnameinfo(&peer.any, peer_size, name, sizeof(name), NULL, 0, NI_NUMERICHOST) != 0)
        return channel_fail(channel, -ECONNRESET, "the peer closed the connection at once");
    channel->local = address_of(&local);
    STRING_COPY(channel->peer, channel_is_ipv6(channel) ? name : startswith(name, "::ffff:") ?: name);
    return 0;
}

bool channel_is_ipv6(const Channel *channel)
{
    return !IN6_IS_ADDR_V4MAPPED(&channel->local);
}

static int resolve(const char *host, unsigned port, int flags, struct addrinfo **ret)
{
    AUTO_FREE char *service = xasprintf("%u", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = flags | AI_NUMERICSERV};

    return getaddrinfo(host, service, &hints, ret);
}

static int connect_to(const struct addrinfo *address, usec_t timeout)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;

    int error = connect(fd, address->ai_addr, address->ai_addrlen) < 0 ? errno : 0;
    socklen_t size = sizeof(error);
    if (error == EINPROGRESS &&
        (!becomes_ready(fd, POLLOUT, timeout) || getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0))
        error = ETIMEDOUT;
    if (error == 0)
        return fd;
    close(fd);
    return -error;
}

int channel_connect(Channel *channel, const char *host, unsigned port, usec_t timeout)
{
    /* IPv4 first, since an older perftest sets itself up over nothing else. */
    static const int families[] = {AF_INET, AF_INET6};
    CLEANUP(freeaddrinfop) struct addrinfo *addresses = NULL;
    usec_t start = now_monotonic();
    int first_error = 0;

    int r = resolve(host, port, 0, &addresses);
    if (r != 0)
        return channel_fail(channel, -EHOSTUNREACH, "cannot find the host %s: %s", host, gai_strerror(r));

    for (size_t i = 0; i < ELEMENTSOF(families); i++)
        for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
            if (address->ai_family != families[i])
                continue;
            r = connect_to(address, time_left(start, timeout));
            if (r >= 0)
                return adopt(channel, r);
            first_error = first_error ?: r;
        }
    return channel_fail(
        channel, first_error ?: -EHOSTUNREACH,
        "cannot connect to %s on TCP port %u: %s. Is \"rocectl test --listen\" running there%s?", host, port,
        strerror(-first_error), first_error == -ECONNREFUSED ? "" : ", and the port open in its firewall");
}

static int listen_on(const char *host, unsigned port)
{
    CLEANUP(freeaddrinfop) struct addrinfo *address = NULL;
    const int on = 1;
    const int off = 0;

    if (resolve(host, port, AI_PASSIVE, &address) != 0)
        return -EADDRNOTAVAIL;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;

    (void)setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (address->ai_family == AF_INET6)
        (void)setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
    if (bind(fd, address->ai_addr, address->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int r = -errno;
    close(fd);
    return r;
}

int channel_listen(const char *address, unsigned port)
{
    int r = listen_on(address ?: "::", port);

    return r == -EAFNOSUPPORT && !address ? listen_on("0.0.0.0", port) : r;
}

int channel_accept(Channel *channel, int listen_fd, usec_t timeout)
{
    usec_t start = now_monotonic();

    while (becomes_ready(listen_fd, POLLIN, time_left(start, timeout))) {
        int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
            return -errno;
        if (fd >= 0 && adopt(channel, fd) >= 0)
            return 0;
        channel_done(channel);
    }
    return -ETIMEDOUT;
}

json_object *message_new(const char *word)
{
    json_object *message = json_new_object();

    json_set_string(message, "say", word);
    return message;
}

bool message_says(json_object *message, const char *word)
{
    return streq(json_get_string(message, "say"), word);
}

int channel_send(Channel *channel, json_object *message)
{
    AUTO_FREE char *line = xasprintf("%s\n", json_compact(message));
    size_t length = strlen(line);

    /* The ends take turns, so a message always fits the buffer of a peer that keeps to the rules. */
    if (send(channel->fd, line, length, MSG_NOSIGNAL) != (ssize_t)length)
        return channel_fail(channel, -EPIPE, "%s closed the connection", channel->peer);
    return 0;
}

void channel_send_error(Channel *channel)
{
    AUTO_JSON *message = message_new("error");

    json_set_string(message, "text", channel->error);
    (void)channel_send(channel, message);
}

bool channel_has_input(Channel *channel, usec_t timeout)
{
    return channel->unread.length > 0 || becomes_ready(channel->fd, POLLIN, timeout);
}

static int refuse_gibberish(Channel *channel)
{
    return channel_fail(channel, -EPROTO, "%s does not speak like rocectl test", channel->peer);
}

/* The time limit is for the whole line, so a peer cannot hold on by sending slowly. */
static int receive_line(Channel *channel, usec_t timeout, char **ret)
{
    usec_t start = now_monotonic();
    Text *unread = &channel->unread;
    const char *end = NULL;

    while (!(end = memchr(text_string(unread), '\n', unread->length))) {
        if (unread->length > MESSAGE_SIZE_MAX)
            return refuse_gibberish(channel);
        if (!becomes_ready(channel->fd, POLLIN, time_left(start, timeout))) {
            AUTO_FREE char *limit = duration_format(timeout);
            return channel_fail(channel, -ETIMEDOUT, "%s was silent for %s", channel->peer, limit);
        }

        char buffer[4096];
        ssize_t n = recv(channel->fd, buffer, sizeof(buffer), 0);
        if (n > 0)
            text_add_bytes(unread, buffer, (size_t)n);
        else if (n == 0 || (errno != EAGAIN && errno != EINTR))
            return channel_fail(channel, -ECONNRESET, "%s closed the connection", channel->peer);
    }

    size_t length = (size_t)(end - unread->data);
    Text rest = {0};
    *ret = xstrndup(unread->data, length);
    text_add_bytes(&rest, end + 1, unread->length - length - 1);
    text_done(unread);
    *unread = rest;
    return 0;
}

int channel_receive(Channel *channel, const char *word, usec_t timeout, json_object **ret)
{
    AUTO_FREE char *line = NULL;

    int r = receive_line(channel, timeout, &line);
    if (r < 0)
        return r;

    CLEANUP(json_tokener_freep) json_tokener *parser = must(json_tokener_new_ex(MESSAGE_DEPTH_MAX));
    AUTO_JSON *message = json_tokener_parse_ex(parser, line, -1);
    if (message_says(message, "error"))
        return channel_fail(channel, -EREMOTEIO, "on %s: %.*s", channel->peer, PEER_ERROR_MAX,
                            json_get_string(message, "text"));
    if (!json_object_is_type(message, json_type_object) || (word && !message_says(message, word)))
        return refuse_gibberish(channel);
    if (ret)
        *ret = TAKE(message);
    return 0;
}
