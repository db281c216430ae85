#include "roced/cli/description.h"

#include "roced/base/log.h"
#include "roced/cli/alike.h"
#include "roced/cli/common.h"
#include "roced/cli/progress.h"
#include "roced/engine/lock.h"
#include "roced/report/describe.h"

#define LOCK_PATIENCE (2 * USEC_PER_MINUTE)
#define PROGRESS_AFTER (500 * USEC_PER_MSEC)

int cli_connect(sd_bus **ret)
{
    int r = client_connect(ret);
    if (r >= 0 || r == -ESRCH)
        return EXIT_FINE;
    log_error_errno(r, "Cannot reach roced");
    return EXIT_TROUBLE;
}

int cli_require_daemon(sd_bus **ret, const char *instead)
{
    int status = cli_connect(ret);
    if (status != EXIT_FINE || *ret)
        return status;
    log_error("roced is not running. %s", instead);
    return EXIT_TROUBLE;
}

void description_show_progress(json_object *description, usec_t since)
{
    usec_t waited = now_monotonic() - since;
    if (!progress_is_shown() || waited < PROGRESS_AFTER)
        return;

    AUTO_STRV returning = {0};
    JSON_FOREACH(port, json_get(description, "ports"))
        if (json_get_bool(port, "link_returning"))
            strv_add(&returning, json_get_string(port, "name"));
    AUTO_FREE char *names = names_fold(&returning),
                   *state = description ? describe_briefly(description) : xstrdup("no such port yet");
    progress_show("%3u s  %s%s%s%s", (unsigned)(waited / USEC_PER_SEC),
                  names[0] ? "waiting for the link of " : "", names, names[0] ? "; " : "", state);
}

static void ask_for_progress(sd_bus *bus, usec_t since)
{
    AUTO_BUS_MESSAGE *call = NULL;
    AUTO_JSON *description = NULL;
    if (progress_is_shown() && client_message_new(bus, "Describe", NULL, &call) >= 0 &&
        client_call(call, NULL, &description) >= 0)
        description_show_progress(description, since);
}

int cli_call(sd_bus_message *call, json_object **ret)
{
    AUTO_BUS_ERROR error = SD_BUS_ERROR_NULL;
    int r = call ? client_call_and_watch(call, ask_for_progress, &error, ret) : -EINVAL;
    progress_end();
    if (r >= 0)
        return EXIT_FINE;

    if (sd_bus_error_has_name(&error, BUS_ERROR_BAD_CONFIG)) {
        AUTO_FREE char *text = printable_lines(strempty(error.message));
        (void)fputs(text, stderr);
        log_error("The configuration was refused. The previous one stays in force.");
        return EXIT_USAGE;
    }
    if (sd_bus_error_has_names(&error, BUS_ERROR_NO_SUCH_PORT, BUS_ERROR_HELD, SD_BUS_ERROR_INVALID_ARGS)) {
        log_error("%s", strempty(error.message));
        return EXIT_USAGE;
    }
    if (sd_bus_error_has_name(&error, SD_BUS_ERROR_ACCESS_DENIED))
        log_error("%s", strempty(error.message));
    else
        log_error("roced did not answer: %s", error.message ?: strerror(-r));
    return EXIT_TROUBLE;
}

int cli_ask(sd_bus *bus, const char *method, const Strv *names, json_object **ret)
{
    AUTO_BUS_MESSAGE *call = NULL;
    return cli_call(client_message_new(bus, method, names, &call) < 0 ? NULL : call, ret);
}

int description_from_daemon(sd_bus *bus, const Strv *names, json_object **ret)
{
    return cli_ask(bus, "DescribePorts", names, ret);
}

int cli_start_engine(Engine *engine, Config *config, const Strv *names)
{
    engine->only = names;
    int r = engine_start(engine, config);
    if (r < 0) {
        log_error_errno(r, "Cannot list the network interfaces");
        return EXIT_TROUBLE;
    }

    const char *unknown = engine_unknown_name(engine, names);
    if (unknown)
        log_error("No port is called %s.", unknown);
    return unknown ? EXIT_USAGE : EXIT_FINE;
}

int cli_start_engine_on_files(Engine *engine, const Invocation *invocation)
{
    Config *config = NULL;
    return cli_load_config(invocation, &config) ?: cli_start_engine(engine, config, &invocation->arguments);
}

int description_from_devices(const Invocation *invocation, json_object **ret)
{
    AUTO_ENGINE engine = {.mode = ENGINE_OBSERVE};
    int status = cli_start_engine_on_files(&engine, invocation);
    if (status != EXIT_FINE)
        return status;

    while (engine_step(&engine))
        ;
    *ret = describe(&engine, &(DescribeOptions){.names = &invocation->arguments});
    return EXIT_FINE;
}

int description_get(const Invocation *invocation, json_object **ret)
{
    AUTO_BUS *bus = NULL;
    int status = invocation->search.paths.count > 0 ? EXIT_FINE : cli_connect(&bus);
    if (status != EXIT_FINE)
        return status;
    return bus ? description_from_daemon(bus, &invocation->arguments, ret)
               : description_from_devices(invocation, ret);
}

int cli_become_writer(const char *verb, sd_bus **ret_bus, int *ret_lock)
{
    usec_t deadline = now_monotonic() + LOCK_PATIENCE;
    for (;;) {
        int status = cli_connect(ret_bus);
        if (status != EXIT_FINE || *ret_bus)
            return status;
        if (geteuid() != 0) {
            log_error("Only root may %s.", verb);
            return EXIT_TROUBLE;
        }

        *ret_lock = writer_lock_try();
        if (*ret_lock >= 0)
            return EXIT_FINE;
        if (*ret_lock != -EBUSY || now_monotonic() > deadline) {
            log_error_errno(*ret_lock, "Cannot become the one writer");
            return EXIT_TROUBLE;
        }
        usleep(100 * USEC_PER_MSEC);
    }
}

int description_exit_status(json_object *description)
{
    const char *state = json_get_string(description, "state");
    return streq(state, state_name(STATE_IN_SYNC)) || streq(state, state_name(STATE_UNMANAGED))
               ? EXIT_FINE
               : EXIT_DIFFERS;
}
