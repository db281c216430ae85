/* State of a port that no key holds, and that a driver restart loses. */
#pragma once

#include "roced/settings/target.h"

/* Adds a printable sentence for each piece. */
void keyless_state_find(Target *target, Strv *notes);
