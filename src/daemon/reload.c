#include "roced/daemon/reload.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/config/changes.h"
#include "roced/config/last-good.h"
#include "roced/daemon/outbox.h"

/* A file full of errors should not fill the journal. */
#define DIAGNOSTICS_LOGGED 20
#define CHANGES_LOGGED 20

static const Diagnostic *first_error(const Diagnostics *diagnostics)
{
    VEC_FOREACH(diagnostic, diagnostics)
        if (!diagnostic->warning)
            return diagnostic;
    return NULL;
}

static void log_others(const Diagnostics *diagnostics)
{
    for (size_t i = 0; i < MIN(diagnostics->count, DIAGNOSTICS_LOGGED); i++) {
        const Diagnostic *diagnostic = &diagnostics->items[i];
        AUTO_FREE char *summary = diagnostic_summary(diagnostic);
        if (diagnostic != first_error(diagnostics))
            log_message(diagnostic->warning ? LOG_WARNING : LOG_ERR, 0, "%s", summary);
    }
}

static void announce(Manager *manager, Event event, const uid_t *caller)
{
    event.kind = EVENT_CONFIG;
    event.has_caller = caller;
    event.caller = caller ? *caller : 0;
    outbox_add(manager, &event);
    outbox_flush(manager);
}

static void refuse(Manager *manager, const Diagnostics *diagnostics, const char *consequence, Cause cause,
                   const uid_t *caller)
{
    const Diagnostic *error = first_error(diagnostics);
    AUTO_FREE char *summary = error ? diagnostic_summary(error) : xstrdup("it cannot be read");
    AUTO_FREE char *source = error && error->file ? xasprintf("%s:%u", error->file, error->line) : NULL;

    string_take(&manager->config_refused,
                xasprintf("the configuration was refused, and %s: %s", consequence, summary));
    announce(manager,
             (Event){.cause = cause, .source = source, .detail = manager->config_refused, .trouble = true},
             caller);
    log_others(diagnostics);
}

static void add_changes(Text *text, const Config *old, const Config *new)
{
    AUTO_STRV changes = config_list_changes(old, new);
    if (changes.count == 0)
        text_add(text, "; no value changed");
    for (size_t i = 0; i < MIN(changes.count, CHANGES_LOGGED); i++)
        text_addf(text, "; %s", changes.items[i]);
    if (changes.count > CHANGES_LOGGED)
        text_addf(text, "; and %zu more", changes.count - CHANGES_LOGGED);
}

static void accept_config(Manager *manager, const Config *config, const Diagnostics *diagnostics, Cause cause,
                          const uid_t *caller)
{
    size_t rules = config_rule_count(config);
    const Config *old = manager->engine.config;
    AUTO_TEXT detail = {0};
    text_addf(&detail, "loaded the configuration: %zu rule%s, hash %s", rules, rules == 1 ? "" : "s",
              config_hash(config));
    if (old)
        add_changes(&detail, old, config);

    string_set(&manager->config_refused, NULL);
    announce(manager,
             (Event){.cause = cause,
                     .old_value = old ? config_hash(old) : NULL,
                     .new_value = config_hash(config),
                     .detail = text_string(&detail)},
             caller);
    log_others(diagnostics);
    log_want_debug(config_wants_debug(config));
    last_good_save(LAST_GOOD_PATH, config);
}

Config *reload_initial(Manager *manager)
{
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    if (config_load(&manager->search, &config, &diagnostics) >= 0) {
        accept_config(manager, config, &diagnostics, CAUSE_START, NULL);
        return config;
    }

    config = last_good_load(LAST_GOOD_PATH);
    log_want_debug(config && config_wants_debug(config));
    refuse(manager, &diagnostics, config ? "the last good one is in force" : "nothing is managed",
           CAUSE_START, NULL);
    return config ?: config_new_empty();
}

/* Left in place, it would go on reporting a state that nobody updates. */
static void drop_old_metrics(const Config *old, const Config *new)
{
    if (config_metrics_file(old) && !streq_ptr(config_metrics_file(old), config_metrics_file(new)))
        unlink(config_metrics_file(old));
}

int reload_now(Manager *manager, const uid_t *caller, char **ret_errors)
{
    if (manager->ready)
        sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, now_monotonic());

    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    int r = config_load(&manager->search, &config, &diagnostics);
    if (r < 0) {
        refuse(manager, &diagnostics, "the previous one stays in force", CAUSE_RELOAD, caller);
        *ret_errors = diagnostics_format(&diagnostics);
    } else {
        accept_config(manager, config, &diagnostics, CAUSE_RELOAD, caller);
        drop_old_metrics(manager->engine.config, config);
        service_cache_prune(&manager->services);
        (void)inventory_scan(&manager->engine.inventory);
        engine_reload(&manager->engine, config);
        manager_note_poll(manager);
    }

    if (manager->ready)
        sd_notify(false, "READY=1");
    return r;
}
