/* The host's hardware: two cards of two ports each, with a VF, a bond and a VLAN for each card. */
#pragma once

#include <linux/dcbnl.h>

#include "system/system.h"

#define CARDS 2
#define PORTS_PER_CARD 2
#define PF_COUNT (CARDS * PORTS_PER_CARD)
#define NICS (PF_COUNT + CARDS)
#define NETDEVS (NICS + 2 * CARDS)

#define DSCP_COUNT 64
#define DEFAULT_MTU 1500
#define LARGEST_MTU 9978
#define NOT_FORCED 256
#define READ_TIME 100
#define WRITE_TIME 500

typedef enum Driver {
    DRIVER_MLX5,
    DRIVER_BNXT,
    DRIVER_ICE,
    DRIVER_IONIC, /* has no dcbnl */
    DRIVER_COUNT,
} Driver;

/* What one request to a driver reads or writes. */
typedef enum Part {
    PART_DCBX,
    PART_APP,
    PART_ETS,
    PART_PFC,
    PART_BUFFER,
    PART_PAUSE,
    PART_MTU,
    PART_ECN_NP,
    PART_ECN_RP,
    PART_CNP_DSCP,
    PART_CNP_PRIORITY,
    PART_FORCED_TOS,
    PART_TOS,
    PART_ROCE_VERSION,
    PART_READ_REQUEST,
    PART_COUNT,
} Part;

/* All that a port and its RDMA device hold, whether the kernel shows it or not. */
typedef struct Held {
    uint8_t dcbx, pfc;
    uint8_t listed[DSCP_COUNT];   /* the priorities that the APP table lists for each DSCP, as a mask */
    uint8_t priority[DSCP_COUNT]; /* the one that the hardware uses */
    bool trusts_dscp, ets_written, host_owns_buffers;
    uint8_t lossless_buffers;
    uint32_t fitted_minimum; /* nic_buffer_minimum() when the driver last worked out their headroom */
    struct ieee_ets ets;
    struct dcbnl_buffer buffers;
    union {
        struct {
            uint32_t pause, mtu, ecn_np, ecn_rp, cnp_dscp, cnp_priority, forced_tos, tos, roce_version,
                read_request;
        };
        uint32_t numbers[PART_COUNT - PART_PAUSE]; /* in the order of the parts */
    };
} Held;

typedef struct Apps {
    bool add;
    size_t count;
    struct dcb_app entries[2 * DSCP_COUNT];
} Apps;

#define IGNORE_WRITE 1
#define FOR_EVER UINT32_MAX

typedef struct Fault {
    int error; /* a negative errno, or IGNORE_WRITE */
    uint32_t spared, times;
} Fault;

typedef struct Netdev {
    int ifindex; /* 0 while it does not exist */
    char name[16];
    const char *kind; /* NULL for hardware */
    bool up, carrier;
    uint32_t losses;
    struct Netdev *master, *lower;
    struct Nic *nic;
} Netdev;

typedef struct RdmaDevice {
    bool present, with_udev;
    char name[24];
    Timer timer, files_timer;
} RdmaDevice;

/* The product's doings, for a case to count. */
typedef struct Meter {
    unsigned writes, interruptions, units;
} Meter;

typedef struct Nic {
    unsigned index;
    char label[4], pci[16];
    struct Card *card;
    struct Nic *pf; /* of a VF */
    Driver driver;
    bool present, with_udev, renamed, wanted_up, unplugged_cable;
    Netdev link;
    RdmaDevice rdma;
    Held held;
    Fault faults[PART_COUNT][2]; /* of reads, and of writes */
    Meter meter;
    Timer udev_timer, files_timer, carrier_timer;
} Nic;

typedef struct Card {
    unsigned index, port_count; /* no ports: the slot is empty */
    Nic *ports[PORTS_PER_CARD], *vf;
    bool loaded, wants_bond, wants_vlan, wants_vf;
    Netdev bond, vlan;
    Timer network_timer;
} Card;

