/* Devices come and go, udev names them, and a network manager builds on them. */
#include <sys/stat.h>

#include "oracle/fact.h"
#include "world/world.h"

#define FOR_PORTS(nic, card) \
    for (Nic *nic = (card)->ports[0]; nic < (card)->ports[0] + (card)->port_count; nic++)

Machine machine;

static void tell(FactType type, Nic *nic)
{
    oracle_observe(&(Fact){type, nic});
}

const Netdev *machine_netdev(size_t index)
{
    if (index < NICS)
        return &machine.nics[index].link;
    const Card *card = &machine.cards[(index - NICS) / 2];
    return (index - NICS) % 2 ? &card->vlan : &card->bond;
}

Nic *nic_called(const char *name)
{
    FOR_NICS(nic)
        if (nic->present && same(nic->link.name, name))
            return nic;
    return NULL;
}

Nic *nic_with_rdma_device(const char *name)
{
    FOR_NICS(nic)
        if (nic->rdma.present && same(nic->rdma.name, name))
            return nic;
    return NULL;
}

static void name_from_udev(const Nic *nic, char name[16])
{
    (void)snprintf(name, 16, nic->pf ? "ens%uf%uv0" : "ens%uf%u", nic->card->index % CARDS + 1,
                   nic->pf ? 0 : nic->index % PORTS_PER_CARD);
}

/* No two ports ever have the same name. The kernel's and the renamed one end in the port's index. */
Nic *nic_ever_called(const char *name)
{
    FOR_NICS(nic) {
        char usual[16];
        name_from_udev(nic, usual);
        if (same(name, usual) || after(name, nic->pci))
            return nic;
    }
    size_t length = strlen(name);
    unsigned index = length > 0 ? name[length - 1] - '0' : NICS;
    return index < NICS ? &machine.nics[index] : NULL;
}

Nic *nic_other_leg(const Nic *nic)
{
    Nic *other = nic->link.master ? nic->card->ports[nic == nic->card->ports[0]] : NULL;
    return other && other->link.master ? other : NULL;
}

Nic *nic_rdma_owner(const Nic *nic)
{
    return nic->link.master && nic->driver == DRIVER_MLX5 ? nic->card->ports[0] : (Nic *)nic;
}

/* RDMA devices */

static void release_rdma(void *subject)
{
    Nic *nic = subject;
    RdmaDevice old = nic->rdma;
    nic->rdma.with_udev = false;
    if (machine.renames_rdma) {
        char name[sizeof(old.name)];
        SET_TEXT(name, "roce%u", nic->index);
        sysfs_rename_rdma(nic, name);
        SET_TEXT(nic->rdma.name, "%s", name);
    }
    fake_uevent("add", "infiniband", old.name, NULL, 0);
    if (machine.renames_rdma)
        fake_uevent("move", "infiniband", nic->rdma.name, old.name, 0);
    tell(FACT_NAMES, nic);
}

static void register_rdma(void *subject)
{
    static const char *const stems[DRIVER_COUNT] = {"mlx5_", "bnxt_re", "irdma", "ionic_"};
    Nic *nic = subject;
    if (nic->link.master && nic->driver == DRIVER_MLX5)
        SET_TEXT(nic->rdma.name, "mlx5_bond_%u", nic->card->index);
    else
        SET_TEXT(nic->rdma.name, "%s%u", stems[nic->driver], nic->index);
    TRACE("  %s: %s registers", nic->label, nic->rdma.name);
    nic->rdma.present = nic->rdma.with_udev = true;
    sysfs_add_rdma(nic);
    sim_timer_set(&nic->rdma.timer, machine.delays[DELAY_UDEV], release_rdma, nic);
    sim_timer_set(&nic->rdma.files_timer, machine.delays[DELAY_FILES], sysfs_add_rdma_files, nic);
    tell(FACT_DEVICE, nic);
}

static void expect_rdma(Nic *nic)
{
    if (nic_rdma_owner(nic) == nic && !nic->rdma.present)
        sim_timer_set(&nic->rdma.timer, machine.delays[DELAY_RDMA], register_rdma, nic);
}

static void unregister_rdma(Nic *nic)
{
    sim_timer_cancel(&nic->rdma.timer);
    sim_timer_cancel(&nic->rdma.files_timer);
    if (!nic->rdma.present)
        return;
    sysfs_remove_rdma(nic);
    nic->rdma.present = false;
    nic->held.tos = 0;
    nic->held.roce_version = 2;
    nic->held.forced_tos = NOT_FORCED;
    fake_uevent("remove", "infiniband", nic->rdma.name, NULL, 0);
    tell(FACT_DEVICE, nic);
}

