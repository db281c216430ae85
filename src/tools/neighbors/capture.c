#include "roced/tools/neighbors/capture.h"

#include <arpa/inet.h>
#include <netinet/ether.h>
#include <netpacket/packet.h>
#include <poll.h>

#define FRAME_MAX 16384
/* After this many a flood gives way to the clock and the other ports. */
#define FRAMES_A_TURN 64

void hearing_done(Hearing *hearing)
{
    VEC_FOREACH(neighbor, &hearing->neighbors)
        neighbor_done(neighbor);
    VEC_FREE(&hearing->neighbors);
}

static void remember(Hearing *hearing, Neighbor *heard)
{
    for (size_t i = 0; i < hearing->neighbors.count; i++) {
        Neighbor *known = &hearing->neighbors.items[i];
        if (!streq(known->chassis, heard->chassis) || !streq(known->port_id, heard->port_id))
            continue;
        neighbor_done(known);
        if (heard->ttl > 0)
            *known = TAKE(*heard);
        else
            VEC_REMOVE(&hearing->neighbors, i);
        return;
    }
    if (hearing->neighbors.count >= NEIGHBORS_MAX)
        hearing->overflowed = true;
    else if (heard->ttl > 0)
        VEC_PUSH(&hearing->neighbors, TAKE(*heard));
}

void hearing_add_frame(Hearing *hearing, const uint8_t *frame, size_t length)
{
    AUTO_NEIGHBOR neighbor = {0};

    int r = lldp_decode(frame, length, &neighbor);
    if (r == -ENOMSG)
        return;
    hearing->frames++;
    if (r < 0)
        hearing->bad_frames++;
    else
        remember(hearing, &neighbor);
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

static void receive(int fd, Hearing *hearing)
{
    uint8_t frame[FRAME_MAX];
    ssize_t length = 0;

    for (unsigned i = 0; i < FRAMES_A_TURN && (length = recv(fd, frame, sizeof(frame), 0)) >= 0; i++)
        hearing_add_frame(hearing, frame, (size_t)length);
}

static bool all_heard(const Hearing *hearings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (hearings[i].port->link.carrier && hearings[i].neighbors.count == 0)
            return false;
    return true;
}

int lldp_listen(Hearing *hearings, size_t count, usec_t timeout)
{
    AUTO_FREE struct pollfd *listeners = xcalloc(count + 1, sizeof(*listeners));
    usec_t start = now_monotonic();
    size_t opened = 0;
    int r = 0;

    while (opened < count && (r = open_listener(hearings[opened].port->link.ifindex)) >= 0)
        listeners[opened++] = (struct pollfd){.fd = r, .events = POLLIN};

    while (r >= 0 && !all_heard(hearings, count)) {
        usec_t elapsed = now_monotonic() - start;
        if (elapsed >= timeout)
            break;
        if (poll(listeners, count, (int)(MIN(timeout - elapsed, USEC_PER_MINUTE) / USEC_PER_MSEC) + 1) < 0 &&
            errno != EINTR)
            r = -errno;
        for (size_t i = 0; i < count; i++)
            if (listeners[i].revents)
                receive(listeners[i].fd, &hearings[i]);
    }

    for (size_t i = 0; i < opened; i++)
        close(listeners[i].fd);
    return MIN(r, 0);
}
