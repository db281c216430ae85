#include "roced/config/vocabulary.h"

#include <ctype.h>

#include "roced/config/health.h"
#include "roced/config/order.h"

#define NEAREST_LENGTH_MAX 64

const char *name_below(const char *name, const char *parent)
{
    const char *rest = startswith(name, parent);
    return rest && *rest == '.' ? rest + 1 : NULL;
}

const char *key_member(const Key *key, const char *name)
{
    return key->family ? name_below(name, key->name) : NULL;
}

bool key_is_of_rule(const Key *key)
{
    return name_below(key->name, "match") || name_below(key->name, "exclude") ||
           name_below(key->name, "health") || streq(key->name, "min-ports");
}

static size_t heading_rank(const Key *key)
{
    static const char *const headings[] = {
        "match", "exclude", "min-ports", "profile",      "dcbx", "trust", "dscp-map", "pfc",
        "pause", "tos",     "force-tos", "roce-version", "ecn",  "ets",   "buffers",  "host",
    };
    for (size_t rank = 0; rank < ELEMENTSOF(headings); rank++)
        if (key->name[0] == headings[rank][0] &&
            (streq(key->name, headings[rank]) || name_below(key->name, headings[rank])))
            return rank;
    return ELEMENTSOF(headings);
}

int key_compare(const Key *a, const Key *b)
{
    if (a == b)
        return 0;
    size_t rank_a = heading_rank(a), rank_b = heading_rank(b);
    return COMPARE(rank_a, rank_b) ?: strcmp(a->name, b->name);
}

static int compare_key_pointers(const void *a, const void *b)
{
    return key_compare(*(const Key *const *)a, *(const Key *const *)b);
}

static KeyList collect_keys(bool in_rule)
{
    KeyList keys = {0};
    for (const Key *key = rule_keys; in_rule && key->name; key++)
        VEC_PUSH(&keys, key);
    for (const Key *key = health_keys; key->name; key++)
        VEC_PUSH(&keys, key);
    GROUP_FOREACH(group)
        KEY_FOREACH(key, *group)
            if (in_rule == !(name_below(key->name, "host") || name_below(key->name, "daemon")))
                VEC_PUSH(&keys, key);
    VEC_SORT(&keys, compare_key_pointers);
    return keys;
}

const KeyList *vocabulary_keys(bool in_rule)
{
    static KeyList lists[2];
    if (lists[in_rule].count == 0)
        lists[in_rule] = collect_keys(in_rule);
    return &lists[in_rule];
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) || (strchr("-_ ", a) && strchr("-_ ", b));
}

/* Insertions, deletions, changes and swaps of neighbours. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned cost[NEAREST_LENGTH_MAX + 1][NEAREST_LENGTH_MAX + 1];

    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

static void offer_as(Nearest *nearest, const char *spelling, const char *candidate)
{
    size_t wanted_length = strlen(nearest->wanted), length = strlen(spelling);
    size_t longer = MAX(wanted_length, length), tolerance = MIN(length / 3, 3U);
    if (longer > NEAREST_LENGTH_MAX || longer - MIN(wanted_length, length) > tolerance)
        return;

    unsigned distance = edit_distance(nearest->wanted, wanted_length, spelling, length);
    if (distance <= tolerance && (!nearest->found || distance < nearest->distance)) {
        nearest->found = candidate;
        nearest->distance = distance;
    }
}

void nearest_offer(Nearest *nearest, const char *candidate)
{
    offer_as(nearest, candidate, candidate);
}

static const char *find_stray_character(const char *text)
{
    static const char *const strays[][2] = {
        {"\u00a0", "; it holds a no-break space, so type it again with plain spaces"},
        {"\u202f", "; it holds a no-break space, so type it again with plain spaces"},
        {"\u200b", "; it holds an invisible character, so type it again"},
        {"\ufeff", "; it holds a byte order mark, as when files are joined, so remove that"},
        {"\u2018", "; it holds curly quotes, so use straight ones"},
        {"\u2019", "; it holds curly quotes, so use straight ones"},
        {"\u201c", "; it holds curly quotes, so use straight ones"},
        {"\u201d", "; it holds curly quotes, so use straight ones"},
        {"\u2011", "; it holds a typographic dash, so use a plain -"},
        {"\u2013", "; it holds a typographic dash, so use a plain -"},
        {"\u2014", "; it holds a typographic dash, so use a plain -"},
    };
    for (size_t i = 0; i < ELEMENTSOF(strays); i++)
        if (strstr(text, strays[i][0]))
            return strays[i][1];
    return NULL;
}

bool has_stray_character(const char *text)
{
    return find_stray_character(text);
}

const char *stray_character_hint(const char *text)
{
    return strempty(find_stray_character(text));
}

/* What mlnx_qos, dcb and sysfs call the same things. */
static void offer_foreign_names(Nearest *nearest)
{
    static const char *const names[][2] = {
        {"dscp2prio", "dscp-map"},
        {"dscp-prio", "dscp-map"},
        {"dscp", "tos"},
        {"prio-pfc", "pfc"},
        {"cable_len", "cable-length"},
        {"tcbw", "ets.share"},
        {"ets.tcbw", "ets.share"},
        {"ratelimit", "ets.max-rate"},
        {"ets.ratelimit", "ets.max-rate"},
        {"buffer_size", "buffers.size"},
        {"prio2buffer", "buffers.prio-buffer"},
        {"traffic_class", "force-tos"},
        {"default_roce_tos", "tos"},
        {"cma_roce_tos", "tos"},
        {"roce_mode", "roce-version"},
        {"cnp_802p_prio", "ecn.cnp-priority"},
        {"interface", "match.name"},
        {"match.interface", "match.name"},
    };
    for (size_t i = 0; i < ELEMENTSOF(names); i++)
        offer_as(nearest, names[i][0], names[i][1]);
}

