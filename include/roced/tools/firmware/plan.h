/* The declared firmware parameters against the cards, and the steps that close the gap. */
#pragma once

#include "roced/config/config.h"

typedef enum ItemStatus {
    ITEM_OK,
    ITEM_RESET_PENDING,
    ITEM_DIFFERS,
    ITEM_UNSUPPORTED, /* the card lacks it, or it is read-only */
    ITEM_CONFLICT,    /* declared with two values for one card */
    ITEM_FAILED,
    ITEM_UNKNOWN,
    ITEM_STATUS_COUNT,
} ItemStatus;

typedef struct FirmwareItem {
    const Port *port;
    char *key;  /* as declared: "firmware.CNP_DSCP_Pn" */
    char *name; /* on the card: "CNP_DSCP_P2" */
    char *want;
    char *source;
    bool settled; /* its status does not depend on the card */

    ItemStatus status;
    char *current, *next_boot; /* NULL if unknown */
    char *assignment;          /* what would be written, while it differs */
    char *detail;
    bool written;
} FirmwareItem;

typedef struct FirmwarePlan {
    VEC(FirmwareItem) items;
    Strv functions; /* the PCI addresses of their ports */
    bool needs_power_cycle;
} FirmwarePlan;

void firmware_plan_done(FirmwarePlan *plan);

/* Takes in what is declared for a port. Runs no tool. */
void firmware_plan_add(FirmwarePlan *plan, const Config *config, const Port *port);
/* Queries every function. */
void firmware_plan_refresh(FirmwarePlan *plan);
/* Writes what differs from Next Boot, once, reads it back, and logs it to the journal. */
void firmware_plan_apply(FirmwarePlan *plan);
size_t firmware_plan_count(const FirmwarePlan *plan, ItemStatus status);
NEVER_NULL json_object *firmware_plan_to_json(const FirmwarePlan *plan, bool reset);
const char *item_status_name(ItemStatus status);

bool ports_share_card(const Port *a, const Port *b);
/* Resets the port's card, and logs it to the journal. On failure leaves a sentence in *error. */
int firmware_activate(const Port *port, char **error);