typedef enum Delay {
    DELAY_UDEV,    /* udev holds a new device */
    DELAY_RDMA,    /* from an interface to its RDMA device */
    DELAY_FILES,   /* from a device to its driver's files */
    DELAY_LINK,    /* a link trains */
    DELAY_NETWORK, /* from udev's release to the links, bonds and VLANs */
    DELAY_RDMA_CM, /* from boot to the module */
    DELAY_WORKER,
    DELAY_COUNT,
} Delay;

typedef struct Machine {
    Nic nics[NICS];
    Card cards[CARDS];
    Time delays[DELAY_COUNT];
    bool ofed, renames_rdma, has_rdma_cm;
    size_t workers; /* running or queued */
    unsigned boots, rdma_registrations;
    int last_ifindex;
    Timer rdma_cm_timer;
} Machine;

extern Machine machine;
extern const char *const driver_names[DRIVER_COUNT], *const part_names[PART_COUNT];

#define FOR_NICS(nic) for (Nic *nic = machine.nics; nic < machine.nics + NICS; nic++)

/* machine.c: devices come and go. */

void machine_reset(void);
void machine_reboot(void);
void machine_add_card(Card *card, Driver driver, unsigned port_count);
/* Unless it keeps its state, the firmware starts as from the factory. */
void machine_load_driver(Card *card, bool keeps_state);
void machine_unload_driver(Card *card);
void machine_set_vf(Card *card, bool on);
void machine_set_bond(Card *card, bool on);
void machine_set_vlan(Card *card, bool on);
void machine_set_rdma_cm(bool on);
void machine_rename(Nic *nic);
const Netdev *machine_netdev(size_t index);

Nic *nic_called(const char *name);
Nic *nic_ever_called(const char *name);
Nic *nic_with_rdma_device(const char *name);
/* The port whose RDMA device serves this one: itself, or the first leg of an mlx5 bond. */
Nic *nic_rdma_owner(const Nic *nic);
/* NULL unless it is in a bond. */
Nic *nic_other_leg(const Nic *nic);

/* carrier.c */

void nic_set_up(Nic *nic, bool up);
void nic_set_cable(Nic *nic, bool plugged);
void nic_flap(Nic *nic);

/* drivers.c */

bool nic_has_dcb(const Nic *nic);
void nic_reset_firmware(Nic *nic);
void nic_probe(Nic *nic);
/* The least size of a lossless buffer. */
uint32_t nic_buffer_minimum(uint32_t mtu, bool at_full_speed);
/* A write as the driver takes it, from anyone. data is the kernel's structure, Apps, or a uint32_t. */
int nic_set(Nic *nic, Part part, const void *data, bool *ret_interrupted);
/* What a write that fails does all the same. Returns whether that interrupts traffic. */
bool nic_fail(Nic *nic, Part part, int error);
/* For the parts from PART_PAUSE on. */
uint32_t *nic_number(const Held *held, Part part);

/* access.c: the product's reads and writes, which can fail. */

int nic_read(Nic *nic, Part part);
int nic_write(Nic *nic, Part part, const void *data);
bool nic_has_faults(const Nic *nic);

/* sysfs.c */

void sysfs_boot(void);
void sysfs_add_function(Nic *nic);
void sysfs_remove_function(const Nic *nic);
void sysfs_rename_interface(const Nic *nic, const char *name);
void sysfs_add_interface_files(void *subject);
void sysfs_add_rdma(const Nic *nic);
void sysfs_remove_rdma(const Nic *nic);
void sysfs_rename_rdma(const Nic *nic, const char *name);
void sysfs_add_rdma_files(void *subject);
/* Returns false if a directory pins the module. */
bool sysfs_set_rdma_cm(bool on);
/* NULL if the part has no file, or none yet. */
const Node *sysfs_file_of(const Nic *nic, Part part);
int sysfs_read_config(const Node *node, void *buffer, size_t size, size_t offset);
int sysfs_write_config(const Node *node, const void *data, size_t size, size_t offset);

/* system/netlink.c */

void fake_announce_link(const Netdev *link, bool gone);
void fake_announce_dcb(const Nic *nic);
void fake_announce_pause(const Nic *nic);
