#include "roced/tools/init/routes.h"

/* Which fields of a line hold what. */
typedef struct RouteFile {
    const char *name;
    size_t interface, mask, metric;
    int metric_base;
} RouteFile;

/* Rails often have default routes too, with a higher metric. */
static char *best_in(const char *root, const RouteFile *file)
{
    AUTO_STRV lines = {0};
    char *best = NULL;
    uint64_t lowest = UINT64_MAX;
    (void)lines_read(&lines, "%s/proc/net/%s", root, file->name);
    VEC_FOREACH(line, &lines) {
        AUTO_STRV fields = strv_split(*line, " \t");
        uint64_t mask = 0, metric = 0;
        if (fields.count <= MAX(file->interface, file->mask) || streq(fields.items[file->interface], "lo") ||
            parse_number(fields.items[file->mask], 16, &mask) < 0 || mask != 0 ||
            parse_number(fields.items[file->metric], file->metric_base, &metric) < 0 || metric >= lowest)
            continue;
        lowest = metric;
        string_set(&best, fields.items[file->interface]);
    }
    return best;
}

char *default_route_interface(const char *root)
{
    static const RouteFile ipv4 = {"route", .interface = 0, .mask = 7, .metric = 6, .metric_base = 10};
    static const RouteFile ipv6 = {"ipv6_route", .interface = 9, .mask = 1, .metric = 5, .metric_base = 16};
    return best_in(root, &ipv4) ?: best_in(root, &ipv6);
}
