/* Links go down at once, and come up when they have trained. */
#include "oracle/fact.h"
#include "world/world.h"

/* A driver reports the loss of carrier a little after the write that causes it. */
#define FLAP_SHOWS_AFTER (5 * MILLISECOND)

static void set_carrier(Netdev *link, bool carrier)
{
    if (link->ifindex == 0 || link->carrier == carrier)
        return;
    link->carrier = carrier;
    link->losses += !carrier;
    fake_announce_link(link, false);
    if (link->nic) {
        TRACE("  %s: carrier %s", link->nic->label, carrier ? "on" : "off");
        oracle_observe(&(Fact){FACT_CARRIER, link->nic});
    }
}

/* A VF, a bond and a VLAN follow their ports. */
static void set_port_carrier(Nic *nic, bool carrier)
{
    Card *card = nic->card;
    set_carrier(&nic->link, carrier);
    set_carrier(&card->vf->link, card->vf->link.up && card->vf->pf->link.carrier);
    set_carrier(&card->bond, card->ports[0]->link.carrier || card->ports[1]->link.carrier);
    set_carrier(&card->vlan, card->vlan.lower && card->vlan.lower->carrier);
}

static void on_trained(void *nic)
{
    set_port_carrier(nic, true);
}

static void retrain(void *subject)
{
    Nic *nic = subject;
    sim_timer_cancel(&nic->carrier_timer);
    set_port_carrier(nic, nic->pf && nic->link.carrier && nic->link.up);
    if (nic->link.up && !nic->unplugged_cable && !nic->pf)
        sim_timer_set(&nic->carrier_timer, machine.delays[DELAY_LINK], on_trained, nic);
}

void nic_flap(Nic *nic)
{
    if (!nic->link.carrier)
        retrain(nic);
    else if (!nic->carrier_timer.armed)
        sim_timer_set(&nic->carrier_timer, FLAP_SHOWS_AFTER, retrain, nic);
}

void nic_set_up(Nic *nic, bool up)
{
    if (!nic->present || nic->link.up == up)
        return;
    nic->link.up = up;
    fake_announce_link(&nic->link, false);
    retrain(nic);
    oracle_observe(&(Fact){FACT_CARRIER, nic});
}

void nic_set_cable(Nic *nic, bool plugged)
{
    if (nic->pf || nic->unplugged_cable != plugged)
        return;
    nic->unplugged_cable = !plugged;
    if (nic->present)
        retrain(nic);
}
