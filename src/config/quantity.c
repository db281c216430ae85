#include "roced/config/quantity.h"

#include <ctype.h>
#include <strings.h>

#include "roced/base/clock.h"

#define DIGITS "0123456789"
#define NO_NUMBER ""
#define TOO_LARGE "is too large"

typedef struct Suffix {
    const char *text;
    uint64_t factor;
} Suffix;

static const Suffix rate_prefixes[] = {{"k", 1}, {"m", 1000}, {"g", 1000000}, {"t", 1000000000}, {0}};
static const char *const rate_endings[] = {"", "b", "bit", "bits", "bps", "b/s", "bit/s", "b/sec", NULL};
static const Suffix size_prefixes[] = {{"k", 1 << 10}, {"m", 1 << 20}, {"g", 1 << 30}, {"", 1}, {0}};
static const char *const size_endings[] = {"", "b", "ib", "bytes", NULL};

/* 0 for an unknown unit. */
static uint64_t factor_of(const char *unit, const Suffix *prefixes, const char *const *endings)
{
    for (const Suffix *prefix = prefixes; prefix->text; prefix++) {
        size_t length = strlen(prefix->text);
        if (strncasecmp(unit, prefix->text, length) != 0)
            continue;
        for (const char *const *ending = endings; *ending; ending++)
            if (strcasecmp(unit + length, *ending) == 0)
                return prefix->factor;
    }
    return 0;
}

/* In integers, so that 2.5 times a million is exact. */
static const char *scale(const char *text, size_t length, uint64_t factor, uint64_t *ret)
{
    uint64_t number = 0, divisor = 1;
    bool in_fraction = false;

    for (size_t i = 0; i < length; i++) {
        if (text[i] == '.') {
            if (in_fraction)
                return NO_NUMBER;
            in_fraction = true;
        } else if (__builtin_mul_overflow(number, 10, &number) ||
                   __builtin_add_overflow(number, text[i] - '0', &number) ||
                   __builtin_mul_overflow(divisor, in_fraction ? 10 : 1, &divisor))
            return TOO_LARGE;
    }
    if (__builtin_mul_overflow(number, factor, &number))
        return TOO_LARGE;
    if (number % divisor != 0)
        return "is not a whole number";
    *ret = number / divisor;
    return NULL;
}

static const char *parse_duration(const char *text, uint64_t *ret)
{
    AUTO_FREE char *lower = xstrdup(text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    usec_t duration;
    if (duration_parse(lower, USEC_PER_MSEC, &duration) < 0)
        return NO_NUMBER;
    if (duration % USEC_PER_MSEC != 0)
        return "is not a whole number of milliseconds";
    *ret = duration / USEC_PER_MSEC;
    return NULL;
}

const char *quantity_parse(const char *text, Unit unit, uint64_t *ret)
{
    if (!isdigit((unsigned char)text[0]))
        return NO_NUMBER;
    if (text[0] == '0' && isdigit((unsigned char)text[1]))
        return "has a leading zero, so it could be octal or decimal; leave the zero out";
    if (strncasecmp(text, "0x", 2) == 0 && (unit == UNIT_NONE || unit == UNIT_BYTES)) {
        int r = parse_number(text, 16, ret);
        return r == -ERANGE ? TOO_LARGE : r < 0 ? NO_NUMBER : NULL;
    }

    size_t length = strspn(text, DIGITS ".");
    const char *suffix = text + length + strspn(text + length, " ");
    uint64_t factor = isempty(suffix);

    if (streq(text, "0"))
        factor = 1;
    else if (unit == UNIT_MSEC)
        return isempty(suffix) ? "has no unit; add ms, s or min" : parse_duration(text, ret);
    else if (unit == UNIT_KBIT && isempty(suffix))
        return "has no unit; add Gbit or Mbit";
    else if (unit == UNIT_KBIT)
        factor = factor_of(suffix, rate_prefixes, rate_endings);
    else if (unit == UNIT_BYTES)
        factor = factor_of(suffix, size_prefixes, size_endings);
    else if (isempty(suffix) && endswith(text, ".000"))
        return "could have a fraction or a thousands separator; write digits only";

    return factor == 0 ? NO_NUMBER : scale(text, length, factor, ret);
}
