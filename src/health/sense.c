/* Reading what the engine does not: the link, PCIe and the counters. */
#include "roced/device/adapter.h"
#include "roced/health/health.h"
#include "roced/kernel/pci.h"
#include "roced/settings/group.h"

#define ETHERNET_COUNTERS                                                          \
    (COUNTER_BIT(COUNTER_RDMA_RX_PACKETS) | COUNTER_BIT(COUNTER_RDMA_TX_PACKETS) | \
     COUNTER_BIT(COUNTER_CNP_SENT) | COUNTER_BIT(COUNTER_CNP_HANDLED))
#define INFINIBAND_COUNTERS \
    (COUNTER_BIT(COUNTER_CRC_ERRORS) | COUNTER_BIT(COUNTER_SYMBOL_ERRORS) | COUNTER_BIT(COUNTER_LINK_DOWNS))

bool health_watches(const Subject *subject)
{
    const Port *port = subject->port;
    if (!port || !subject->managed || port->presence != PORT_PRESENT)
        return false;
    /* A VF's link and counters are its PF's. */
    const Subject *parent = port->parent ? port->parent->userdata : NULL;
    return !parent || !parent->managed;
}

static bool port_has_link(const Port *port)
{
    PortState state = PORT_STATE_DOWN;
    if (!port->infiniband)
        return port->link.carrier;
    return adapter_state(HOST_ROOT, port, &state) >= 0 && state == PORT_STATE_ACTIVE;
}

static bool port_has_address(const Inventory *inventory, const Port *port)
{
    AUTO_ADDRESSES addresses = {0};
    (void)address_dump(&addresses);
    VEC_FOREACH(address, &addresses)
        if (!IN6_IS_ADDR_LINKLOCAL(&address->address) &&
            inventory_port_carries(inventory, port, address->ifindex))
            return true;
    return false;
}

/* Before anybody was watching. */
static bool port_has_had_link(const Port *port)
{
    uint64_t times = 0;
    return port->link.up && !port->infiniband &&
           attr_read_number(AT_FDCWD, &times, "/sys/class/net/%s/carrier_up_count", port->name) >= 0 &&
           times > 0;
}

/* A slot that is smaller than the card is how the host was built, and is left to expect.pcie. */
static char *find_pcie_trouble(const Port *port)
{
    PcieLink link;
    if (pcie_link_read(HOST_ROOT, port->pci, &link) < 0)
        return NULL;

    AUTO_FREE char *bridge = NULL;
    if (pcie_link_verdict(&link) != PCIE_BAD_LINK &&
        (pcie_find_weak_hop(HOST_ROOT, port->pci, &link, &bridge) < 0 ||
         pcie_link_verdict(&link) != PCIE_BAD_LINK))
        return NULL;
    AUTO_FREE char *mode = pcie_mode_format(link.current);
    return xasprintf("PCIe trained to only %s%s%s", mode, bridge ? " at the switch " : "", strempty(bridge));
}

/* 0 if it is not known. The RDMA port's state, which adapter_rate() asks for first, costs firmware commands.
 */
static uint64_t read_rate(const Port *port)
{
    AUTO_FREE char *folder = xasprintf("/sys/class/net/%s", port->link.name);
    uint64_t rate = 0;
    if (!port->infiniband)
        return interface_speed(AT_FDCWD, folder, &rate) < 0 ? 0 : rate * 1000;
    return adapter_rate(HOST_ROOT, port, &rate) < 0 ? 0 : rate;
}

LinkNews health_sense_link(Health *health, const Engine *engine, const Subject *subject, bool thorough)
{
    const Port *port = subject->port;
    Vitals *vitals = health_vitals(health, subject);
    Life *life = &vitals->life;
    usec_t now = now_monotonic();
    LinkReading reading = {
        .has_link = port_has_link(port),
        /* InfiniBand's link needs no interface. Its losses are among the counters. */
        .losses = port->infiniband ? life->losses : port->link.carrier_losses,
        .own_flaps = subject->link.flaps,
        .retraining = link_is_retraining(&subject->link, now),
    };

    thorough |= !life->card_seen;
    if (thorough) {
        life->card_seen = true;
        (void)adapter_board(HOST_ROOT, port, &vitals->board);
        string_take(&life->pcie_trouble, find_pcie_trouble(port));
    }
    /* A link changes its rate by going down. Some drivers hide that, so the poll looks too. */
    bool polls_rate =
        thorough && config_health_of_port(engine->config, port).severities[FINDING_LINK_SLOW] != SEVERITY_OFF;
    if (reading.has_link && (polls_rate || !life->has_link || reading.losses != life->losses))
        reading.rate = read_rate(port);
    if (!reading.has_link) {
        life->has_address = port_has_address(&engine->inventory, port);
        vitals->had_link |= !life->link_seen && port_has_had_link(port);
    }
    return vitals_follow_link(vitals, &reading, now);
}

