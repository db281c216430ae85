#include "roced/base/moment.h"

#include <ctype.h>
#include <time.h>

#include "roced/base/text.h"

#define SEC_PER_HOUR 3600L

static struct tm local_parts(usec_t moment)
{
    time_t seconds = (time_t)(moment / USEC_PER_SEC);
    struct tm parts = {0};
    (void)localtime_r(&seconds, &parts);
    return parts;
}

char *moment_format(usec_t moment, usec_t near)
{
    char text[64] = "";
    struct tm parts = local_parts(moment);
    bool nearby = MAX(moment, near) - MIN(moment, near) < 12 * USEC_PER_HOUR;
    (void)strftime(text, sizeof(text), nearby ? "%T" : "%F %T", &parts);
    return xstrdup(text);
}

char *moment_format_day(usec_t moment)
{
    char text[64] = "";
    struct tm parts = local_parts(moment);
    (void)strftime(text, sizeof(text), "%a %F %Z", &parts);
    return xstrdup(text);
}

static int parse_relative(const char *string, size_t length, bool past, usec_t now, usec_t *ret)
{
    AUTO_FREE char *text = xstrndup(string, length);
    usec_t duration = 0;
    int r = duration_parse(text, USEC_PER_SEC, &duration);
    if (r >= 0)
        *ret = past ? now - MIN(duration, now) : now + duration;
    return r;
}

/* Cuts it off. Returns whether there was one. */
static bool take_zone(char *text, long *ret_offset)
{
    size_t length = strlen(text);
    char *sign = length > 6 ? text + length - 6 : NULL;
    *ret_offset = 0;

    if (endswith(text, " UTC") || endswith(text, "Z")) {
        text[length - (endswith(text, "Z") ? 1 : 4)] = 0;
        return true;
    }
    if (!sign || !strchr("+-", *sign) || sign[3] != ':' || strspn(sign + 1, "0123456789:") != 5)
        return false;
    *ret_offset = (strtol(sign + 1, NULL, 10) * SEC_PER_HOUR + strtol(sign + 4, NULL, 10) * 60) *
                  (*sign == '-' ? -1 : 1);
    *sign = 0;
    return true;
}

static bool parse_day(const char *text, struct tm *parts)
{
    static const char *const days[] = {"yesterday", "today", "tomorrow"};
    for (int i = 0; i < 3; i++)
        if (streq(text, days[i])) {
            parts->tm_mday += i - 1;
            return true;
        }
    return false;
}

static bool parse_calendar(const char *text, struct tm *parts, usec_t *ret_fraction)
{
    static const char *const formats[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%H:%M:%S",
                                          "%Y-%m-%d %H:%M",    "%Y-%m-%dT%H:%M",    "%H:%M",
                                          "%Y-%m-%d"};
    struct tm unused;
    text = strptime(text, "%a ", &unused) ?: text;

    for (size_t i = 0; i < ELEMENTSOF(formats); i++) {
        struct tm tried = *parts;
        const char *rest = strptime(text, formats[i], &tried);
        *ret_fraction = 0;
        if (rest && *rest == '.' && endswith(formats[i], "%S"))
            for (usec_t unit = USEC_PER_SEC; isdigit((unsigned char)*++rest);)
                *ret_fraction += (usec_t)(*rest - '0') * (unit /= 10);
        if (!rest || *rest)
            continue;

        /* The 31st of February would pass for a day in March. */
        struct tm day = {.tm_year = tried.tm_year, .tm_mon = tried.tm_mon, .tm_mday = tried.tm_mday};
        (void)timegm(&day);
        *parts = tried;
        return day.tm_mday == tried.tm_mday;
    }
    return false;
}

int moment_parse(const char *string, usec_t now, usec_t *ret)
{
    AUTO_FREE char *copy = xstrdup(string);
    char *text = strip(copy);

    if (streq(text, "now"))
        return parse_relative("0", 1, false, now, ret);
    if (text[0] == '@' || text[0] == '+' || text[0] == '-')
        return parse_relative(text + 1, strlen(text + 1), text[0] == '-', text[0] == '@' ? 0 : now, ret);
    if (endswith(text, " ago") || endswith(text, " left"))
        return parse_relative(text, (size_t)(strrchr(text, ' ') - text), endswith(text, " ago"), now, ret);

    long offset = 0;
    bool zoned = take_zone(text, &offset);
    time_t seconds = (time_t)(now / USEC_PER_SEC) + offset;
    struct tm parts;
    usec_t fraction = 0;
    if (!(zoned ? gmtime_r : localtime_r)(&seconds, &parts))
        return -EINVAL;
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    if (!parse_day(text, &parts) && !parse_calendar(strip(text), &parts, &fraction))
        return -EINVAL;

    parts.tm_isdst = -1;
    seconds = zoned ? timegm(&parts) - offset : mktime(&parts);
    if (seconds < 0)
        return -ERANGE;
    *ret = (usec_t)seconds * USEC_PER_SEC + fraction;
    return 0;
}
