/* Loading, from the search for files to the last check. */
#include "roced/config/config.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <syslog.h>

#include "roced/base/digest.h"
#include "roced/config/files.h"
#include "roced/config/resolution.h"

#define DEFAULT_POLL_INTERVAL (30 * USEC_PER_SEC)

/* FNV-1a, which is enough to tell versions apart. It is not cryptographic. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * HASH_PRIME;
    return hash;
}

static uint64_t hash_file(uint64_t hash, const char *path, const char *text, size_t size)
{
    return hash_bytes(hash_bytes(hash, path, strlen(path) + 1), text, size + 1);
}

/* Returns the size of the canonical form. */
static size_t hash_meaning(Config *config)
{
    AUTO_FREE char *yaml = config_to_yaml(config);
    size_t size = strlen(yaml);
    snprintf(config->hash, sizeof(config->hash), "%016" PRIx64, hash_bytes(HASH_START, yaml, size));
    return size;
}

Config *config_new_empty(void)
{
    Config *config = NEW(Config);
    config->fingerprint = HASH_START;
    hash_meaning(config);
    return config;
}

Config *config_free(Config *config)
{
    if (!config)
        return NULL;
    config_drop_index(config);
    VEC_FOREACH(rule, &config->rules)
        rule_free(*rule);
    VEC_FREE(&config->rules);
    rule_clear(&config->global);
    strv_done(&config->files);
    free(config);
    return NULL;
}

/* Returns whether the whole file could be looked at. */
static bool add_file(Config *config, const ConfigSearch *search, const char *path, Reporter *reporter)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    int r = config_file_read(search, path, &text, &size);
    if (r < 0) {
        report_error(reporter, (Place){path}, "cannot be read: %s", strerror(-r));
        return false;
    }
    config->fingerprint = hash_file(config->fingerprint, path, text, size);

    AUTO_TREE tree = {0};
    if (!tree_parse(path, text, size, &config->nodes, reporter, &tree))
        return false;
    VEC_FOREACH(root, &tree.documents)
        config_add_document(config, *root, reporter);
    return config->nodes.used <= config->nodes.limit;
}

/* The files are read again for this, so that a load holds only one of them at a time. */
static void quote_lines(const ConfigSearch *search, Diagnostic *diagnostics, size_t count)
{
    AUTO_FREE char *text = NULL;
    const char *file = NULL;
    size_t size = 0;

    for (Diagnostic *diagnostic = diagnostics; diagnostic < diagnostics + count; diagnostic++) {
        if (diagnostic->line == 0)
            continue;
        if (!streq_ptr(file, diagnostic->file)) {
            file = diagnostic->file;
            string_take(&text, NULL);
            (void)config_file_read(search, file, &text, &size);
        }
        /* A text with NULs, such as UTF-16, cannot be quoted. */
        if (text && strlen(text) == size)
            diagnostic_quote(diagnostic, text, size);
    }
}

static int load_files(const ConfigSearch *search, Config **ret, Diagnostics *diagnostics)
{
    AUTO_CONFIG *config = config_new_empty();
    Reporter reporter = {0};

    /* Without aliases, a text has fewer nodes than bytes. */
    config->nodes.limit = search->saved ? CONFIG_SAVED_SIZE_MAX : TREE_NODES_MAX;
    config->files = config_files_find(search, &reporter);
    bool complete = reporter.errors == 0;
    VEC_FOREACH(path, &config->files)
        if (config->nodes.used <= config->nodes.limit && !reporter_is_full(&reporter))
            complete &= add_file(config, search, *path, &reporter);
    config_merge(config, &reporter);

    /* With a part missing, a rule would be blamed for what that part supplies. */
    VEC_FOREACH(rule, &config->rules)
        if (complete && !(*rule)->incomplete && !reporter_is_full(&reporter))
            rule_check(*rule, &reporter);

    if (reporter.errors == 0 && hash_meaning(config) > CONFIG_SAVED_SIZE_MAX)
        report_warning(
            &reporter, (Place){0},
            "the merged configuration is larger than 64 MiB, so the daemon cannot fall back on its "
            "saved copy");

    reporter_finish(&reporter, diagnostics);
    if (diagnostics->count > 0)
        quote_lines(search, diagnostics->items, diagnostics->count);
    if (reporter.errors > 0)
        return -EINVAL;
    *ret = TAKE(config);
    return 0;
}

int config_load(const ConfigSearch *search, Config **ret, Diagnostics *diagnostics)
{
    for (;;) {
        AUTO_FREE char *before = config_volumes_version(search);
        AUTO_CONFIG *config = NULL;
        AUTO_DIAGNOSTICS found = {0};
        int r = load_files(search, &config, &found);

        /* A volume that was updated meanwhile has given parts of two configurations. */
        AUTO_FREE char *after = config_volumes_version(search);
        if (!streq(before, after))
            continue;

        VEC_FOREACH(diagnostic, &found)
            VEC_PUSH(diagnostics, *diagnostic);
        VEC_FREE(&found);
        if (r >= 0)
            *ret = TAKE(config);
        return r;
    }
}

static bool contents_differ(const Config *config, const ConfigSearch *search, const Strv *files)
{
    uint64_t fingerprint = HASH_START;
    VEC_FOREACH(path, files) {
        AUTO_FREE char *text = NULL;
        size_t size;
        if (config_file_read(search, *path, &text, &size) < 0)
            return true;
        fingerprint = hash_file(fingerprint, *path, text, size);
    }
    return fingerprint != config->fingerprint;
}

/* 0 while a file is so new that its next change could get the same time. */
static uint64_t stamp_of(const Strv *files)
{
    uint64_t stamp = digest_strv(DIGEST_START, files);
    VEC_FOREACH(path, files) {
        struct stat status;
        if (stat(*path, &status) < 0 || (usec_t)(status.st_ctime + 2) * USEC_PER_SEC > now_realtime())
            return 0;
        stamp = digest_number(digest_number(stamp, status.st_ino), (uint64_t)status.st_size);
        stamp = digest_bytes(stamp, &status.st_ctim, sizeof(status.st_ctim));
    }
    return stamp;
}

bool config_files_changed(Config *config, const ConfigSearch *search)
{
    Reporter reporter = {0};
    AUTO_STRV files = config_files_find(search, &reporter);
    diagnostics_done(&reporter.found);
    if (reporter.errors > 0)
        return true;

    uint64_t stamp = stamp_of(&files);
    if (stamp == 0 || stamp != config->compared.stamp)
        config->compared.differs = contents_differ(config, search, &files);
    config->compared.stamp = stamp;
    return config->compared.differs;
}

const char *config_hash(const Config *config)
{
    return config->hash;
}

const Strv *config_files(const Config *config)
{
    return &config->files;
}

size_t config_rule_count(const Config *config)
{
    return config->rules.count;
}

const Rule *config_rule(const Config *config, size_t index)
{
    return config->rules.items[index];
}

usec_t config_poll_interval(const Config *config)
{
    const Entry *entry = rule_find(&config->global, "daemon.poll-interval");
    return entry ? entry->value.number * USEC_PER_MSEC : DEFAULT_POLL_INTERVAL;
}

bool config_wants_debug(const Config *config)
{
    const Entry *entry = rule_find(&config->global, "daemon.log-level");
    return entry && entry->value.number == LOG_DEBUG;
}

const char *config_metrics_file(const Config *config)
{
    const Entry *entry = rule_find(&config->global, "daemon.metrics-file");
    return entry ? entry->value.text : NULL;
}
