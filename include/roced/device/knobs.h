/* Congestion control that an RDMA driver offers as one file for each number. Where the files are depends on
 * the driver's build. */
#pragma once

#include "roced/device/port.h"

#define DEBUGFS_DIR "/sys/kernel/debug"

typedef struct Knob {
    const char *key; /* of the configuration */
    const char *file;
} Knob;

typedef struct KnobFolder {
    const char *subsystem; /* in configfs, with a directory for each device; or NULL */
    const char *debugfs;   /* else the driver's folder there, with one for each PCI function */
    const char *path;      /* from that directory to the files */
    const char *commit; /* a file that takes 1 to put the others in force; until then they only read back */
    bool hexadecimal;
    const Knob *knobs; /* ends with a NULL key */
} KnobFolder;

/* For the drivers' records. Each ends with NULL knobs, and the first that exists is used. */
extern const KnobFolder bnxt_re_folders[], irdma_folders[];

/* Whether some build of the port's driver has it. Reads nothing. */
bool knob_is_known(const Port *port, const char *key);
/* -ENOENT without an RDMA device, and -EOPNOTSUPP if this build lacks it. */
int knob_read(const Port *port, const char *key, uint64_t *ret);
int knob_write(const Port *port, const char *key, uint64_t number);
/* Whether a write that was cut short can read back and not be in force. */
bool knob_needs_commit(const Port *port);
