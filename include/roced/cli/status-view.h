/* A description, printed for a person. Its strings are printable already. */
#pragma once

#include "roced/cli/output.h"

/* For the name of a state or of a status. */
Colour colour_of_state(const char *name);
bool setting_is_fine(json_object *setting);
/* A setting's "want" or "have". */
NEVER_NULL char *setting_value_text(json_object *setting, const char *field);

/* A line for each port. */
void view_ports(json_object *description);
/* The settings that are not fine. */
void view_troubles(json_object *description);
/* Problems, holds and notes. */
void view_remarks(json_object *description);
/* All of the above. */
void view_status(json_object *description);
/* What was written. */
void view_changes(json_object *description);
