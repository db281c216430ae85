/* Keys that steer the agent itself. */
#include "roced/settings/agent.h"

#include <syslog.h>

#include "roced/settings/group.h"

static const Word profiles[] = {
    {"lossless", PROFILE_LOSSLESS},
    {"lossy", PROFILE_LOSSY},
    {"switch-managed", PROFILE_SWITCH_MANAGED},
    {0},
};

static const Word policies[] = {
    {"repair", DRIFT_REPAIR},
    {"repair-safe", DRIFT_REPAIR_SAFE},
    {"report", DRIFT_REPORT},
    {0},
};

static const Word levels[] = {{"info", LOG_INFO}, {"debug", LOG_DEBUG}, {0}};

static char *check_template(UNUSED const char *member, Value *value)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:-_.\\";
    size_t length = strspn(value->text, allowed);
    if (length == 0 || length > 128 || !streq(value->text + length, "@.service"))
        return xstrdup("expected a template unit, such as my-hook@.service");
    return NULL;
}

static char *check_metrics_file(UNUSED const char *member, Value *value)
{
    if (value->text[0] != '/' || !endswith(value->text, ".prom"))
        return xstrdup(
            "expected an absolute path that ends in .prom, the only kind that node_exporter reads");
    return NULL;
}

static const Key keys[] = {
    {.name = "profile",
     .type = TYPE_WORD,
     .words = profiles,
     .help = "A set of values for what is not written"},
    {.name = "on-drift",
     .type = TYPE_WORD,
     .words = policies,
     .factory = "repair",
     .help = "What to do about a setting that differs"},
    {.name = "on-ready",
     .type = TYPE_TEXT,
     .check = check_template,
     .help = "A template unit to start when the port has arrived and converged"},
    {.name = "daemon.poll-interval",
     .type = TYPE_NUMBER,
     .unit = UNIT_MSEC,
     .min = 1000,
     .max = 86400000,
     .factory = "30s",
     .help = "How often every setting is read"},
    {.name = "daemon.metrics-file",
     .type = TYPE_TEXT,
     .check = check_metrics_file,
     .help = "A file to keep metrics in, for node_exporter"},
    {.name = "daemon.log-level",
     .type = TYPE_WORD,
     .words = levels,
     .factory = "info",
     .help = "With debug, the cause of each pass and each request to the kernel are logged"},
    {0},
};

const Group group_agent = {.keys = keys, .scope = SCOPE_AGENT};

void agent_take(const Setting *setting, DriftPolicy *policy, char **on_ready)
{
    /* Of two policies that contradict each other, the harmless one holds. */
    if (streq(setting->name, "on-drift"))
        *policy = setting->conflict ? DRIFT_REPORT : (DriftPolicy)setting->want.number;
    if (streq(setting->name, "on-ready") && !setting->conflict)
        string_set(on_ready, setting->want.text);
}