void machine_set_rdma_cm(bool on)
{
    sim_timer_cancel(&machine.rdma_cm_timer);
    if (machine.has_rdma_cm == on || !sysfs_set_rdma_cm(on))
        return;
    machine.has_rdma_cm = on;
    fake_uevent(on ? "add" : "remove", "module", "rdma_cm", NULL, 0);
    FOR_NICS(nic) {
        nic->held.tos = 0;
        nic->held.roce_version = 2;
    }
    FOR_NICS(nic)
        tell(FACT_DEVICE, nic);
}

/* Bonds and VLANs */

static void add_upper(Netdev *link, const char *kind, unsigned number, Netdev *lower)
{
    *link = (Netdev){++machine.last_ifindex, .kind = kind, .up = true, .lower = lower};
    SET_TEXT(link->name, "%s%u", kind, number);
    TRACE("  %s is made", link->name);
    fake_announce_link(link, false);
}

static void remove_upper(Netdev *link)
{
    if (link->ifindex > 0)
        fake_announce_link(link, true);
    *link = (Netdev){0};
}

/* mlx5 bonds in hardware, which replaces the ports' RDMA devices. */
static void enslave(Card *card, Netdev *master)
{
    remove_upper(&card->vlan);
    FOR_PORTS(nic, card)
        if (nic->driver == DRIVER_MLX5)
            unregister_rdma(nic);
    FOR_PORTS(nic, card) {
        nic->link.master = master;
        fake_announce_link(&nic->link, false);
    }
    FOR_PORTS(nic, card) {
        expect_rdma(nic);
        tell(FACT_DEVICE, nic);
    }
}

static void configure_network(void *subject)
{
    Card *card = subject;
    if (!card->loaded || card->network_timer.armed)
        return;
    FOR_PORTS(nic, card)
        if (nic->with_udev)
            return;

    if (card->wants_bond && card->bond.ifindex == 0) {
        add_upper(&card->bond, "bond", card->index, NULL);
        enslave(card, &card->bond);
    } else if (!card->wants_bond && card->bond.ifindex > 0) {
        enslave(card, NULL);
        remove_upper(&card->bond);
    }
    if (!card->wants_vlan)
        remove_upper(&card->vlan);
    else if (card->vlan.ifindex == 0)
        add_upper(&card->vlan, "vlan", card->index, card->wants_bond ? &card->bond : &card->ports[0]->link);

    FOR_NICS(nic)
        if (nic->card == card && nic->present) {
            nic_set_up(nic, nic->wanted_up && !nic->with_udev);
            tell(FACT_NAMES, nic);
        }
}

void machine_set_bond(Card *card, bool on)
{
    if (card->port_count < PORTS_PER_CARD)
        return;
    card->wants_bond = on;
    FOR_PORTS(nic, card)
        nic->wanted_up |= on;
    configure_network(card);
}

void machine_set_vlan(Card *card, bool on)
{
    card->wants_vlan = on;
    configure_network(card);
}

/* Interfaces */

static void rename_interface(Nic *nic, const char *name)
{
    sysfs_rename_interface(nic, name);
    SET_TEXT(nic->link.name, "%s", name);
    fake_announce_link(&nic->link, false);
}

void machine_rename(Nic *nic)
{
    if (!nic->present || nic->with_udev)
        return;

    Netdev old = nic->link;
    char name[16];
    nic->renamed = !nic->renamed;
    if (nic->renamed)
        SET_TEXT(name, "mgmt%u", nic->index);
    else
        name_from_udev(nic, name);
    rename_interface(nic, name);
    fake_uevent("move", "net", name, old.name, old.ifindex);
    tell(FACT_NAMES, nic);
}

static void release_interface(void *subject)
{
    Nic *nic = subject;
    char name[16];
    name_from_udev(nic, name);
    TRACE("  %s: udev has named it %s", nic->label, name);
    rename_interface(nic, name);
    nic->with_udev = false;
    fake_uevent("add", "net", name, NULL, nic->link.ifindex);
    tell(FACT_ARRIVAL, nic);
    if (nic->pf)
        nic_set_up(nic, nic->wanted_up);
    else
        sim_timer_set(&nic->card->network_timer, machine.delays[DELAY_NETWORK], configure_network, nic->card);
}

static void add_function(Nic *nic)
{
    nic->present = nic->with_udev = true;
    nic->renamed = false;
    nic->link = (Netdev){++machine.last_ifindex, .nic = nic};
    SET_TEXT(nic->link.name, "eth%u", nic->index);
    nic_probe(nic);
    sysfs_add_function(nic);
    fake_announce_link(&nic->link, false);
    sim_timer_set(&nic->udev_timer, machine.delays[DELAY_UDEV], release_interface, nic);
    sim_timer_set(&nic->files_timer, machine.delays[DELAY_FILES], sysfs_add_interface_files, nic);
    expect_rdma(nic);
    tell(FACT_ARRIVAL, nic);
}

