#include "roced/report/metrics.h"

#include <inttypes.h>

char *metric_label(const char *string)
{
    AUTO_FREE char *clean = printable(string);
    Text escaped = {0};
    for (const char *at = clean; *at; at++) {
        if (*at == '"' || *at == '\\')
            text_add(&escaped, "\\");
        text_add_bytes(&escaped, at, 1);
    }
    return text_take(&escaped);
}

static void add_header(Text *text, const char *name, const char *help)
{
    text_addf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
              endswith(name, "_total") ? "counter" : "gauge");
}

static void add_states(Text *text, const Subject *subject, const char *port)
{
    State current = subject_state(subject);
    for (State state = 0; subject->port && state < STATE_COUNT; state++)
        text_addf(text, "roced_port_state{port=\"%s\",state=\"%s\"} %d\n", port, state_name(state),
                  state == current);
}

static void add_in_sync(Text *text, const Subject *subject, const char *port)
{
    VEC_FOREACH(setting, &subject->settings) {
        AUTO_FREE char *key = metric_label(setting->name);
        if (setting->status != STATUS_SKIPPED)
            text_addf(text, "roced_setting_in_sync{port=\"%s\",key=\"%s\"} %d\n", port, key,
                      setting->status == STATUS_OK);
    }
}

static void add_values(Text *text, const Subject *subject, const char *port)
{
    VEC_FOREACH(setting, &subject->settings) {
        ValueType type = setting->key->type;
        bool numeric =
            type == TYPE_NUMBER || type == TYPE_SWITCH || type == TYPE_BOOL || type == TYPE_PRIORITIES;
        AUTO_FREE char *key = metric_label(setting->name);
        if (numeric && setting->known && !setting->have.text && setting->have.number != NUMBER_OFF)
            text_addf(text, "roced_setting_value{port=\"%s\",key=\"%s\"} %" PRIu64 "\n", port, key,
                      setting->have.number);
    }
}

static void add_writes(Text *text, const Subject *subject, const char *port)
{
    VEC_FOREACH(entry, &subject->histories) {
        const History *history = *entry;
        AUTO_FREE char *key = metric_label(history->name);
        /* Repairs are there from zero, so that increase() sees the first. */
        for (Cause cause = CAUSE_DRIFT; cause < CAUSE_COUNT; cause++)
            if (history->writes[cause] > 0 || cause == CAUSE_DRIFT)
                text_addf(text, "roced_writes_total{port=\"%s\",key=\"%s\",cause=\"%s\"} %" PRIu64 "\n", port,
                          key, cause_name(cause), history->writes[cause]);
    }
}

static void add_flaps(Text *text, const Subject *subject, const char *port)
{
    if (subject->port)
        text_addf(text, "roced_link_flaps_total{port=\"%s\"} %" PRIu64 "\n", port, subject->link.flaps);
}

static void add_held(Text *text, const Engine *engine, const Subject *subject, const char *port)
{
    if (subject->port)
        text_addf(text, "roced_port_held{port=\"%s\"} %d\n", port,
                  holds_find(&engine->holds, subject->port, now_monotonic()) != NULL);
}

/* A missing port's name may have passed to another, and a repeated series would spoil the whole file. */
static char *label_of(const Engine *engine, const Subject *subject)
{
    const Port *port = subject->port;
    if (port && port->link.ifindex == 0)
        VEC_FOREACH(other, &engine->inventory.ports)
            if (*other != port && streq((*other)->name, port->name))
                return xstrdup(port->id);
    return metric_label(port ? port->name : "");
}

static void add_subjects(Text *text, const Engine *engine)
{
    static const struct {
        const char *name, *help;
        void (*add)(Text *, const Subject *, const char *);
    } families[] = {
        {"roced_port_state", "1 for the state that the port is in.", add_states},
        {"roced_setting_in_sync", "Whether the setting reads back as declared.", add_in_sync},
        {"roced_setting_value", "The actual value of a numeric setting; priorities as a bit mask.",
         add_values},
        {"roced_writes_total", "Writes since boot.", add_writes},
        {"roced_link_flaps_total", "Times since boot that a write took a running link down.", add_flaps},
        {"roced_port_held", "Whether repairs are paused by a hold.", NULL},
    };

    for (size_t i = 0; i < ELEMENTSOF(families); i++) {
        add_header(text, families[i].name, families[i].help);
        VEC_FOREACH(entry, &engine->subjects) {
            const Subject *subject = *entry;
            if (subject->port && !subject_is_listed(subject))
                continue;
            AUTO_FREE char *port = label_of(engine, subject);
            if (families[i].add)
                families[i].add(text, subject, port);
            else
                add_held(text, engine, subject, port);
        }
    }
}

