#include "roced/report/stamp.h"

#include <limits.h>
#include <time.h>

#include "roced/base/clock.h"

void stamp_description(json_object *object)
{
    char hostname[HOST_NAME_MAX + 1] = "", time[32] = "";
    time_t seconds = (time_t)(now_realtime() / USEC_PER_SEC);
    struct tm parts;
    (void)gethostname(hostname, sizeof(hostname) - 1);
    if (gmtime_r(&seconds, &parts))
        (void)strftime(time, sizeof(time), "%Y-%m-%dT%H:%M:%SZ", &parts);
    json_set_string(object, "hostname", hostname);
    json_set_string(object, "time", time);
}
