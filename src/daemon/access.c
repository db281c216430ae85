#include "roced/daemon/access.h"

#include "roced/base/sysroot.h"
#include "roced/host/actor.h"
#include "roced/report/journal.h"

/* Asking the bus who called is the one thing in a call that blocks. */
#define CREDENTIALS_TIMEOUT (2 * USEC_PER_SEC)

static void end_period(Access *access)
{
    refusals_flush(&access->refusals, journal_event);
    access->period = sd_event_source_unref(access->period);
}

void access_done(Access *access)
{
    end_period(access);
    VEC_FOREACH(introduction, &access->introductions)
        free(introduction->login);
    VEC_FREE(&access->introductions);
    string_set(&access->login, NULL);
}

void access_introduce(Access *access, const sd_bus *connection, const char *login)
{
    for (size_t i = access->introductions.count; i-- > 0;)
        if (access->introductions.items[i].connection == connection) {
            free(access->introductions.items[i].login);
            VEC_REMOVE(&access->introductions, i);
        }
    if (login)
        VEC_PUSH(&access->introductions, (Introduction){connection, xstrdup(login)});
}

/* Other clients than rocectl get a number, since looking up a name could block on a directory service. */
static char *find_login(const Access *access, const sd_bus *bus, sd_bus_creds *credentials)
{
    VEC_FOREACH(introduction, &access->introductions)
        if (introduction->connection == bus)
            return xstrdup(introduction->login);

    pid_t pid = 0;
    uid_t uid =
        sd_bus_creds_get_pid(credentials, &pid) < 0 ? UID_UNKNOWN : actor_read(HOST_ROOT, pid).login_uid;
    return uid == UID_UNKNOWN ? NULL : xasprintf("%u", uid);
}

static int on_period_end(UNUSED sd_event_source *source, UNUSED uint64_t time, void *userdata)
{
    end_period(userdata);
    return 0;
}

int access_require_root(Access *access, sd_bus_message *call, uid_t *ret, sd_bus_error *error)
{
    sd_bus *bus = sd_bus_message_get_bus(call);
    CLEANUP(sd_bus_creds_unrefp) sd_bus_creds *credentials = NULL;
    sd_bus_set_method_call_timeout(bus, CREDENTIALS_TIMEOUT);
    int r = sd_bus_query_sender_creds(call, SD_BUS_CREDS_EUID | SD_BUS_CREDS_PID, &credentials);
    sd_bus_set_method_call_timeout(bus, 0);
    if (r >= 0)
        r = sd_bus_creds_get_euid(credentials, ret);
    if (r >= 0 && *ret == 0)
        string_take(&access->login, find_login(access, bus, credentials));
    if (r < 0 || *ret == 0)
        return r;

    const char *method = sd_bus_message_get_member(call);
    if (refusals_add(&access->refusals, method, *ret, journal_event) &&
        sd_event_add_time(sd_bus_get_event(bus), &access->period, CLOCK_MONOTONIC,
                          now_monotonic() + REFUSALS_PERIOD, 0, on_period_end, access) < 0)
        end_period(access);
    return sd_bus_error_setf(error, SD_BUS_ERROR_ACCESS_DENIED, "Only root may call %s.", method);
}
