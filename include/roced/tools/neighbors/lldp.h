/* LLDP frames, with the DCBX of IEEE 802.1Qaz and of CEE. The bytes come from the network. */
#pragma once

#include <net/ethernet.h>

#include "roced/cli/port-qos.h"

#define LLDP_ETHERTYPE 0x88cc
#define LLDP_APPS_MAX 512

typedef enum DcbxDialect {
    DIALECT_NONE,
    DIALECT_CIN, /* recognised, not decoded */
    DIALECT_CEE,
    DIALECT_IEEE,
} DcbxDialect;

typedef enum AppSelector {
    APP_ETHERTYPE = 1,
    APP_TCP_PORT,
    APP_UDP_PORT,
    APP_ANY_PORT,
    APP_DSCP,
} AppSelector;

typedef struct LldpApp {
    uint8_t selector; /* an AppSelector, or a reserved number */
    uint8_t priority;
    uint16_t protocol;
} LldpApp;

typedef struct Dcbx {
    DcbxDialect dialect;
    bool has_pfc;
    bool pfc_willing;
    uint8_t pfc;
    uint8_t pfc_capability;
    bool has_ets;
    bool ets_willing;
    EtsTables ets;
    bool has_recommendation;
    EtsTables recommendation;
    VEC(LldpApp) apps;
} Dcbx;

/* Its strings are printable. */
typedef struct Neighbor {
    uint8_t source[ETH_ALEN];
    char *chassis;
    char *port_id;
    char *port_description; /* may be NULL */
    char *system;           /* may be NULL */
    unsigned ttl;           /* 0: it is shutting down */
    unsigned max_frame;     /* 0 if not told */
    Dcbx dcbx;              /* IEEE's where it sends both */
    unsigned bad_tlvs;      /* ignored for their length */
} Neighbor;

void neighbor_done(Neighbor *neighbor);
#define AUTO_NEIGHBOR CLEANUP(neighbor_done) Neighbor

/* An Ethernet frame. -ENOMSG if it is not LLDP, -EBADMSG if it is cut short or lacks a mandatory TLV. */
int lldp_decode(const uint8_t *frame, size_t length, Neighbor *ret);

const char *dialect_name(DcbxDialect dialect);
/* "ethertype", "udp-port", "dscp", ... */
const char *app_selector_name(uint8_t selector);
const char *tsa_name(uint8_t tsa);
