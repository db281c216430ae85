#include "roced/engine/arrival.h"

#define RECENT (60 * USEC_PER_SEC)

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
        *arrival =
            (Arrival){.incarnation = incarnation, .arrived_at = seen_arriving && incarnation > 0 ? now : 0};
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
