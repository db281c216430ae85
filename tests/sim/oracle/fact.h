/* All that the oracle is told. It also looks at the devices, and never into the product. */
#pragma once

#include "world/world.h"

typedef enum FactType {
    FACT_RESET, /* a case begins */
    FACT_STEP,  /* its next step is about to be taken */

    /* The world */
    FACT_BOOT,
    FACT_ARRIVAL, /* an interface has come, has left udev, or has gone */
    FACT_DEVICE,  /* an RDMA device, rdma_cm or a bond has come or gone */
    FACT_NAMES,   /* a name, a VLAN or a driver's file has */
    FACT_HOST_NAME,
    FACT_CARRIER,
    FACT_RIVAL,
    FACT_FAULTS,
    FACT_FOREIGN_STATE, /* files in /run from a daemon that the oracle never saw */

    /* The processes */
    FACT_START,
    FACT_STOP,
    FACT_KILL,
    FACT_FREEZE,
    FACT_DISPATCH,
    FACT_IDLE,
    FACT_WORKER_END,

    /* What they do */
    FACT_CALL,
    FACT_CALL_TAKEN,
    FACT_FILES_READ,
    FACT_FILE,
    FACT_FILE_REFUSED,
    FACT_READ_FAILED,
    FACT_WRITE,
    FACT_ENTRY,
    FACT_UNIT,
    FACT_STATUS,

    /* From the oracle itself: what is declared for a port has changed */
    FACT_DECLARED,
} FactType;

typedef struct Fact {
    FactType type;
    Nic *nic;
    Part part;
    const Held *before;
    int error; /* a negative errno, or IGNORE_WRITE */
    bool injected, interrupted;
    uint32_t keys; /* those that changed; the oracle fills it in */
    Time until;
    const Call *call;
    const char *text, *content;
    struct json_object *description;
} Fact;

void oracle_observe(const Fact *told);
