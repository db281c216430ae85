/* A port's rule starts with every value. Then each line goes whose absence changes nothing that matters, as
 * judged by the code that reads configurations. */
#include "roced/config/export.h"

#include "roced/config/print.h"
#include "roced/config/resolution.h"
#include "roced/config/spelling.h"
#include "roced/config/vocabulary.h"
#include "roced/device/quirks.h"
#include "roced/settings/agent.h"
#include "roced/settings/dcb/buffer-plan.h"

#define PLAIN_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

typedef struct Draft {
    Export *export;
    const Port *port;
    const Settings *state;
    Rule *facts; /* the state, as far as a file can spell it */
} Draft;

DEFINE_CLEANUP(Rule *, rule_free)
#define AUTO_RULE CLEANUP(rule_freep) Rule

void export_done(Export *export)
{
    config_free(export->config);
    strv_done(&export->notes);
    strv_done(&export->untouched);
}

PRINTF_LIKE(3, 4) static void note(const Draft *draft, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *line = xasprintf("%s: %s %s", draft->port ? draft->port->name : "host", name, text);
    strv_take(&draft->export->notes, printable(line));
}

static bool is_always_pinned(const char *name)
{
    static const char *const names[] = {
        "dcbx",   "trust",        "dscp-map",         "pfc", "pause",     "ecn.np",
        "ecn.rp", "ecn.cnp-dscp", "ecn.cnp-priority", "tos", "force-tos", "priv-flags.fw-lldp-agent",
    };
    for (size_t i = 0; i < ELEMENTSOF(names); i++)
        if (streq(name, names[i]))
            return true;
    return false;
}

/* NULL if it is not known. */
static const char *factory_of(const Entry *entry)
{
    static const char *const usual[][2] = {
        {"pfc-stall-timeout", "8s"},
        {"max-read-request", "512"},
        {"priv-flags.dropless_rq", "off"},
        {"priv-flags.hw_lro", "off"},
        {"priv-flags.rx_no_csum_complete", "off"},
        {"priv-flags.sniffer", "off"},
        {"priv-flags.tx_cqe_moder", "off"},
        {"priv-flags.tx_port_ts", "off"},
    };
    for (size_t i = 0; i < ELEMENTSOF(usual); i++)
        if (streq(entry->name, usual[i][0]))
            return usual[i][1];
    return entry->key->factory;
}

/* Drivers without the vendor algorithm start with every priority in class 0. */
static bool has_untouched_ets(const Draft *draft)
{
    const Entry *classes = rule_find(draft->facts, "ets.prio-tc");
    return !quirks_for(draft->port)->tsa_vendor && classes &&
           value_equal(classes->key, &classes->value, &(Value){0});
}

static bool departs_from_factory(const Entry *fact)
{
    const char *factory = factory_of(fact);
    AUTO_VALUE value = {0};
    AUTO_FREE char *error = factory ? value_from_string(fact->key, fact->name, factory, &value) : NULL;
    return factory && !error && !value_equal(fact->key, &value, &fact->value);
}

static const Value *value_in(const Settings *state, const char *name)
{
    const Setting *setting = settings_find(state, name);
    return setting && setting->known && !setting->have.text ? &setting->have : NULL;
}

static uint64_t number_in(const Settings *state, const char *name, uint64_t otherwise)
{
    return value_in(state, name) ? value_in(state, name)->number : otherwise;
}

void export_keep(Settings *state, const char *name, Value value)
{
    Setting *setting = settings_find(state, name) ?: must(settings_add(state, name));
    value_done(&setting->have);
    setting->have = value;
    setting->known = setting->due = true;
}

bool export_keeps_buffers(const Settings *state)
{
    const Value *map = value_in(state, "buffers.prio-buffer"), *size = value_in(state, "buffers.size");
    return map && size && number_in(state, "dcbx", DCBX_HOST) == DCBX_HOST &&
           !buffers_are_firmwares(map->each, size->each, (uint8_t)number_in(state, "pfc", 0));
}

static bool must_be_managed(const Draft *draft, const Entry *fact)
{
    if (draft->export->all || is_always_pinned(fact->name) || settings_find(draft->state, fact->name)->due)
        return true;
    if (name_below(fact->name, "buffers"))
        return export_keeps_buffers(draft->state);
    if (name_below(fact->name, "ets") && !streq(fact->name, "ets.max-rate") && has_untouched_ets(draft))
        return false;

    /* The default is unknown, so export it only where writing the CNP priority would clear it. */
    if (streq(fact->name, "ecn.params.np_cnp_prio_mode")) {
        const Entry *priority = rule_find(draft->facts, "ecn.cnp-priority");
        return fact->value.number != 0 && priority && departs_from_factory(priority);
    }
    return departs_from_factory(fact);
}

