#include "roced/report/stamp.h"

#include <limits.h>
#include <time.h>

char *time_format(usec_t time)
{
    char text[32] = "";
    time_t seconds = (time_t)(time / USEC_PER_SEC);
    struct tm parts;
    if (gmtime_r(&seconds, &parts))
        (void)strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts);
    return xstrdup(text);
}

void stamp_description(json_object *object)
{
    char hostname[HOST_NAME_MAX + 1] = "";
    AUTO_FREE char *time = time_format(now_realtime());
    (void)gethostname(hostname, sizeof(hostname) - 1);
    json_set_string(object, "hostname", hostname);
    json_set_string(object, "time", time);
}
