#include "roced/cli/select.h"

#include <inttypes.h>

#include "roced/base/log.h"

int option_gid_filter(const Invocation *invocation, GidFilter *ret)
{
    const char *given = option_value(invocation, "select");
    AUTO_FREE char *error = NULL;

    *ret = (GidFilter){0};
    if (given && gid_filter_parse(given, ret, &error) < 0) {
        log_error("--select: %s", error);
        return -EINVAL;
    }
    return 0;
}

int option_in_range(const Invocation *invocation, const char *name, uint64_t min, uint64_t max,
                    uint64_t *value)
{
    const char *given = option_value(invocation, name);
    uint64_t number = 0;

    if (!given)
        return 0;
    if (parse_number(given, startswith(given, "0x") ? 16 : 10, &number) < 0 || number < min || number > max) {
        log_error("--%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", name, min, max, given);
        return -EINVAL;
    }
    *value = number;
    return 0;
}
