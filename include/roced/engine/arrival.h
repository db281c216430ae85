/* A port's present life: from the moment that its interface appears until that goes. */
#pragma once

#include "roced/device/port.h"

typedef struct Arrival {
    Presence presence;
    uint64_t incarnation;       /* differs after each arrival; 0 while the port is not here */
    uint64_t rdma_generation;   /* differs after each arrival of its RDMA device */
    usec_t arrived_at;          /* 0 unless it was seen to arrive, and has yet to converge */
    uint64_t ready_incarnation; /* the one that on-ready was started for */

    /* To tell a reset that keeps the interface from an RDMA driver that was loaded again, or a bond. */
    uint64_t rdma_master; /* the port's master when its last RDMA device came, plus 1; 0 if no guide */
    uint64_t rdma_last;   /* that device's generation */
    usec_t rdma_left_at;  /* 0 unless that device has been seen to go */
    usec_t link_lost_at;
    uint32_t carrier_losses;
} Arrival;

/* What has happened since the port was last looked at. */
typedef struct ArrivalNews {
    bool vanished;
    bool moved;    /* it came, went, or changed its network namespace: no reading still holds */
    bool new_life; /* nor does its history */
    bool reset;    /* that new life is on the same interface */
    bool new_rdma_device;
} ArrivalNews;

/* seen_arriving: a port that is new now was not there a moment ago. */
ArrivalNews arrival_follow(Arrival *arrival, const Port *port, bool seen_arriving, usec_t now);
/* Whether the port is so new that no job can be on it yet, whatever its carrier says. */
bool arrival_is_recent(const Arrival *arrival, usec_t now);
/* The port has converged, or has been left as it is on purpose. */
void arrival_end(Arrival *arrival);

bool arrival_is_announced(const Arrival *arrival);
void arrival_note_announced(Arrival *arrival);
