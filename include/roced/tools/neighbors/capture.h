/* Listening for neighbors, on the wire or in a file. Nothing is ever sent. */
#pragma once

#include "roced/tools/neighbors/lldp.h"

#define NEIGHBORS_MAX 256

/* What one port heard. */
typedef struct LldpCapture {
    Port *port;              /* NULL for a file that belongs to no port */
    VEC(Neighbor) neighbors; /* the last word of each */
    unsigned frames;         /* of LLDP */
    unsigned bad_frames;
    bool overflowed; /* there were more than NEIGHBORS_MAX */
} LldpCapture;

void lldp_capture_done(LldpCapture *capture);
#define AUTO_LLDP_CAPTURE CLEANUP(lldp_capture_done) LldpCapture

/* Takes any Ethernet frame. */
void lldp_capture_add_frame(LldpCapture *capture, const uint8_t *frame, size_t length);

/* pcap or pcapng; "-" is standard input. The port's own frames are passed over. After an error, ret_error
 * has the cause and capture has the frames before it. */
int lldp_read_file(const char *path, LldpCapture *capture, char **ret_error);

/* Until each port with a carrier has heard a neighbor, or for timeout. Needs CAP_NET_RAW. */
int lldp_listen(LldpCapture *captures, size_t count, usec_t timeout);
