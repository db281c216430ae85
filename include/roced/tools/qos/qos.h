/* The parts of rocectl qos, the stand-in for mlnx_qos. Each logs its own errors. */
#pragma once

#include "roced/cli/verb.h"
#include "roced/settings/group.h"

/* The values that the flags ask for. dcb fills in what a flag leaves as it is. With for_file it may be NULL,
 * and the DSCP map has only the entries that the flags name; without, the map is the port's whole one. */
int qos_parse_flags(const Invocation *invocation, const DcbState *dcb, bool for_file, Settings *ret);
/* Writes what differs and reads it back. Returns the exit status. */
int qos_write(Port *port, Settings *wanted);
/* mlnx_qos's text. all_classes adds those that no priority uses. */
void qos_print(const DcbState *dcb, bool all_classes);