static bool has_vfs(const Inventory *inventory, const Port *port)
{
    VEC_FOREACH(other, &inventory->ports)
        if ((*other)->parent == port && (*other)->presence != PORT_GONE)
            return true;
    return false;
}

void health_sense_origin(Health *health, const Engine *engine, const Subject *subject, const Origin *origin)
{
    Life *life = &health_vitals(health, subject)->life;
    if (origin->state == ORIGIN_DOWN)
        life->has_address = port_has_address(&engine->inventory, subject->port);
    else
        life->lacks_address = origin->state == ORIGIN_NO_ADDRESS && !origin->lent && !subject->port->vf &&
                              !has_vfs(&engine->inventory, subject->port);
}

void health_sense_pfc(Health *health, const Subject *subject, Target *target)
{
    Life *life = &health_vitals(health, subject)->life;
    AUTO_VALUE pfc = {0};
    life->pfc = target_read(target, "pfc", &pfc) >= 0 ? (uint8_t)pfc.number : 0;
    life->pfc_fresh = true;
}

static uint8_t take_pfc(Health *health, const Subject *subject)
{
    Life *life = &health_vitals(health, subject)->life;
    if (!life->pfc_fresh) {
        AUTO_TARGET target = {0};
        target_init(&target, subject->port, NULL);
        health_sense_pfc(health, subject, &target);
    }
    life->pfc_fresh = false;
    return life->pfc;
}

static void follow_link_downs(Vitals *vitals, Counter downs, usec_t now)
{
    Life *life = &vitals->life;
    if (!downs.known)
        return;
    if (!life->counters)
        life->losses = downs.value;
    (void)vitals_follow_link(
        vitals,
        &(LinkReading){.has_link = life->has_link, .losses = downs.value, .own_flaps = vitals->own_flaps},
        now);
}

static bool judges_counters(const HealthPolicy *policy)
{
    static const FindingKind kinds[] = {FINDING_PAUSE_STORM, FINDING_LOSSLESS_DROPS, FINDING_LINK_ERRORS,
                                        FINDING_RDMA_ON_LOSSY};
    for (size_t i = 0; i < ELEMENTSOF(kinds); i++)
        if (policy->severities[kinds[i]] != SEVERITY_OFF)
            return true;
    return false;
}

/* On mlx5 each of these costs two firmware commands, and no finding rests on them. So they take turns. */
static CounterKinds sitting_out(Life *life)
{
    static const CounterKinds turns[] = {
        COUNTER_BIT(COUNTER_ECN_MARKED) | COUNTER_BIT(COUNTER_OUT_OF_SEQUENCE) |
            COUNTER_BIT(COUNTER_OUT_OF_BUFFER),
        COUNTER_BIT(COUNTER_SEQUENCE_NAKS) | COUNTER_BIT(COUNTER_ACK_TIMEOUTS) |
            COUNTER_BIT(COUNTER_RETRANSMISSIONS),
    };
    CounterKinds resting = turns[life->turn++ % ELEMENTSOF(turns)];
    for (CounterKind kind = 0; kind < COUNTER_KINDS; kind++)
        if (!life->counters || !life->counters->at[COUNTER_WHOLE_PORT][kind].known)
            resting &= ~COUNTER_BIT(kind);
    return resting;
}

void health_sense_counters(Health *health, const Engine *engine, const Subject *subject, CounterKinds wanted,
                           Counters *ret)
{
    const Port *port = subject->port;
    HealthPolicy policy = config_health_of_port(engine->config, port);
    Vitals *vitals = health_vitals(health, subject);
    Life *life = &vitals->life;
    bool judged = health_watches(subject) && (judges_counters(&policy) || port->infiniband);
    if (!judged)
        free(TAKE(life->counters));
    if (!judged && !ret)
        return;

    uint8_t pfc = judged ? take_pfc(health, subject) : 0;
    CounterKinds resting = wanted & sitting_out(life);
    if (judged)
        wanted |= port->infiniband ? INFINIBAND_COUNTERS : pfc != 0 ? ETHERNET_COUNTERS : 0;

    Counters counters;
    int r = port_read_some_counters(port, wanted & ~resting, &life->refused, &counters);
    for (CounterKind kind = 0; life->counters && kind < COUNTER_KINDS; kind++)
        if (resting & COUNTER_BIT(kind))
            counters.at[COUNTER_WHOLE_PORT][kind] = life->counters->at[COUNTER_WHOLE_PORT][kind];
    if (ret)
        *ret = counters;
    if (r < 0 || !judged)
        return;

    usec_t now = now_monotonic();
    follow_link_downs(vitals, counters.at[COUNTER_WHOLE_PORT][COUNTER_LINK_DOWNS], now);
    vitals_follow_counters(vitals, &counters, pfc, port->link.bond_member, now);
}
