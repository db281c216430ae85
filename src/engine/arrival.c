#include "roced/engine/arrival.h"

#define RECENT (60 * USEC_PER_SEC)

/* The events of one reset can come in either order, and this far apart. */
#define RESET_SPREAD (10 * USEC_PER_SEC)

/* A reset takes the link down, and makes the card's RDMA device register again. Either alone is no sign of
 * one, and bonding does both. */
static bool follow_reset(Arrival *arrival, const Port *port, bool new_rdma_device, usec_t now)
{
    if (port->link.carrier_losses != arrival->carrier_losses)
        arrival->link_lost_at = now;
    arrival->carrier_losses = port->link.carrier_losses;
    bool has_hardware = port->rdma.count > 0 && port->rdma.items[0].pci[0];
    uint64_t master = (uint64_t)port->link.master + 1;
    /* A bond explains the device's absence, even if it is gone again when the next one comes. */
    if (!has_hardware && arrival->rdma_master != master)
        arrival->rdma_master = 0;

    /* A state that an older release saved has no master. */
    if (!new_rdma_device && (arrival->rdma_master != 0 || !has_hardware))
        return false;
    if (arrival->rdma_left_at == 0)
        arrival->rdma_left_at = now;
    if (!has_hardware)
        return false;

    bool link_went =
        arrival->link_lost_at > 0 && arrival->link_lost_at + RESET_SPREAD > arrival->rdma_left_at;
    /* One that is renamed is out of sight for a moment. */
    bool renewed = port->rdma.items[0].generation != arrival->rdma_last;
    bool reset =
        renewed && arrival->rdma_master == master && (link_went || port_has_untold_carrier_loss(port));
    arrival->rdma_master = master;
    arrival->rdma_last = port->rdma.items[0].generation;
    arrival->rdma_left_at = 0;
    return reset;
}

ArrivalNews arrival_follow(Arrival *arrival, const Port *port, bool seen_arriving, usec_t now)
{
    uint64_t rdma_generation = port->rdma.count > 0 ? port->rdma.items[0].generation : 0;
    uint64_t incarnation = 0;
    if (port->presence == PORT_PRESENT)
        incarnation = port->link.ifindex > 0 ? (uint64_t)port->link.ifindex : rdma_generation;

    ArrivalNews news = {
        .vanished = port->presence == PORT_GONE && arrival->presence != PORT_GONE,
        .new_life = incarnation != arrival->incarnation,
        .moved = incarnation != arrival->incarnation || port->presence != arrival->presence,
        .new_rdma_device = rdma_generation != arrival->rdma_generation,
    };
    if (news.new_life)
        *arrival = (Arrival){.incarnation = incarnation,
                             .arrived_at = seen_arriving && incarnation > 0 ? now : 0,
                             .carrier_losses = port->link.carrier_losses};
    if (follow_reset(arrival, port, news.new_rdma_device || news.new_life, now)) {
        news.reset = news.new_life = news.moved = true;
        arrival->arrived_at = seen_arriving ? now : 0;
        arrival->ready_incarnation = 0;
    }
    arrival->presence = port->presence;
    arrival->rdma_generation = rdma_generation;
    return news;
}

bool arrival_is_recent(const Arrival *arrival, usec_t now)
{
    return arrival->arrived_at > 0 && now < arrival->arrived_at + RECENT;
}

void arrival_end(Arrival *arrival)
{
    arrival->arrived_at = 0;
}

bool arrival_is_announced(const Arrival *arrival)
{
    return arrival->ready_incarnation == arrival->incarnation;
}

void arrival_note_announced(Arrival *arrival)
{
    arrival->ready_incarnation = arrival->incarnation;
}