/* Returns the DSCPs that the map has to name. */
static uint64_t complete_map(Value *map, bool name_all_entries)
{
    const Value standard = dscp_map_default();
    uint64_t named = 0;
    for (unsigned dscp = 0; dscp < DSCPS; dscp++)
        if (map->map[dscp] >= PRIORITIES)
            map->map[dscp] = standard.map[dscp];
        else if (name_all_entries || map->map[dscp] != standard.map[dscp])
            named |= UINT64_C(1) << dscp;
    return named;
}

static bool trusts_dscp(const Settings *state)
{
    const Setting *trust = settings_find(state, "trust");
    return trust && trust->known && trust->have.number == TRUST_DSCP;
}

static void add_fact(Draft *draft, const Setting *setting)
{
    bool is_map = setting->key->type == TYPE_DSCP_MAP;
    /* A bond decides its members' MTU. */
    if ((is_map && !trusts_dscp(draft->state)) ||
        (streq(setting->name, "mtu") && draft->port->link.bond_member))
        return;
    if (!setting->known) {
        if (is_always_pinned(setting->name))
            note(draft, setting->name, "is left out: %s", setting->detail ?: "it cannot be read");
        return;
    }

    Entry entry = {setting->key, xstrdup(setting->name), .value = value_copy(&setting->have)};
    if (is_map)
        entry.dscps = complete_map(&entry.value, quirks_for(draft->port)->sparse_dscp);

    AUTO_FREE char *spelled = entry_format(&entry);
    AUTO_VALUE again = {0};
    AUTO_FREE char *error = value_from_string(entry.key, entry.name, spelled, &again);
    rule_add(draft->facts, entry);
    if (!error && value_equal(entry.key, &again, &entry.value))
        return;
    if (must_be_managed(draft, &entry))
        note(draft, setting->name, "is left out: a configuration cannot say %s", spelled);
    rule_remove(draft->facts, setting->name);
}

static void copy_entries(Rule *rule, const Rule *from)
{
    VEC_FOREACH(entry, &from->entries) {
        Entry copy = *entry;
        copy.name = xstrdup(entry->name);
        copy.value = value_copy(&entry->value);
        rule_add(rule, copy);
    }
}

static Rule *rule_copy(const Rule *from)
{
    Rule *rule = NEW(Rule);
    copy_entries(rule, from);
    return rule;
}

static void add_value(Rule *rule, const char *name, Value value)
{
    const Key *key = key_find(name, NULL);
    for (const Key *own = rule_keys; own->name; own++)
        if (streq(own->name, name))
            key = own;
    rule_add(rule, (Entry){key, xstrdup(name), .value = value});
}

/* A device can be in a state that the reader refuses, such as pause together with PFC. */
static void drop_contradictions(Draft *draft)
{
    static const char *const weaker[] = {"pause", "ets.share", "buffers.size"};
    AUTO_RESOLUTION resolution = {.port = draft->port};
    rule_resolve(draft->facts, &resolution);

    for (size_t i = 0; i < ELEMENTSOF(weaker); i++) {
        const Setting *setting = resolution_find(&resolution, weaker[i]);
        if (!setting || !setting->conflict)
            continue;
        if (must_be_managed(draft, rule_find(draft->facts, weaker[i])))
            note(draft, weaker[i], "is left out: its value contradicts the port's other settings");
        rule_remove(draft->facts, weaker[i]);
    }
}

static bool is_lacked(const Draft *draft, const Setting *setting)
{
    return setting_lack(draft->port, setting);
}

/* Whether the rule would leave this value as it is, and manage it if it must. */
static bool keeps_fact(const Draft *draft, const Resolution *resolution, const Entry *fact)
{
    const Setting *setting = resolution_find(resolution, fact->name);
    if (!setting || is_lacked(draft, setting))
        return !must_be_managed(draft, fact);
    return !setting->conflict &&
           value_equal(fact->key, &setting->want, &settings_find(draft->state, fact->name)->have);
}

static size_t count_faults(const Draft *draft, const Rule *rule)
{
    AUTO_RESOLUTION resolution = {.port = draft->port};
    rule_resolve(rule, &resolution);

    size_t faults = 0;
    VEC_FOREACH(fact, &draft->facts->entries)
        faults += !keeps_fact(draft, &resolution, fact);
    return faults;
}

