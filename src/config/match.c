/* Which ports a rule is for. */
#include <ctype.h>
#include <fnmatch.h>

#include "roced/config/rule.h"
#include "roced/config/vocabulary.h"
#include "roced/host/name.h"

#define MIN_PORTS_MAX 65535
#define PATTERN_CHARACTERS "*?[]!^-"
#define HEX_DIGITS "0123456789abcdef"

/* What a match or exclude key asks of a port. */
typedef struct Criterion {
    bool (*holds)(const Value *value, const Port *port);
    /* Whether the answer is still to come. Optional. */
    bool (*is_pending)(const Port *port);
} Criterion;

/* From no to yes, so that "and" is the least. */
typedef enum Answer {
    ANSWER_NO,
    ANSWER_NOT_YET,
    ANSWER_YES,
} Answer;

/* patterns are joined by spaces. */
static bool any_matches(const char *patterns, const char *text)
{
    if (isempty(text))
        return false;

    AUTO_FREE char *copy = xstrdup(patterns);
    for (char *rest = copy; rest;)
        if (fnmatch(strsep(&rest, " "), text, 0) == 0)
            return true;
    return false;
}

static bool any_matches_any(const char *patterns, const Strv *texts)
{
    VEC_FOREACH(text, texts)
        if (any_matches(patterns, *text))
            return true;
    return false;
}

