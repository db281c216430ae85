#include "roced/tools/neighbors/capture.h"

#include <arpa/inet.h>
#include <netinet/ether.h>
#include <netpacket/packet.h>
#include <poll.h>

#define FRAME_MAX 16384
/* Frames read at a time, so that a flood cannot starve the timeout and the other ports. */
#define FRAMES_A_TURN 64

void lldp_capture_done(LldpCapture *capture)
{
    VEC_FOREACH(neighbor, &capture->neighbors)
        neighbor_done(neighbor);
    VEC_FREE(&capture->neighbors);
}

static void remember(LldpCapture *capture, Neighbor *heard)
{
    for (size_t i = 0; i < capture->neighbors.count; i++) {
        Neighbor *known = &capture->neighbors.items[i];
        if (!streq(known->chassis, heard->chassis) || !streq(known->port_id, heard->port_id))
            continue;
        neighbor_done(known);
        if (heard->ttl > 0)
            *known = TAKE(*heard);
        else
            VEC_REMOVE(&capture->neighbors, i);
        return;
    }
    if (capture->neighbors.count >= NEIGHBORS_MAX)
        capture->overflowed = true;
    else if (heard->ttl > 0)
        VEC_PUSH(&capture->neighbors, TAKE(*heard));
}

void lldp_capture_add_frame(LldpCapture *capture, const uint8_t *frame, size_t length)
{
    AUTO_NEIGHBOR neighbor = {0};

    int r = lldp_decode(frame, length, &neighbor);
    if (r == -ENOMSG)
        return;
    capture->frames++;
    if (r < 0)
        capture->bad_frames++;
    else
        remember(capture, &neighbor);
}

/* Bound to one protocol, it sees only what arrives, and costs the other traffic nothing. */
static int open_listener(int ifindex)
{
    /* Nearest bridge, which DCBX uses; nearest non-TPMR bridge; nearest customer bridge. */
    static const uint8_t last_bytes[] = {0x0e, 0x03, 0x00};
    AUTO_CLOSE int fd = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;

    struct sockaddr_ll address = {
        .sll_family = AF_PACKET,
        .sll_protocol = htons(LLDP_ETHERTYPE),
        .sll_ifindex = ifindex,
    };
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return -errno;

    for (size_t i = 0; i < ELEMENTSOF(last_bytes); i++) {
        struct packet_mreq membership = {
            .mr_ifindex = ifindex,
            .mr_type = PACKET_MR_MULTICAST,
            .mr_alen = ETH_ALEN,
            .mr_address = {0x01, 0x80, 0xc2, 0x00, 0x00, last_bytes[i]},
        };
        if (setsockopt(fd, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &membership, sizeof(membership)) < 0)
            return -errno;
    }

    int result = fd;
    fd = -1;
    return result;
}

static void receive(int fd, LldpCapture *capture)
{
    uint8_t frame[FRAME_MAX];
    ssize_t length = 0;

    for (unsigned i = 0; i < FRAMES_A_TURN && (length = recv(fd, frame, sizeof(frame), 0)) >= 0; i++)
        lldp_capture_add_frame(capture, frame, (size_t)length);
}

static bool all_heard(const LldpCapture *captures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (captures[i].port->link.carrier && captures[i].neighbors.count == 0)
            return false;
    return true;
}

int lldp_listen(LldpCapture *captures, size_t count, usec_t timeout)
{
    AUTO_FREE struct pollfd *listeners = xcalloc(count + 1, sizeof(*listeners));
    usec_t start = now_monotonic();
    size_t opened = 0;
    int r = 0;

    while (opened < count && (r = open_listener(captures[opened].port->link.ifindex)) >= 0)
        listeners[opened++] = (struct pollfd){.fd = r, .events = POLLIN};

    while (r >= 0 && !all_heard(captures, count)) {
        usec_t elapsed = now_monotonic() - start;
        if (elapsed >= timeout)
            break;
        if (poll(listeners, count, (int)(MIN(timeout - elapsed, USEC_PER_MINUTE) / USEC_PER_MSEC) + 1) < 0 &&
            errno != EINTR)
            r = -errno;
        for (size_t i = 0; i < count; i++)
            if (listeners[i].revents)
                receive(listeners[i].fd, &captures[i]);
    }

    for (size_t i = 0; i < opened; i++)
        close(listeners[i].fd);
    return MIN(r, 0);
}
