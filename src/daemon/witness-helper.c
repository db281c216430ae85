/* Both ends of the connection over which the helper hands its descriptors to the daemon. */
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "roced/base/paths.h"
#include "roced/daemon/witness.h"
#include "roced/kernel/file-writer.h"

#define SOCKET_PATH RUNTIME_DIR "/witness"

typedef union Control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(WITNESS_PARTS * sizeof(int))];
} Control;

int witness_serve(void)
{
    AUTO_BTF btf = {0};
    int r = btf_read(BTF_KERNEL_PATH, &btf), ring = r < 0 ? r : sender_ring_new();
    int parts[WITNESS_PARTS] = {
        [WITNESS_RING] = ring,
        [WITNESS_ROUTE_FILTER] = ring < 0 ? ring : sender_filter_new(&btf, ring, NETLINK_ROUTE),
        [WITNESS_ETHTOOL_FILTER] = ring < 0 ? ring : sender_filter_new(&btf, ring, NETLINK_GENERIC),
        [WITNESS_FILES] = file_writers_new(),
    };

    Control control = {.bytes = {0}};
    size_t size = 0;
    for (size_t i = 0; i < WITNESS_PARTS; i++)
        if (parts[i] >= 0) {
            memcpy(control.bytes + CMSG_LEN(size), &parts[i], sizeof(int));
            size += sizeof(int);
        }
    control.header.cmsg_len = CMSG_LEN(size);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;

    struct msghdr message = {.msg_iov = &(struct iovec){parts, sizeof(parts)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = size > 0 ? CMSG_SPACE(size) : 0};
    /* The daemon may have ended meanwhile. */
    return sendmsg(STDIN_FILENO, &message, MSG_NOSIGNAL) < 0 && errno != EPIPE ? -errno : 0;
}

int witness_call(void)
{
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SOCKET_PATH};
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
        return -errno;

    int connected = fd;
    fd = -1;
    return connected;
}

int witness_receive(int fd, int ret_parts[WITNESS_PARTS])
{
    Control control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){ret_parts, WITNESS_PARTS * sizeof(int)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof(control)};
    ssize_t n = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    if (n != WITNESS_PARTS * sizeof(int))
        return n < 0 ? -errno : -ECONNRESET;

    size_t size = 0;
    for (size_t i = 0; i < WITNESS_PARTS; i++) {
        if (ret_parts[i] < 0)
            continue;
        /* A security module may have kept some back. */
        ret_parts[i] = -EACCES;
        if (control.header.cmsg_len >= CMSG_LEN(size + sizeof(int)))
            memcpy(&ret_parts[i], control.bytes + CMSG_LEN(size), sizeof(int));
        size += sizeof(int);
    }
    return 0;
}