/* The profile must not bring in a value that could not be read. */
static void block_unknown_values(const Draft *draft, Rule *rule)
{
    AUTO_RESOLUTION resolution = {.port = draft->port};
    rule_resolve(rule, &resolution);
    VEC_FOREACH(setting, &resolution.settings)
        if (setting->implier && (setting->group->write || setting->group->write_one) &&
            !is_lacked(draft, setting) && !rule_find(draft->facts, setting->name))
            rule_add(rule, (Entry){setting->key, xstrdup(setting->name), .null = true});
}

/* The profile that describes what the port does with RoCE traffic, or -1. */
static int profile_in_effect(const Draft *draft)
{
    Path path = path_unknown();
    path.marking.forced_tos = TOS_NONE;
    VEC_FOREACH(fact, &draft->facts->entries)
        path_set(&path, fact->key, fact->null ? NULL : &fact->value);

    /* Every profile trusts DSCP and sets a ToS. */
    const Entry *dcbx = rule_find(draft->facts, "dcbx");
    if (!dcbx || !path.flow_control.trusts_dscp || path.marking.tos < 0)
        return -1;

    PathVerdict verdict = path_verdict(&path);
    if (dcbx->value.number == DCBX_FIRMWARE)
        return verdict == PATH_LOSSLESS ? PROFILE_SWITCH_MANAGED : -1;
    if (verdict == PATH_LOSSLESS)
        return PROFILE_LOSSLESS;
    return verdict == PATH_PFC_OFF && marking_tos(&path.marking) > 0 ? PROFILE_LOSSY : -1;
}

static Rule *shortest_rule(const Draft *draft, int profile)
{
    Rule *rule = rule_copy(draft->facts);
    if (profile >= 0) {
        add_value(rule, "profile", (Value){.number = (uint64_t)profile});
        block_unknown_values(draft, rule);
    }
    if (draft->export->all)
        return rule;

    size_t faults = count_faults(draft, rule);
    /* Backwards, so that of trust and its map the map goes first. */
    for (size_t i = draft->facts->entries.count; i-- > 0;) {
        const Entry *fact = &draft->facts->entries.items[i];
        AUTO_RULE *shorter = rule_copy(rule);
        rule_remove(shorter, fact->name);
        /* A wrong map counts as one fault with or without its line, so the count cannot justify dropping it.
         */
        if (fact->dscps != 0 && faults > 0)
            continue;
        if (count_faults(draft, shorter) <= faults) {
            rule_free(rule);
            rule = TAKE(shorter);
        }
    }
    return rule;
}

static Rule *best_rule(const Draft *draft)
{
    AUTO_RULE *plain = shortest_rule(draft, -1);
    int profile = draft->export->all ? -1 : profile_in_effect(draft);
    if (profile < 0)
        return TAKE(plain);

    AUTO_RULE *profiled = shortest_rule(draft, profile);
    bool fits = profiled->entries.count < plain->entries.count &&
                count_faults(draft, profiled) <= count_faults(draft, plain);
    return fits ? TAKE(profiled) : TAKE(plain);
}

static void note_partial_map(const Draft *draft, const Rule *rule)
{
    const Entry *map = rule_find(draft->facts, "dscp-map");
    AUTO_RESOLUTION resolution = {.port = draft->port};
    rule_resolve(rule, &resolution);
    if (map && !keeps_fact(draft, &resolution, map))
        note(draft, map->name, "lacks entries for some DSCPs; applying this gives them the priority DSCP/8");
}

static bool says_the_same(const Rule *rule, const Rule *body)
{
    size_t count = 0;
    VEC_FOREACH(entry, &rule->entries) {
        if (key_is_of_rule(entry->key))
            continue;
        const Entry *other = count < body->entries.count ? &body->entries.items[count++] : NULL;
        if (!other || !streq(entry->name, other->name) || !entries_agree(entry, other) ||
            entry->dscps != other->dscps)
            return false;
    }
    return count == body->entries.count;
}

static Rule *new_rule(Config *config, const Port *port, const Rule *body)
{
    const Entry *profile = rule_find(body, "profile");
    const char *stem = profile    ? word_name(profile->key->words, profile->value.number)
                       : port->vf ? "vfs"
                                  : "rails";

    for (unsigned number = 1;; number++) {
        AUTO_FREE char *name = number == 1 ? xstrdup(stem) : xasprintf("%s-%u", stem, number);
        Rule *rule = config_get_rule(config, name, (Place){0});
        if (rule->entries.count == 0) {
            copy_entries(rule, body);
            return rule;
        }
    }
}

