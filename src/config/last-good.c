#include "roced/config/last-good.h"

#include <libgen.h>
#include <sys/stat.h>

#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/config/files.h"
#include "roced/config/ownership.h"

Config *last_good_load(const char *path)
{
    AUTO_STRV paths = {0};
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    strv_add(&paths, path);
    (void)config_load(&(ConfigSearch){.paths = paths, .root_only = true, .saved = true}, &config,
                      &diagnostics);
    return config;
}

static void warn_if_untrusted(const char *path)
{
    Reporter reporter = {0};
    if (!ownership_check(path, &reporter)) {
        AUTO_FREE char *summary = diagnostic_summary(&reporter.found.items[0]);
        log_warning("The daemon will not fall back on %s: %s", path, summary);
    }
    diagnostics_done(&reporter.found);
}

void last_good_save(const char *path, const Config *config)
{
    /* An empty folder is more often a missing mount, or a deployment under way, than a decision. */
    if (config_files(config)->count == 0) {
        if (path_exists(AT_FDCWD, "%s", path))
            log_warning(
                "There are no configuration files, so nothing is managed. The last good configuration "
                "stays in %s; remove that if this is meant.",
                path);
        return;
    }

    AUTO_FREE char *yaml = config_to_yaml(config), *saved = NULL, *folder = xstrdup(path);
    int r = file_read(path, CONFIG_SAVED_SIZE_MAX, &saved, NULL);
    if (r < 0 || !streq(yaml, saved)) {
        mkdir(dirname(folder), 0755);
        r = file_replace(path, yaml, 0644, true);
    }
    if (r < 0)
        log_warning_errno(r, "Cannot save the configuration as %s, going on without", path);
    else
        warn_if_untrusted(path);
}
