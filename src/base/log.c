#include "roced/base/log.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <sys/stat.h>
#include <systemd/sd-journal.h>

#include "roced/base/text.h"

static bool debugging;
static bool use_journal;

void log_want_debug(bool wanted)
{
    const char *level = getenv("SYSTEMD_LOG_LEVEL");
    debugging = wanted || streq_ptr(level, "debug") || streq_ptr(level, "7");
}

bool log_is_debugging(void)
{
    return debugging;
}

bool log_mute_debug(void)
{
    return TAKE(debugging);
}

void log_unmute_debug(const bool *was_debugging)
{
    debugging = *was_debugging;
}

const char *log_outcome(int result)
{
    return result < 0 ? strerror(-result) : "ok";
}

void log_prefer_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return;

    AUTO_FREE char *ours = xasprintf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    use_journal = streq(stream, ours);
}

bool log_goes_to_journal(void)
{
    return use_journal;
}

int log_message(int level, int error, const char *format, ...)
{
    error = abs(error);
    if (level == LOG_DEBUG && !debugging)
        return -error;

    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *raw = xvasprintf(format, arguments);
    va_end(arguments);

    AUTO_FREE char *message = printable(raw);
    const char *colon = error ? ": " : "", *cause = error ? strerror(error) : "";
    if (!use_journal || sd_journal_print(level, "%s%s%s", message, colon, cause) < 0) {
        /* Keeps the order when both streams lead to one file. */
        (void)fflush(stdout);
        (void)fprintf(stderr, "%s%s%s\n", message, colon, cause);
    }
    errno = saved_errno;
    return -error;
}