/* Ports that agree share a rule. It lists them, since a pattern could take in others later. */
static void add_port(Config *config, const Port *port, const Rule *body)
{
    bool by_name = port->presence == PORT_PRESENT && !port->name[strspn(port->name, PLAIN_NAME)];
    const char *criterion = by_name ? "match.name" : "match.pci", *pattern = by_name ? port->name : port->pci;

    VEC_FOREACH(rule, &config->rules) {
        if (!rule_find(*rule, criterion) || !says_the_same(*rule, body))
            continue;
        VEC_FOREACH(entry, &(*rule)->entries)
            if (streq(entry->name, criterion))
                string_take(&entry->value.text, xasprintf("%s %s", entry->value.text, pattern));
            else if (streq(entry->name, "min-ports"))
                entry->value.number += !port->vf;
        return;
    }

    Rule *rule = new_rule(config, port, body);
    add_value(rule, criterion, (Value){.text = xstrdup(pattern)});
    /* VFs come and go. */
    add_value(rule, "min-ports", (Value){.number = !port->vf});
}

static void add_host(const Draft *draft)
{
    AUTO_RULE *kept = rule_copy(draft->facts);
    VEC_FOREACH(fact, &draft->facts->entries)
        if (!must_be_managed(draft, fact))
            rule_remove(kept, fact->name);
    copy_entries(&draft->export->config->global, kept);
}

static Config *config_of(Export *export)
{
    if (!export->config)
        export->config = config_new_empty();
    return export->config;
}

/* These may be the work of the network manager, the BIOS, or firmware that is not known. */
static bool tells_nothing(const Port *port, const char *name)
{
    return streq(name, "mtu") || streq(name, "max-read-request") || name_below(name, "buffers") ||
           (streq(name, "pfc-stall-timeout") && !quirks_for(port)->vendor_tools);
}

bool export_is_untouched(const Port *port, const Settings *state)
{
    AUTO_EXPORT scratch = {0};
    AUTO_RULE *facts = NEW(Rule);
    Draft draft = {&scratch, port, state, facts};

    VEC_FOREACH(setting, state) {
        if (setting->due)
            return false;
        add_fact(&draft, setting);
    }
    VEC_FOREACH(fact, &facts->entries)
        if (!tells_nothing(port, fact->name) &&
            (is_always_pinned(fact->name) ? departs_from_factory(fact) : must_be_managed(&draft, fact)))
            return false;

    /* Only the drivers with DCQCN switches are known to start with global pause. */
    return scratch.notes.count == 0 && !trusts_dscp(state) && number_in(state, "pfc", 0) == 0 &&
           number_in(state, "ecn.np", true) && number_in(state, "ecn.rp", UINT8_MAX) == UINT8_MAX &&
           (!quirks_for(port)->dcqcn || number_in(state, "pause", true));
}

void export_add(Export *export, const Port *port, const Settings *state)
{
    AUTO_RULE *facts = NEW(Rule);
    Draft draft = {export, port, state, facts};
    Config *config = config_of(export);

    VEC_FOREACH(setting, state)
        add_fact(&draft, setting);
    if (!port) {
        add_host(&draft);
        return;
    }

    drop_contradictions(&draft);
    AUTO_RULE *body = best_rule(&draft);
    note_partial_map(&draft, body);
    if (body->entries.count > 0)
        add_port(config, port, body);
}

char *export_to_yaml(Export *export)
{
    AUTO_TEXT text = {0};
    VEC_FOREACH(line, &export->notes)
        text_addf(&text, "# %s\n", *line);
    VEC_FOREACH(name, &export->untouched) {
        AUTO_FREE char *clean = printable(*name);
        text_addf(&text, "# %s has no rule: nothing was set on it.\n", clean);
    }
    AUTO_FREE char *yaml = config_to_yaml(config_of(export));
    text_add(&text, yaml);
    return text_take(&text);
}

char *export_wanted(const char *port_name, const Settings *wanted)
{
    AUTO_CONFIG *config = config_new_empty();
    Rule *rule = config_get_rule(config, port_name, (Place){0});

    add_value(rule, "match.name", (Value){.text = xstrdup(port_name)});
    VEC_FOREACH(setting, wanted) {
        Entry entry = {setting->key, xstrdup(setting->name), .value = value_copy(&setting->want)};
        if (entry.key->type == TYPE_DSCP_MAP)
            entry.dscps = complete_map(&entry.value, true);
        rule_add(rule, entry);
    }
    return config_to_yaml(config);
}
