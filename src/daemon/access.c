#include "roced/daemon/access.h"

#include "roced/report/journal.h"

/* Asking the bus who called is the one thing in a call that blocks. */
#define CREDENTIALS_TIMEOUT (2 * USEC_PER_SEC)

void access_done(Access *access)
{
    refusals_flush(&access->refusals, journal_event);
    access->period = sd_event_source_unref(access->period);
}

static int on_period_end(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    access_done(userdata);
    return 0;
}

int access_require_root(Access *access, sd_bus_message *call, uid_t *ret, sd_bus_error *error)
{
    sd_bus *bus = sd_bus_message_get_bus(call);
    CLEANUP(sd_bus_creds_unrefp) sd_bus_creds *credentials = NULL;
    sd_bus_set_method_call_timeout(bus, CREDENTIALS_TIMEOUT);
    int r = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID, &credentials);
    sd_bus_set_method_call_timeout(bus, 0);
    if (r >= 0)
        r = sd_bus_creds_get_euid(credentials, ret);
    if (r < 0 || *ret == 0)
        return r;

    const char *method = sd_bus_message_get_member(call);
    if (refusals_add(&access->refusals, method, *ret, journal_event) &&
        sd_event_add_time(sd_bus_get_event(bus), &access->period, CLOCK_MONOTONIC,
                          now_monotonic() + REFUSALS_PERIOD, 0, on_period_end, access) < 0)
        access_done(access);
    return sd_bus_error_setf(error, SD_BUS_ERROR_ACCESS_DENIED, "Only root may call %s.", method);
}
