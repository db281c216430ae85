/* Files that the build derives from the key table and the verb table. */
#pragma once

#include "roced/base/alloc.h"

NEVER_NULL char *generate_schema(void);
/* What stands for the marker line of a completion's template. */
NEVER_NULL char *generate_bash_table(void);
NEVER_NULL char *generate_zsh_table(void);
