/* Removing a key leaves the device as it is, which is easily forgotten until the next boot undoes it. */
#pragma once

#include "roced/base/json.h"

/* Adds a note to a description for each value that roced wrote, that is no longer declared, and that has
 * not gone back to what it was. */
void left_behind_add_notes(json_object *description, bool with_host);
