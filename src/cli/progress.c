#include "roced/cli/progress.h"

#include "roced/base/text.h"
#include "roced/cli/output.h"

#define ERASE_LINE "\r\033[K"

static bool showing;

bool progress_is_shown(void)
{
    return isatty(STDERR_FILENO) && !streq_ptr(getenv("TERM"), "dumb");
}

void progress_show(const char *format, ...)
{
    if (!progress_is_shown())
        return;

    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *raw = xvasprintf(format, arguments), *text = printable(raw);
    va_end(arguments);

    /* A line that wraps could not be erased. */
    fprintf(stderr, ERASE_LINE "%.*s", (int)terminal_width(STDERR_FILENO) - 1, text);
    showing = true;
}

void progress_end(void)
{
    if (TAKE(showing))
        fputs(ERASE_LINE, stderr);
}
