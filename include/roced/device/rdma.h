/* RDMA devices, found through sysfs alone: their character devices and their netlink family would pin
 * modules that a driver restart has to unload. */
#pragma once

#include "roced/device/port.h"

#define RDMA_CLASS_DIR "/sys/class/infiniband"

/* Differs for each registration of a device; 0 if there is none of this name. */
uint64_t rdma_generation(const char *device);
/* Appends the ports of one device, if it exists. */
void rdma_read_ports(const char *device, RdmaPorts *ret);
/* The interface that the port's GIDs name, or 0. */
int rdma_read_ifindex(const RdmaPort *port);
bool rdma_ports_equal(const RdmaPorts *a, const RdmaPorts *b);
