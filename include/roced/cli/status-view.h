/* A description, printed for a person. Its strings are printable already. */
#pragma once

#include "roced/cli/alike.h"
#include "roced/cli/output.h"

/* For the name of a state or of a status. */
Colour colour_of_state(const char *name);
bool setting_is_fine(json_object *setting);
/* A setting's "want" or "have". */
NEVER_NULL char *setting_value_text(json_object *setting, const char *field);

/* A field of those ports, which is a name or a list of names, folded into one text. */
NEVER_NULL char *fold_field(const Likeness *ports, json_object *description, const char *field);
/* For a table, in which two ports are easier read as two rows. */
void alike_split_pairs(Alike *alike, json_object *ports);

typedef char *(*SettingRemark)(json_object *subject, json_object *setting);
/* A line for each setting that is not fine, with its source and detail. Returns whether there was any. */
bool view_settings(json_object *description, SettingRemark remark);

/* A line for each kind of port. */
void view_ports(json_object *description);
/* The settings that are not fine. */
void view_troubles(json_object *description);
/* Problems, holds and notes. */
void view_remarks(json_object *description);
/* These three, and the way that the traffic takes. */
void view_status(json_object *description);
/* What was written. */
void view_changes(json_object *description);
