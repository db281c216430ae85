#include "roced/daemon/env-files.h"

#include <sys/stat.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/base/paths.h"
#include "roced/daemon/gids.h"

#define FILE_SIZE_MAX (16U << 20)

static EnvPort entry_of(const Port *port)
{
    Subject *subject = port->userdata;
    const Tracking *tracking = tracking_of(subject);
    EnvPort entry = tracking->env;

    /* Its GIDs are read a moment later. */
    if (!tracking->gid_seen) {
        entry.origin.state = port->link.carrier || port->infiniband ? ORIGIN_READY : ORIGIN_DOWN;
        STRING_COPY(entry.origin.interface, port->link.name);
    }
    entry.port = port;
    entry.tos = subject->published_tos;
    Path path = subject_path(subject);
    entry.service_level = path_advised_service_level(&path);
    return entry;
}

/* Two rules may name two VLANs of one port. */
static EnvPort entry_for_rule(const Rule *rule, const Port *port)
{
    const Subject *subject = port->userdata;
    AUTO_STRV own = rule_named_uppers(rule, port), all = settings_named_uppers(&subject->settings);
    EnvPort entry = entry_of(port);

    if (!strv_equal(&own, &all) && gids_read_origin(subject, &own, &entry.origin) >= 0)
        env_port_read_role(&entry);
    return entry;
}

/* The file itself is looked at each time, since anyone may have removed it. */
static int update(EnvTexts *texts, size_t index, const char *path, const EnvPorts *entries)
{
    EnvText *known = index < texts->count ? &texts->items[index] : VEC_PUSH(texts, (EnvText){0});
    uint64_t inputs = env_file_digest(entries);
    if (!known->text || known->inputs != inputs)
        string_take(&known->text, env_file_format(entries));
    known->inputs = inputs;

    AUTO_FREE char *old = NULL;
    (void)file_read(path, FILE_SIZE_MAX, &old, NULL);
    return streq_ptr(known->text, old) ? 0 : file_replace(path, known->text, 0644, false);
}

static char *file_name_of(const Rule *rule)
{
    AUTO_TEXT name = {0};

    for (const char *c = rule_name(rule); *c; c++)
        if (*c == '/' || *c == '%' || (*c == '.' && name.length == 0))
            text_addf(&name, "%%%02X", (unsigned)*c);
        else
            text_add_bytes(&name, c, 1);
    return text_take(&name);
}

static int write_rule_files(Manager *manager, Port *const *ports, size_t count)
{
    const Config *config = manager->engine.config;
    AUTO_STRV names = {0}, present = {0};
    int first_error = 0;

    (void)mkdir(ENV_RULES_DIR, 0755);
    for (size_t i = 0; i < config_rule_count(config); i++) {
        const Rule *rule = config_rule(config, i);
        /* A fleet's files may have a rule for each of thousands of hosts. */
        if (rule_is_for_other_hosts(rule))
            continue;

        AUTO_ENV_PORTS entries = {0};
        for (size_t j = 0; j < count; j++)
            if (rule_matches(rule, ports[j]))
                VEC_PUSH(&entries, entry_for_rule(rule, ports[j]));

        AUTO_FREE char *name = file_name_of(rule), *path = xasprintf(ENV_RULES_DIR "/%s", name);
        int r = update(&manager->env_texts, 1 + names.count, path, &entries);
        first_error = first_error ?: r;
        strv_add(&names, name);
    }

    (void)dir_list(AT_FDCWD, &present, ENV_RULES_DIR);
    VEC_FOREACH(name, &present) {
        AUTO_FREE char *path = xasprintf(ENV_RULES_DIR "/%s", *name);
        if (!strv_contains(&names, *name))
            (void)unlink(path);
    }
    return first_error;
}

void env_files_write(Manager *manager, Port *const *ports, size_t count)
{
    AUTO_ENV_PORTS entries = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&entries, entry_of(ports[i]));

    /* After a failure the next summary tries again. */
    int all = update(&manager->env_texts, 0, ENV_PATH, &entries);
    int rules = write_rule_files(manager, ports, count);
    int r = all ?: rules;
    if (r < 0 && r != manager->env_error)
        log_warning_errno(r, "Cannot write %s", all < 0 ? ENV_PATH : ENV_RULES_DIR);
    manager->env_error = r;
}

void env_files_done(Manager *manager)
{
    VEC_FOREACH(known, &manager->env_texts)
        free(known->text);
    VEC_FREE(&manager->env_texts);
}
