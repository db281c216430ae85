#include "roced/host/service.h"

#include "roced/host/systemd.h"

static ServiceReader custom_reader;
static void *custom_userdata;

void service_set_reader(ServiceReader reader, void *userdata)
{
    custom_reader = reader;
    custom_userdata = userdata;
}

static char *unit_name(const char *name)
{
    static const char *const suffixes[] = {".service", ".socket", ".target", ".timer", ".path", ".mount"};
    bool complete = streq(name, SERVICE_DEFAULTS);
    for (size_t i = 0; i < ELEMENTSOF(suffixes); i++)
        complete |= endswith(name, suffixes[i]);
    return xasprintf("%s%s", name, complete ? "" : ".service");
}

int service_read(const char *name, Service *ret)
{
    AUTO_FREE char *unit = unit_name(name);
    return custom_reader ? custom_reader(unit, ret, custom_userdata) : systemd_ask(unit, ret);
}