static void lower(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

static bool any_matches_lower(const char *patterns, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    lower(copy);
    return any_matches(patterns, copy);
}

static bool address_matches(const char *patterns, const char *address)
{
    const char *colon = strchr(address, ':');
    return any_matches(patterns, address) || (colon && any_matches(patterns, colon + 1));
}

static bool name_holds(const Value *value, const Port *port)
{
    return any_matches(value->text, port->name) || any_matches_any(value->text, &port->link.altnames) ||
           any_matches_any(value->text, &port->upper_names);
}

static bool driver_holds(const Value *value, const Port *port)
{
    return any_matches_lower(value->text, port->driver);
}

static bool pci_holds(const Value *value, const Port *port)
{
    return address_matches(value->text, port->pci);
}

static bool mac_holds(const Value *value, const Port *port)
{
    return any_matches_lower(value->text, port->link.mac);
}

static bool rdma_holds(const Value *value, const Port *port)
{
    return any_matches_any(value->text, &port->rdma_names);
}

static bool parent_holds(const Value *value, const Port *port)
{
    if (!port->vf)
        return false;

    /* An address may be written in capitals, but the case of a name matters. */
    AUTO_FREE char *addresses = xstrdup(value->text);
    lower(addresses);
    return address_matches(addresses, port->parent_pci) || (port->parent && name_holds(value, port->parent));
}

static bool host_holds(const Value *value, UNUSED const Port *port)
{
    const char *name = host_name();
    AUTO_FREE char *without_domain = xstrndup(name, strcspn(name, "."));
    return any_matches_lower(value->text, name) || any_matches_lower(value->text, without_domain);
}

static bool function_holds(const Value *value, const Port *port)
{
    /* A guest has its VF in place of a port, and rules for either kind are meant for it. */
    return value->number ? port->vf : isempty(port->parent_pci);
}

static bool link_layer_holds(const Value *value, const Port *port)
{
    return value->number == port->infiniband;
}

static bool stack_holds(const Value *value, const Port *port)
{
    return value->number == port->ofed;
}

static bool name_is_pending(const Port *port)
{
    return port->name_pending;
}

static bool parent_is_pending(const Port *port)
{
    return port->parent_pending;
}

static char *check_pattern(UNUSED const char *member, Value *value)
{
    if (strchr(value->text, '{'))
        return xstrdup(
            "braces are not expanded; write a list, as in [ens1, ens2], or a pattern, as in \"ens[12]\"");
    if (strpbrk(value->text, "\"'|;") || strstr(value->text, ".*") == value->text)
        return xstrdup("this is no name or shell pattern; write one such as \"ens*\", or a list of them");
    return NULL;
}

static char *check_caseless(const char *member, Value *value)
{
    lower(value->text);
    return check_pattern(member, value);
}

static char *check_addresses(const Value *value, const char *characters, const char *example)
{
    AUTO_STRV patterns = strv_split(value->text, " ");
    VEC_FOREACH(pattern, &patterns)
        if ((*pattern)[strspn(*pattern, characters)] || !strpbrk(*pattern, ":*"))
            return xasprintf("\"%.80s\" is not such an address; write it as %s", *pattern, example);
    return NULL;
}

static char *check_pci(const char *member, Value *value)
{
    return check_caseless(member, value)
               ?: check_addresses(value, HEX_DIGITS PATTERN_CHARACTERS ":.",
                                  "\"0000:3b:00.0\" or \"3b:00.*\"");
}

static char *check_mac(const char *member, Value *value)
{
    bool enclosed = false;
    for (char *at = value->text; *at; at++)
        if (*at == '[' || *at == ']')
            enclosed = *at == '[';
        else if (*at == '-' && !enclosed)
            *at = ':';
    return check_caseless(member, value)
               ?: check_addresses(value, HEX_DIGITS PATTERN_CHARACTERS ":", "\"0c:42:a1:00:00:01\"");
}

static const Word functions[] = {{"pf", false}, {"vf", true}, {0}};
static const Word link_layers[] = {{"ethernet", false}, {"infiniband", true}, {0}};
static const Word stacks[] = {{"inbox", false}, {"ofed", true}, {0}};

#define CRITERION(key_name, key_help, criterion, ...)                                  \
    {.name = "match." key_name, .help = key_help, .data = &criterion, __VA_ARGS__},    \
    {                                                                                  \
        .name = "exclude." key_name, .help = key_help, .data = &criterion, __VA_ARGS__ \
    }

static const Criterion by_name = {name_holds, name_is_pending};
static const Criterion by_driver = {driver_holds};
static const Criterion by_pci = {pci_holds};
static const Criterion by_mac = {mac_holds, name_is_pending};
static const Criterion by_rdma = {rdma_holds, port_awaits_rdma_name};
static const Criterion by_parent = {parent_holds, parent_is_pending};
static const Criterion by_host = {host_holds};
static const Criterion by_function = {function_holds};
static const Criterion by_link_layer = {link_layer_holds};
static const Criterion by_stack = {stack_holds};

const Key rule_keys[] = {
    CRITERION("name", "The interface's name or altname, or that of a bond, VLAN, bridge or macvlan on it",
              by_name, .type = TYPE_LIST, .check = check_pattern),
    CRITERION("driver", "The PCI driver", by_driver, .type = TYPE_LIST, .check = check_caseless),
    CRITERION("pci", "The PCI address, with or without its domain", by_pci, .type = TYPE_LIST,
              .check = check_pci),
    CRITERION("mac", "The permanent MAC address", by_mac, .type = TYPE_LIST, .check = check_mac),
    CRITERION("rdma", "The RDMA device's name", by_rdma, .type = TYPE_LIST, .check = check_pattern),
    CRITERION("parent", "The name or PCI address of a VF's PF", by_parent, .type = TYPE_LIST,
              .check = check_pattern),
    CRITERION("host", "The host's name, with or without its domain", by_host, .type = TYPE_LIST,
              .check = check_caseless),
    CRITERION("function", "Physical or virtual PCI function", by_function, .type = TYPE_WORD,
              .words = functions),
    CRITERION("link-layer", "The port's link layer", by_link_layer, .type = TYPE_WORD, .words = link_layers),
    CRITERION("stack", "Whose driver is loaded: the distribution's or OFED's", by_stack, .type = TYPE_WORD,
              .words = stacks),
    {.name = "min-ports",
     .type = TYPE_NUMBER,
     .max = MIN_PORTS_MAX,
     .help = "How many ports the rule must find"},
    {0},
};

/* Whether the rule has keys under the heading, and all of them hold. */
static Answer all_hold(const Rule *rule, const char *heading, const Port *port)
{
    bool any = false;
    Answer answer = ANSWER_YES;
    VEC_FOREACH(entry, &rule->entries) {
        if (!name_below(entry->name, heading))
            continue;
        const Criterion *criterion = entry->key->data;
        any = true;
        if (criterion->is_pending && criterion->is_pending(port))
            answer = ANSWER_NOT_YET;
        else if (!criterion->holds(&entry->value, port))
            return ANSWER_NO;
    }
    return any ? answer : ANSWER_NO;
}

bool rule_is_for_other_hosts(const Rule *rule)
{
    const Entry *hosts = rule_find(rule, "match.host");
    return hosts && !host_holds(&hosts->value, NULL);
}

bool rule_matches(const Rule *rule, const Port *port)
{
    return all_hold(rule, "match", port) == ANSWER_YES && all_hold(rule, "exclude", port) == ANSWER_NO;
}

const Rule *config_undecided_rule(const Config *config, const Port *port)
{
    /* udev ends soon. An RDMA device may never come, so that alone holds up no port that no rule claims. */
    bool claimed = port->name_pending || port->parent_pending || port->rdma.count > 0;
    const Rule *undecided = NULL;
    VEC_FOREACH(rule, &config->rules) {
        Answer match = all_hold(*rule, "match", port), exclude = all_hold(*rule, "exclude", port);
        if (match == ANSWER_NO || exclude == ANSWER_YES)
            continue;
        claimed |= match == ANSWER_YES;
        /* A VF follows its PF's ToS, and its traffic meets its PF's flow control. */
        if (!undecided && (match == ANSWER_NOT_YET || exclude == ANSWER_NOT_YET || port->name_pending ||
                           port->parent_pending))
            undecided = *rule;
    }
    return claimed ? undecided : NULL;
}

bool rule_wants_infiniband(const Rule *rule)
{
    const Entry *entry = rule_find(rule, "match.link-layer");
    return entry && entry->value.number;
}

char *config_explain_late_exclusion(const Config *config, const Port *port)
{
    Port bare = *port;
    bare.upper_names = (Strv){0};
    VEC_FOREACH(rule, &config->rules)
        if (!rule_matches(*rule, port) && rule_matches(*rule, &bare))
            return xasprintf(
                "rule %s excludes it through a bond or VLAN, which a first boot makes only after the "
                "ports are set; exclude it by its own name or PCI address",
                (*rule)->name);
    return NULL;
}

Strv rule_named_uppers(const Rule *rule, const Port *port)
{
    const Entry *entry = rule_find(rule, "match.name");
    Strv named = {0};
    if (!entry || any_matches(entry->value.text, port->name) ||
        any_matches_any(entry->value.text, &port->link.altnames))
        return named;

    VEC_FOREACH(name, &port->upper_names)
        if (any_matches(entry->value.text, *name))
            strv_add(&named, *name);
    return named;
}
