/* The host's ports, found through rtnetlink and sysfs. */
#pragma once

#include "roced/device/port.h"

/* A port's new interface that udev has not finished with. */
typedef struct Newcomer {
    int ifindex;
    usec_t since;
} Newcomer;

typedef struct Inventory {
    /* Every PCI network port but representors. One that vanishes stays, as PORT_GONE. */
    VEC(Port *) ports;
    Links uppers; /* bonds, VLANs, bridges and macvlans */
    RdmaPorts rdma;
    VEC(Newcomer) newcomers;
    bool locked_down; /* as of the last scan */

    /* Without these, udev is taken to have finished with everything. */
    bool (*is_settled)(const Link *link, usec_t since, void *userdata);
    bool (*udev_is_idle)(void *userdata);
    void *userdata;
    /* The owner's listener for changes of links, which it passes to inventory_follow_link(). May be NULL. */
    struct nl_sock *link_events;
} Inventory;

void inventory_done(Inventory *inventory);
#define AUTO_INVENTORY CLEANUP(inventory_done) Inventory

/* Each of these sets Port.changed on the ports that it affects. */
int inventory_scan(Inventory *inventory);
void inventory_scan_rdma(Inventory *inventory);
/* Rereads one interface, which may be new or gone. */
int inventory_update_link(Inventory *inventory, int ifindex);
/* The same after a notification, which may be taken over. If it only tells of a port's carrier, it is
 * believed. */
int inventory_follow_link(Inventory *inventory, Link *announced);
/* Rereads one RDMA device after an event of udev's. If that says that a device has left the name, it says
 * nothing of a successor, which udev may still rename. */
void inventory_update_rdma(Inventory *inventory, const char *device, bool left);

/* Rereads the port's interface, and makes sure that its RDMA devices are still the ones of those names. */
int inventory_refresh_port(Inventory *inventory, Port *port);

/* Works out again which RDMA devices, upper interfaces and PF belong to the port, and whether it is here. */
void inventory_connect(Inventory *inventory, Port *port);

/* Adds bonds, VLANs and RDMA names that the port had before this process saw it. up_since is when an earlier
 * process saw this interface come up, or 0. */
void inventory_recall_names(Inventory *inventory, Port *port, const Strv *upper_names, usec_t up_since,
                            const Strv *rdma_names);
/* A port that has not been seen by this process, as PORT_GONE; or the known one. */
Port *inventory_remember(Inventory *inventory, const char *pci, unsigned number);
/* Drops the ports that are gone, and the remembered bonds and VLANs of those that are up without them. */
void inventory_forget(Inventory *inventory);

/* After a scan, adds the ports that are reached through an interface of this namespace. Never to manage them.
 */
void inventory_add_borrowed(Inventory *inventory);

Port *inventory_find_ifindex(const Inventory *inventory, int ifindex);
Port *inventory_find_id(const Inventory *inventory, const char *id);
const Link *inventory_find_upper(const Inventory *inventory, int ifindex);
/* Whether the interface is the port's own, or one on top of it. */
bool inventory_port_carries(const Inventory *inventory, const Port *port, int ifindex);
