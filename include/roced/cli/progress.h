/* One line on standard error that says what a long verb is doing. Nothing is shown off a terminal. */
#pragma once

#include "roced/base/macros.h"

bool progress_is_shown(void);
/* Replaces the line. The text is made printable. */
PRINTF_LIKE(1, 2) void progress_show(const char *format, ...);
/* Erases it. Call this before printing anything else. */
void progress_end(void);
