/* Tuning that has no fixed default, so that it takes more than a comparison to tell who set it. Each of these
 * marks in state, as due, what a file has to keep, and adds to notes what it cannot. */
#pragma once

#include "roced/device/port.h"
#include "roced/settings/setting.h"

void tuning_find_irqs(const char *root, const Port *port, Settings *state, Strv *notes);
void tuning_find_accel(const Port *port, Settings *state, Strv *notes);
/* Queries every parameter, which takes many seconds. */
void tuning_find_firmware(const Port *port, Settings *state, Strv *notes);
void tuning_find_governor(const char *root, Settings *state);
