#include "roced/base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>
#include <time.h>

/* The first spelling of each length is the one that is printed. */
static const struct {
    const char *name;
    usec_t length;
} units[] = {
    {"d", 24 * USEC_PER_HOUR},
    {"day", 24 * USEC_PER_HOUR},
    {"days", 24 * USEC_PER_HOUR},
    {"h", USEC_PER_HOUR},
    {"hour", USEC_PER_HOUR},
    {"hours", USEC_PER_HOUR},
    {"min", USEC_PER_MINUTE},
    {"m", USEC_PER_MINUTE},
    {"minute", USEC_PER_MINUTE},
    {"minutes", USEC_PER_MINUTE},
    {"s", USEC_PER_SEC},
    {"sec", USEC_PER_SEC},
    {"second", USEC_PER_SEC},
    {"seconds", USEC_PER_SEC},
    {"ms", USEC_PER_MSEC},
    {"msec", USEC_PER_MSEC},
    {"us", 1},
};

static usec_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (usec_t)time.tv_sec * USEC_PER_SEC + (usec_t)time.tv_nsec / 1000;
}

usec_t now_monotonic(void)
{
    return now(CLOCK_MONOTONIC);
}

usec_t now_realtime(void)
{
    return now(CLOCK_REALTIME);
}

static usec_t unit_length(const char *name, size_t length)
{
    for (size_t i = 0; i < ELEMENTSOF(units); i++)
        if (strlen(units[i].name) == length && strncasecmp(name, units[i].name, length) == 0)
            return units[i].length;
    return 0;
}

int duration_parse(const char *string, usec_t default_unit, usec_t *ret)
{
    /* Far enough from overflow that a deadline can be computed from the result. */
    const double longest = 100.0 * 365 * 24 * USEC_PER_HOUR;
    double total = 0;
    const char *at = string;

    do {
        bool first = at == string;
        size_t digits = strspn(at, "0123456789.");
        AUTO_FREE char *number = xstrndup(at, digits);
        char *end = NULL;
        double count = strtod(number, &end);
        if (digits == 0 || *end)
            return -EINVAL;
        at += digits + strspn(at + digits, " ");

        size_t letters = 0;
        while (isalpha((unsigned char)at[letters]))
            letters++;
        usec_t unit = letters == 0 && first && !*at ? default_unit : unit_length(at, letters);
        if (unit == 0)
            return -EINVAL;
        at += letters + strspn(at + letters, " ");
        total += count * (double)unit;
    } while (*at);

    if (total > longest)
        return -ERANGE;
    *ret = (usec_t)(total + 0.5); // NOLINT(bugprone-incorrect-roundings): never negative, and needs no libm
    return 0;
}

char *duration_format(usec_t duration)
{
    if (duration == 0)
        return xstrdup("0s");

    size_t i = 0;
    while (duration % units[i].length != 0)
        i++;
    return xasprintf("%" PRIu64 "%s", duration / units[i].length, units[i].name);
}
