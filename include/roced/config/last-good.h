/* The copy of the last accepted configuration, on which the daemon falls back. */
#pragma once

#include "roced/config/config.h"

/* NULL if there is none, or it cannot be trusted. */
Config *last_good_load(const char *path);
/* Saves config, unless it came from no file at all. Logs what keeps the copy from serving. */
void last_good_save(const char *path, const Config *config);
