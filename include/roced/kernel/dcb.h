/* IEEE DCB, through dcbnl. The kernel addresses a device by name alone. A detached one gives -ENODEV. */
#pragma once

#include <linux/dcbnl.h>

#include "roced/base/macros.h"

struct nlmsghdr;

#define DCB_APPS_MAX 512

/* A part is absent when the driver lacks its getter or the getter failed. */
typedef struct DcbState {
    bool has_dcbx, has_ets, has_pfc, has_maxrate, has_buffer;
    uint8_t dcbx;
    struct ieee_ets ets;
    struct ieee_pfc pfc;
    struct ieee_maxrate maxrate;
    struct dcbnl_buffer buffer;
    size_t n_apps;
    struct dcb_app apps[DCB_APPS_MAX]; /* newest first */
} DcbState;

/* A reply or a notification. name needs IF_NAMESIZE bytes; either result may be NULL. */
int dcb_parse(struct nlmsghdr *message, char *name, DcbState *ret);
int dcb_get(const char *name, DcbState *ret);
/* The DCBX mode alone, for which no other getter is called. */
int dcb_get_dcbx(const char *name, uint8_t *ret);

/* Where a write goes. */
typedef struct DcbAddress {
    const char *name;
    int down_ifindex; /* unless 0, that interface is taken down straight after the write */
} DcbAddress;

/* These return the driver's own error, which the kernel hides in a status byte. Success proves nothing:
 * a driver without the setter reports it too. */
int dcb_set_dcbx(const char *name, uint8_t mode);
/* One feature a message, since the reply cannot say which one failed. type is a DCB_ATTR_IEEE_*. */
int dcb_set(DcbAddress to, int type, const void *data, size_t size);
typedef int (*DcbAppSender)(DcbAddress to, const struct dcb_app *apps, size_t count);
int dcb_add_apps(DcbAddress to, const struct dcb_app *apps, size_t count);
int dcb_delete_apps(DcbAddress to, const struct dcb_app *apps, size_t count);
