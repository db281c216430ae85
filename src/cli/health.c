#include "roced/cli/health.h"

#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/cli/common.h"
#include "roced/cli/description.h"
#include "roced/config/last-good.h"

#define GLANCE (250 * USEC_PER_MSEC)

/* As the daemon would at its start, so that a typo makes no host unfit. */
static Config *load_or_fall_back(const Invocation *invocation, char **ret_refusal)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    if (config_load(&invocation->search, &config, &diagnostics) >= 0)
        return config;

    config = last_good_load(LAST_GOOD_PATH);
    *ret_refusal = xasprintf("roced is not running, and the configuration is refused%s",
                             config ? "; this goes by the last good one" : "");
    return config ?: config_new_empty();
}

static bool is_wanted(const Engine *engine, const Subject *subject)
{
    return health_watches(subject) && engine_covers(engine, subject);
}

static void sense_links(Health *health, const Engine *engine)
{
    VEC_FOREACH(entry, &engine->subjects) {
        const Subject *subject = *entry;
        if (!is_wanted(engine, subject))
            continue;

        /* When what has happened since a daemon last looked took place, nobody knows. */
        Life *life = &health_vitals(health, subject)->life;
        free(TAKE(life->counters));
        life->losses = UINT64_MAX;

        AUTO_STRV named = settings_named_uppers(&subject->settings);
        Origin origin;
        (void)health_sense_link(health, engine, subject, true);
        if (origin_read(subject->port, &named, (GidFilter){0}, &origin, NULL) >= 0)
            health_sense_origin(health, engine, subject, &origin);
    }
}

static bool sense_counters(Health *health, const Engine *engine)
{
    bool any = false;
    VEC_FOREACH(subject, &engine->subjects)
        if (is_wanted(engine, *subject)) {
            health_sense_counters(health, engine, *subject, 0, NULL);
            any = true;
        }
    return any;
}

static int judge_here(const Invocation *invocation, bool measure, bool clear, json_object **ret)
{
    AUTO_ENGINE engine = {.mode = ENGINE_OBSERVE};
    AUTO_HEALTH health = {0};
    AUTO_FREE char *refusal = NULL;
    bool usual = invocation->search.paths.count == 0;
    int status =
        usual ? cli_start_engine(&engine, load_or_fall_back(invocation, &refusal), &invocation->arguments)
              : cli_start_engine_on_files(&engine, invocation);
    if (status != EXIT_FINE)
        return status;
    while (engine_step(&engine))
        ;

    health_load(&health);
    if (clear) {
        health_clear(&health, &engine, &invocation->arguments);
        int r = health_save(&health, true);
        if (r < 0) {
            log_error_errno(r, "Cannot save that the findings are cleared");
            return EXIT_TROUBLE;
        }
    }

    sense_links(&health, &engine);
    if (measure && sense_counters(&health, &engine)) {
        usleep(GLANCE);
        sense_counters(&health, &engine);
    }
    health_update(&health, &engine, &(Enforcement){.config_refused = refusal, .no_daemon = usual});
    *ret = describe_health(&health, &engine, &invocation->arguments);
    return EXIT_FINE;
}

int health_get(const Invocation *invocation, bool measure, json_object **ret)
{
    AUTO_BUS *bus = NULL;
    int status = invocation->search.paths.count > 0 ? EXIT_FINE : cli_connect(&bus);
    if (status != EXIT_FINE)
        return status;
    return bus ? cli_ask(bus, "DescribePortsHealth", &invocation->arguments, ret)
               : judge_here(invocation, measure, false, ret);
}

int health_clear_and_get(const Invocation *invocation, json_object **ret)
{
    AUTO_BUS *bus = NULL;
    AUTO_CLOSE int lock = -1;
    int status = cli_become_writer("clear findings", &bus, &lock);
    if (status != EXIT_FINE)
        return status;
    return bus ? cli_ask(bus, "ClearHealth", &invocation->arguments, ret)
               : judge_here(invocation, true, true, ret);
}

int health_exit_status(json_object *health)
{
    const char *verdict = json_get_string(health, "health");
    if (streq(verdict, "fail"))
        return EXIT_DIFFERS;
    return streq(verdict, "unknown") ? EXIT_TROUBLE : EXIT_FINE;
}