/* The key or heading that was probably meant, or NULL. */
static char *nearest_key(const char *name, bool in_rule)
{
    const KeyList *keys = vocabulary_keys(in_rule);
    AUTO_STRV headings = {0};
    Nearest nearest = {.wanted = name};

    VEC_FOREACH(key, keys) {
        nearest_offer(&nearest, (*key)->name);
        strv_take(&headings, xstrndup((*key)->name, strcspn((*key)->name, ".")));
    }
    VEC_FOREACH(heading, &headings)
        nearest_offer(&nearest, *heading);
    /* Written without its heading. */
    VEC_FOREACH(key, keys)
        for (const char *dot = (*key)->name; (dot = strchr(dot, '.')); dot++)
            offer_as(&nearest, dot + 1, (*key)->name);

    if (in_rule)
        offer_foreign_names(&nearest);
    else {
        nearest_offer(&nearest, "ports");
        nearest_offer(&nearest, "version");
    }
    return nearest.found ? xstrdup(nearest.found) : NULL;
}

/* The names that may follow "heading.". */
static char *list_below(const char *heading, bool in_rule)
{
    const KeyList *keys = vocabulary_keys(in_rule);
    AUTO_STRV names = {0};
    VEC_FOREACH(key, keys) {
        const char *rest = name_below((*key)->name, heading);
        AUTO_FREE char *name = rest ? xstrndup(rest, strcspn(rest, ".")) : NULL;
        if (name)
            strv_add_unique(&names, name);
    }
    return strv_join(&names, ", ");
}

char *unknown_key_hint(const char *name, bool in_rule)
{
    if (has_stray_character(name))
        return xstrdup(stray_character_hint(name));
    if (strpbrk(name, ":="))
        return xstrdup("; write \"key: value\", with a colon and a space");

    const char *dot = strrchr(name, '.');
    const char *last = dot ? dot + 1 : name;
    AUTO_FREE char *heading = xstrndup(name, dot ? (size_t)(dot - name) : 0);
    AUTO_FREE char *meant = nearest_key(name, in_rule);
    AUTO_FREE char *meant_in_rule = nearest_key(last, true);
    AUTO_FREE char *meant_at_top = nearest_key(last, false);
    AUTO_FREE char *siblings = list_below(heading, in_rule);

    if (!in_rule && streq_ptr(meant_in_rule, last))
        return xstrdup("; it belongs in a rule under \"ports\", so check the indentation");
    if (meant && !name_below(name, meant))
        return xasprintf("; did you mean \"%s\"?", meant);
    if (dot && streq_ptr(meant_in_rule, last))
        return xasprintf("; \"%s\" does not belong under \"%s\", so check the indentation", last, heading);
    if (!isempty(siblings))
        return xasprintf("; \"%s\" takes %s", heading, siblings);
    if (!in_rule)
        return xstrdup("; a file holds version, ports, host, health and daemon");
    if (meant_at_top)
        return xasprintf("; did you mean \"%s\", outside the rules?", meant_at_top);
    return xstrdup("; roce.yaml(5) lists the keys");
}
