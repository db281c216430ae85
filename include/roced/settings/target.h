/* Access to one port, or to the host, for the length of one pass. It keeps what it has read, so that the
 * groups share one DCB request. */
#pragma once

#include "roced/device/port.h"
#include "roced/device/quirks.h"
#include "roced/kernel/dcb.h"
#include "roced/kernel/rdma-cm.h"
#include "roced/settings/reading-cache.h"
#include "roced/settings/setting.h"

typedef struct Target {
    Port *port;             /* NULL for the host */
    const Quirks *quirks;   /* NULL for the host */
    Settings *settings;     /* what is declared; may be NULL */
    ReadingCache *readings; /* what other passes have read, and the kernel has told; may be NULL */
    bool stale;             /* the interface was renamed or removed meanwhile */
    bool retraining;        /* the link is not back from a flap of ours, whatever its carrier says */

    int netdev_fd;
    bool dcb_cached;
    int dcb_error;
    DcbState dcb;
    bool cm_cached;
    int cm_error;
    RdmaCmDefaults cm;
    /* A slow group's own cache, freed by target_forget(). */
    const Group *cache_owner;
    void *cache;
    void (*cache_free)(void *cache);
} Target;

void target_init(Target *target, Port *port, Settings *settings);
void target_done(Target *target);
#define AUTO_TARGET CLEANUP(target_done) Target

/* The next read asks the device again, or takes what the kernel has told of it since. */
void target_forget(Target *target);
/* The same, for the RDMA device alone. */
void target_forget_rdma(Target *target);
/* After a write that can change DCB with no notification. */
void target_doubt_dcb(Target *target);
/* Closes its descriptor, which is opened again when needed. */
void target_close(Target *target);

/* A name for dcbnl and ioctls, unless the interface was renamed. Ask just before each use. Where it can be,
 * it is an alternative name, which stays with the port when two swap their names. */
int target_ifname(Target *target, const char **ret);
/* /sys/class/net/IF, which stays right through a rename. The target owns it. */
int target_netdev_fd(Target *target);
int target_dcb(Target *target, const DcbState **ret);
/* After target_dcb(): whether only the DCBX mode can be believed, since the driver's other answers may be
 * old. */
bool target_dcb_is_unread(const Target *target);
/* Every DCB write goes through these, which undo one that a rename sent to another port. */
int target_set_dcb(Target *target, int type, const void *data, size_t size);
int target_set_dcbx(Target *target, uint8_t mode);
int target_send_apps(Target *target, DcbAppSender send, const struct dcb_app *apps, size_t count);

/* The declared setting, or NULL. */
Setting *target_setting(const Target *target, const char *name);
/* The same, if it is to be written now. */
Setting *target_due(const Target *target, const char *name);

/* Asked when a read is refused for lack of privilege. */
typedef int (*PrivilegedReader)(const Port *port, const Setting *setting, Value *ret);
void target_set_privileged_reader(PrivilegedReader reader);
PrivilegedReader target_privileged_reader(void);
