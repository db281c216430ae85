/* The canonical spelling. config_to_yaml() is here too. */
#pragma once

#include "roced/config/rule.h"

/* The value as YAML, on one line. */
NEVER_NULL char *entry_format(const Entry *entry);