static void remove_function(Nic *nic)
{
    if (!nic->present)
        return;
    unregister_rdma(nic);
    sim_timer_cancel(&nic->udev_timer);
    sim_timer_cancel(&nic->files_timer);
    sim_timer_cancel(&nic->carrier_timer);
    sysfs_remove_function(nic);
    fake_announce_link(&nic->link, true);
    fake_uevent("remove", "net", nic->link.name, NULL, nic->link.ifindex);
    nic->present = false;
    nic->link = (Netdev){0};
    tell(FACT_ARRIVAL, nic);
}

void machine_set_vf(Card *card, bool on)
{
    card->wants_vf = on && card->port_count > 0 && card->vf->driver == DRIVER_MLX5;
    if (!card->wants_vf)
        remove_function(card->vf);
    else if (card->loaded && !card->vf->present)
        add_function(card->vf);
}

void machine_load_driver(Card *card, bool keeps_state)
{
    if (card->loaded || card->port_count == 0)
        return;
    card->loaded = true;
    FOR_PORTS(nic, card) {
        if (!keeps_state)
            nic_reset_firmware(nic);
        add_function(nic);
    }
    machine_set_vf(card, card->wants_vf);
}

void machine_unload_driver(Card *card)
{
    card->loaded = false;
    sim_timer_cancel(&card->network_timer);
    remove_function(card->vf);
    FOR_PORTS(nic, card)
        remove_function(nic);
    remove_upper(&card->vlan);
    remove_upper(&card->bond);
}

void machine_add_card(Card *card, Driver driver, unsigned port_count)
{
    if (card->port_count > 0)
        return;
    card->port_count = port_count;
    card->ports[0]->driver = card->ports[1]->driver = card->vf->driver = driver;
    machine_load_driver(card, false);
}

/* The machine */

static void load_rdma_cm(IGNORED void *subject)
{
    machine_set_rdma_cm(true);
}

void machine_reboot(void)
{
    bool enabled = fake_power_off();
    for (Card *card = machine.cards; card < machine.cards + CARDS; card++)
        machine_unload_driver(card);
    vfs_remove(vfs_find("/run"));
    vfs_remove(vfs_find("/sys"));
    machine.has_rdma_cm = false;
    machine.last_ifindex = 1;
    machine.boots++;
    sim_booted_at = sim_now;
    tell(FACT_BOOT, NULL);

    sysfs_boot();
    sim_timer_set(&machine.rdma_cm_timer, machine.delays[DELAY_RDMA_CM], load_rdma_cm, NULL);
    for (Card *card = machine.cards; card < machine.cards + CARDS; card++)
        machine_load_driver(card, false);
    if (enabled)
        fake_start_daemon();
}

void machine_reset(void)
{
    machine = (Machine){
        .delays = {[DELAY_UDEV] = 20 * MILLISECOND,
                   [DELAY_RDMA] = 5 * MILLISECOND,
                   [DELAY_FILES] = 2 * MILLISECOND,
                   [DELAY_LINK] = SECOND,
                   [DELAY_NETWORK] = 100 * MILLISECOND,
                   [DELAY_WORKER] = 20 * MILLISECOND},
        .ofed = true,
        .has_rdma_cm = true,
        .last_ifindex = 1,
    };
    FOR_NICS(nic) {
        unsigned index = nic->index = nic - machine.nics;
        bool is_vf = index >= PF_COUNT;
        Card *card = nic->card = &machine.cards[is_vf ? index - PF_COUNT : index / PORTS_PER_CARD];
        card->index = card - machine.cards;
        *(is_vf ? &card->vf : &card->ports[index % PORTS_PER_CARD]) = nic;
        nic->pf = is_vf ? card->ports[0] : NULL;
        SET_TEXT(nic->label, "%c%u", is_vf ? 'v' : 'p', (is_vf ? card->index : index) % NICS);
        SET_TEXT(nic->pci, "0000:%u0:00.%u", card->index % CARDS + 1, is_vf ? 2 : index % PORTS_PER_CARD);
    }

    SET_TEXT(fake_hostname, "localhost");
    fake_losses = 0;
    vfs_reset();
    vfs_make(S_IFDIR | 0755, "/etc/roce");
    vfs_make(S_IFDIR | 0755, "/var/lib/roced");
    sysfs_boot();
    sysfs_set_rdma_cm(true);
}