static void add_rules(Text *text, const Engine *engine, const char *name, const char *help, bool minimum)
{
    add_header(text, name, help);
    for (size_t i = 0; i < config_rule_count(engine->config); i++) {
        const Rule *rule = config_rule(engine->config, i);
        AUTO_FREE char *label = metric_label(rule_name(rule));
        text_addf(text, "%s{rule=\"%s\"} %u\n", name, label,
                  minimum ? rule_min_ports(rule) : engine_count_matches(engine, rule));
    }
}

void metrics_add(Text *text, const Engine *engine, bool config_valid, usec_t last_pass)
{
    add_subjects(text, engine);
    add_rules(text, engine, "roced_rule_ports", "The ports that the rule matches.", false);
    add_rules(text, engine, "roced_rule_min_ports", "The ports that the rule must match.", true);

    add_header(text, "roced_config_valid", "Whether the configuration files were accepted when last read.");
    text_addf(text, "roced_config_valid %d\n", config_valid);
    add_header(text, "roced_config_info", "The hash of the configuration in force.");
    text_addf(text, "roced_config_info{hash=\"%s\"} 1\n", config_hash(engine->config));
    add_header(text, "roced_last_pass_timestamp_seconds", "When the settings were last read.");
    text_addf(text, "roced_last_pass_timestamp_seconds %" PRIu64 "\n", last_pass / USEC_PER_SEC);
    add_header(text, "roced_build_info", "The version of roced.");
    text_add(text, "roced_build_info{version=\"" ROCED_VERSION "\"} 1\n");
}

static void add_findings(Text *text, const Engine *engine, const Health *health)
{
    add_header(text, "roced_health_finding", "1 for each finding that stands.");
    VEC_FOREACH(finding, &health->findings) {
        /* The findings of two rules would be one series. They are sorted, so such are neighbours. */
        const Finding *before = finding > health->findings.items ? finding - 1 : NULL;
        if (before && !before->port && !finding->port && before->kind == finding->kind &&
            before->severity == finding->severity)
            continue;

        const Port *port = finding->port_id ? inventory_find_id(&engine->inventory, finding->port_id) : NULL;
        AUTO_FREE char *label = label_of(engine, port ? port->userdata : engine_host(engine));
        text_addf(text, "roced_health_finding{port=\"%s\",id=\"%s\",severity=\"%s\"} 1\n", label,
                  finding_name(finding->kind), severity_name(finding->severity));
    }
}

static void add_info(Text *text, const Port *port, const Vitals *vitals)
{
    AUTO_FREE char *driver = metric_label(port->driver), *firmware = metric_label(vitals->board.firmware),
                   *psid = metric_label(vitals->board.psid);
    text_addf(text, ",pci=\"%s\",driver=\"%s\",firmware=\"%s\",psid=\"%s\"} 1\n", port->pci, driver, firmware,
              psid);
}

static void add_carrier(Text *text, UNUSED const Port *port, const Vitals *vitals)
{
    text_addf(text, "} %d\n", vitals->life.has_link);
}

static void add_losses(Text *text, UNUSED const Port *port, const Vitals *vitals)
{
    text_addf(text, "} %" PRIu64 "\n", vitals->life.losses);
}

static void add_rate(Text *text, UNUSED const Port *port, const Vitals *vitals)
{
    text_addf(text, "} %" PRIu64 "\n", vitals->life.has_link ? vitals->rate * 1000 / 8 : 0);
}

void metrics_add_health(Text *text, const Engine *engine, const Health *health, const char *verdict)
{
    static const char *const verdicts[] = {"ok", "warn", "fail", "unknown"};
    static const struct {
        const char *name, *help;
        void (*add)(Text *, const Port *, const Vitals *);
    } families[] = {
        {"roced_port_info", "The port's card and firmware.", add_info},
        {"roced_port_carrier", "Whether the port has a link.", add_carrier},
        {"roced_port_carrier_losses_total", "Times that the link went down, for any reason.", add_losses},
        {"roced_port_speed_bytes", "The link's rate in bytes a second; 0 without a link.", add_rate},
    };

    add_header(text, "roced_health", "1 for the verdict on the host.");
    for (size_t i = 0; i < ELEMENTSOF(verdicts); i++)
        text_addf(text, "roced_health{health=\"%s\"} %d\n", verdicts[i], streq(verdicts[i], verdict));
    add_findings(text, engine, health);

    for (size_t i = 0; i < ELEMENTSOF(families); i++) {
        add_header(text, families[i].name, families[i].help);
        VEC_FOREACH(subject, &engine->subjects) {
            const Vitals *vitals = health_watches(*subject) ? health_find(health, (*subject)->port) : NULL;
            if (!vitals || !vitals->life.link_seen)
                continue;
            AUTO_FREE char *port = label_of(engine, *subject);
            text_addf(text, "%s{port=\"%s\"", families[i].name, port);
            families[i].add(text, (*subject)->port, vitals);
        }
    }
}
