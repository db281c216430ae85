#include "services.h"

#include "test.h"

static struct {
    const char *unit;
    Service state;
} units[16];
static size_t n_units;
static int failure;

static int read_unit(const char *unit, Service *ret, UNUSED void *userdata)
{
    *ret = (Service){0};
    for (size_t i = 0; i < n_units; i++)
        if (streq(units[i].unit, unit))
            *ret = units[i].state;
    return failure;
}

void services_set(const char *unit, Service state)
{
    assert_true(n_units < ELEMENTSOF(units));
    units[n_units].unit = unit;
    units[n_units++].state = state;
}

void services_fail(int error)
{
    failure = error;
}

void services_reset(void)
{
    n_units = 0;
    failure = 0;
    services_set(SERVICE_DEFAULTS, (Service){.memlock = 8 << 20});
    service_set_reader(read_unit, NULL);
}
