/* Messages for a person, one line each. */
#pragma once

#include <syslog.h>

#include "roced/base/macros.h"

/* Debug messages are on if they are wanted here, or by $SYSTEMD_LOG_LEVEL. */
void log_want_debug(bool wanted);
bool log_is_debugging(void);

/* Keeps debug messages back to the end of the scope, for work that any user can ask for. */
#define LOG_MUTE_DEBUG CLEANUP(log_unmute_debug) UNUSED const bool was_debugging = log_mute_debug()
bool log_mute_debug(void);
void log_unmute_debug(const bool *was_debugging);

/* From now on, log to the journal itself if standard error leads there. */
void log_prefer_journal(void);
bool log_goes_to_journal(void);

/* Appends ": " and the text of error unless it is 0. Returns -abs(error), and keeps errno. */
PRINTF_LIKE(3, 4) int log_message(int level, int error, const char *format, ...);

/* The arguments are evaluated only while debugging. */
#define log_debug(...) (log_is_debugging() ? (void)log_message(LOG_DEBUG, 0, __VA_ARGS__) : (void)0)
/* "ok", or the text of a negative errno. */
const char *log_outcome(int result);

#define log_info(...) (void)log_message(LOG_INFO, 0, __VA_ARGS__)
#define log_warning(...) (void)log_message(LOG_WARNING, 0, __VA_ARGS__)
#define log_error(...) (void)log_message(LOG_ERR, 0, __VA_ARGS__)
#define log_warning_errno(error, ...) log_message(LOG_WARNING, error, __VA_ARGS__)
#define log_error_errno(error, ...) log_message(LOG_ERR, error, __VA_ARGS__)
