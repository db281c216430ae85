/* What a port says about itself: firmware, state and rate; and which driver stack the host runs. */
#pragma once

#include "roced/base/sysroot.h"
#include "roced/device/port.h"

/* A format that takes the root and an RDMA device's name. */
#define RDMA_DEVICE_PATH "%s/sys/class/infiniband/%s"

/* InfiniBand's numbers, which RoCE ports use too. */
typedef enum PortState {
    PORT_STATE_DOWN = 1,
    PORT_STATE_INIT,
    PORT_STATE_ARMED,
    PORT_STATE_ACTIVE,
} PortState;

const char *port_state_name(unsigned state);

/* What the card does not give is empty. */
typedef struct Board {
    char firmware[64];
    char psid[128];
} Board;

/* From the RDMA device, else from ethtool. -ENOENT if neither answers. */
int adapter_board(const char *root, const Port *port, Board *ret);
/* Takes ethtool's "22.36.1010 (MT_0000000359)". */
void board_parse_ethtool(const char *text, Board *ret);

/* -ENOENT while the link is up and the port has no RDMA device. */
int adapter_state(const char *root, const Port *port, PortState *ret);
/* In Mbit/s, from an interface's folder in sysfs. -ENODATA if the driver does not know it. */
int interface_speed(int dir_fd, const char *folder, uint64_t *ret);
/* In kbit/s; -ENETDOWN without a link. */
int adapter_rate(const char *root, const Port *port, uint64_t *ret);

typedef struct DriverStack {
    const char *name; /* "ofed" or "inbox" */
    char version[96]; /* OFED's release, or the kernel's */
} DriverStack;

void driver_stack_read(const char *root, DriverStack *ret);
/* OFED replaces only its vendor's drivers. */
void port_driver_stack(const char *root, const Port *port, DriverStack *ret);
