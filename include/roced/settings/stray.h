/* DCB writes that reached the wrong port, because its interface took the name that they were sent to. */
#pragma once

#include "roced/device/port.h"
#include "roced/kernel/dcb.h"

/* Keeps a port's latest reading, which is what a stray write is undone to. */
void stray_remember(const Port *port, const DcbState *state);

/* name left the port around a write. type is a DCB_ATTR_IEEE_*, or DCB_ATTR_DCBX. */
void stray_undo(const Port *meant, const char *name, int type);
/* Drops all that is remembered. */
void stray_forget(void);
