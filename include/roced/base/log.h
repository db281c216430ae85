/* Messages for a person, one line each. */
#pragma once

#include <syslog.h>

#include "roced/base/macros.h"

void log_set_max_level(int level);
/* From now on, log to the journal itself if standard error leads there. */
void log_prefer_journal(void);
bool log_goes_to_journal(void);

/* Appends ": " and the text of error unless it is 0. Returns -abs(error). */
PRINTF_LIKE(3, 4) int log_message(int level, int error, const char *format, ...);

#define log_debug(...) (void)log_message(LOG_DEBUG, 0, __VA_ARGS__)
#define log_info(...) (void)log_message(LOG_INFO, 0, __VA_ARGS__)
#define log_warning(...) (void)log_message(LOG_WARNING, 0, __VA_ARGS__)
#define log_error(...) (void)log_message(LOG_ERR, 0, __VA_ARGS__)
#define log_warning_errno(error, ...) log_message(LOG_WARNING, error, __VA_ARGS__)
#define log_error_errno(error, ...) log_message(LOG_ERR, error, __VA_ARGS__)
