#include "roced/base/version.h"

#include <ctype.h>

#include "roced/base/text.h"

enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
};

/* Longer symbols first; the empty one matches what is left. */
static const struct {
    const char *symbol;
    unsigned accepts;
} operators[] = {
    {">=", GREATER | EQUAL}, {"<=", LESS | EQUAL}, {"!=", LESS | GREATER}, {"==", EQUAL},
    {">", GREATER},          {"<", LESS},          {"=", EQUAL},           {"", EQUAL},
};

/* Takes one number and the separator after it. A version that has run out goes on with zeroes. */
static uint64_t take_part(const char **cursor)
{
    if (!isdigit((unsigned char)**cursor))
        return 0;
    char *end = NULL;
    uint64_t part = strtoull(*cursor, &end, 10);
    *cursor = end + ((*end == '.' || *end == '-') && isdigit((unsigned char)end[1]));
    return part;
}

/* Takes one condition: 1 if version meets it, 0 if not, or -EINVAL. */
static int take_condition(const char **cursor, const char *version)
{
    size_t chosen = 0;
    while (!startswith(*cursor, operators[chosen].symbol))
        chosen++;
    *cursor += strlen(operators[chosen].symbol);
    *cursor += strspn(*cursor, " ");
    if (!isdigit((unsigned char)**cursor))
        return -EINVAL;

    unsigned order = EQUAL;
    while (isdigit((unsigned char)**cursor)) {
        uint64_t have = take_part(&version), bound = take_part(cursor);
        if (order == EQUAL && have != bound)
            order = have < bound ? LESS : GREATER;
    }
    if (**cursor && !strchr(" ,", **cursor))
        return -EINVAL;
    *cursor += strspn(*cursor, " ,");
    return (operators[chosen].accepts & order) != 0;
}

static int evaluate(const char *version, const char *conditions)
{
    int all = 1;
    conditions += strspn(conditions, " ");
    do {
        int r = take_condition(&conditions, version);
        if (r < 0)
            return r;
        all &= r;
    } while (*conditions);
    return all;
}

bool version_conditions_valid(const char *conditions)
{
    return evaluate("0", conditions) >= 0;
}

bool version_satisfies(const char *version, const char *conditions)
{
    return isdigit((unsigned char)version[0]) && evaluate(version, conditions) > 0;
}
