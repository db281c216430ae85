/* The output is stored as the last good configuration, so every release must be able to read it back. */
#include "roced/config/print.h"

#include <ctype.h>
#include <strings.h>

#include "roced/config/order.h"
#include "roced/config/vocabulary.h"

#define INDENT 2

/* An entry, and the YAML document that it is printed in. */
typedef struct Line {
    const Entry *entry;
    unsigned document;
} Line;

typedef VEC(Line) Lines;

static bool can_be_plain(const char *text)
{
    if (isempty(text) || strcasecmp(text, "null") == 0 ||
        !(isalnum((unsigned char)text[0]) || text[0] == '/'))
        return false;
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_./-@", *at))
            return false;
    return true;
}

/* The length of a character that YAML takes for a line break or does not allow, else 0. */
static size_t needs_escape(const unsigned char *at, unsigned *ret_code)
{
    *ret_code = at[0];
    if (at[0] < 0x20 || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) {
        *ret_code = at[1];
        return 2;
    }
    if ((at[0] & 0xf0) != 0xe0 || !at[1] || !at[2])
        return 0;
    *ret_code = (at[0] & 0x0fU) << 12 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    return *ret_code == 0x2028 || *ret_code == 0x2029 || *ret_code == 0xfeff || *ret_code >= 0xfffe ? 3 : 0;
}

static void add_scalar(Text *text, const char *scalar)
{
    if (can_be_plain(scalar)) {
        text_add(text, scalar);
        return;
    }

    text_add(text, "\"");
    for (const char *at = scalar; *at;) {
        unsigned code;
        size_t length = needs_escape((const unsigned char *)at, &code);
        /* Older releases refuse a bare "%TAG" after a wide character. */
        if (length > 0 || startswith(at, "%TAG"))
            text_addf(text, code > UINT8_MAX ? "\\u%04x" : "\\x%02x", code);
        else
            text_addf(text, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
        at += MAX(length, 1U);
    }
    text_add(text, "\"");
}

static void add_list(Text *text, const char *joined)
{
    AUTO_STRV items = strv_split(joined, " ");
    text_add(text, items.count == 1 ? "" : "[");
    VEC_FOREACH(item, &items) {
        text_add(text, item == items.items ? "" : ", ");
        add_scalar(text, *item);
    }
    text_add(text, items.count == 1 ? "" : "]");
}

/* Entries that equal the default stay, since some drivers get only those that are named. */
static void add_dscp_map(Text *text, const Entry *entry)
{
    AUTO_TEXT pairs = {0};
    for (unsigned first = 0, last; first < DSCPS; first = last + 1) {
        last = first;
        if (!(entry->dscps >> first & 1))
            continue;
        while (last + 1 < DSCPS && (entry->dscps >> (last + 1) & 1) &&
               entry->value.map[last + 1] == entry->value.map[first])
            last++;

        text_separate(&pairs, ", ");
        text_addf(&pairs, "%u", first);
        if (last > first)
            text_addf(&pairs, "-%u", last);
        text_addf(&pairs, ": %u", entry->value.map[first]);
    }
    text_addf(text, "{%s}", text_string(&pairs));
}

char *entry_format(const Entry *entry)
{
    AUTO_TEXT text = {0};
    if (entry->null)
        text_add(&text, "null");
    else if (entry->key->type == TYPE_TEXT)
        add_scalar(&text, entry->value.text);
    else if (entry->key->type == TYPE_LIST)
        add_list(&text, entry->value.text);
    else if (entry->key->type == TYPE_DSCP_MAP)
        add_dscp_map(&text, entry);
    else if (entry->key->type == TYPE_PRIORITIES &&
             (entry->value.number == 0 || entry->value.number == UINT8_MAX))
        text_add(&text, entry->value.number ? "all" : "none");
    else
        return value_format(entry->key, &entry->value);
    return text_take(&text);
}

/* The keys from the top of the document down to the entry. A member's name stays in one piece. */
static Strv path_of(const Entry *entry)
{
    Strv path = {0};
    if (entry->rule->name) {
        strv_add(&path, "ports");
        strv_add(&path, entry->rule->name);
    }

    AUTO_STRV parts = strv_split(entry->key->name, ".");
    VEC_FOREACH(part, &parts)
        strv_add(&path, *part);
    const char *member = key_member(entry->key, entry->name);
    if (member)
        strv_add(&path, member);
    return path;
}

/* previous is the path of the entry above, and becomes this one's. */
static void add_entry(Text *text, const Entry *entry, Strv *previous)
{
    Strv path = path_of(entry);
    AUTO_FREE char *value = entry_format(entry);

    size_t level = 0;
    while (level + 1 < path.count && level < previous->count &&
           streq(path.items[level], previous->items[level]))
        level++;
    for (; level < path.count; level++) {
        text_addf(text, "%*s", (int)level * INDENT, "");
        add_scalar(text, path.items[level]);
        text_add(text, level + 1 < path.count ? ":\n" : ": ");
    }
    text_addf(text, "%s\n", value);

    strv_done(previous);
    *previous = path;
}

static int compare_by_name(const void *left, const void *right)
{
    return entry_compare(((const Line *)left)->entry, ((const Line *)right)->entry);
}

static int compare_by_layer(const void *left, const void *right)
{
    return COMPARE(((const Line *)left)->entry->layer, ((const Line *)right)->entry->layer);
}

static int compare_for_print(const void *left, const void *right)
{
    const Line *a = left, *b = right;
    const char *a_rule = a->entry->rule->name, *b_rule = b->entry->rule->name;
    return COMPARE(a->document, b->document)
               ?: COMPARE(!a_rule, !b_rule) ?: strcmp(strempty(a_rule), strempty(b_rule)) ?: compare_by_name(a, b);
}

/* lines are those of one key, by name. */
static bool precedence_matters(const Line *lines, size_t count)
{
    if (!lines->entry->rule->name || key_is_of_rule(lines->entry->key))
        return false;

    for (size_t i = 1; i < count; i++) {
        const Entry *a = lines[i - 1].entry, *b = lines[i].entry;
        if (streq(a->name, b->name) ? !entries_agree(a, b) || a->dscps != b->dscps : entry_clears_family(a))
            return true;
    }
    return false;
}

/* Between rules the later file wins, and within a file they conflict. A later document counts as a later
 * file, so a key on which rules differ gets one document for each layer that writes it. */
static void assign_documents(Lines *lines)
{
    VEC_SORT(lines, compare_by_name);
    for (size_t start = 0, end; start < lines->count; start = end) {
        Line *run = lines->items + start;
        for (end = start; end < lines->count && lines->items[end].entry->key == run->entry->key;)
            end++;
        if (!precedence_matters(run, end - start))
            continue;

        qsort(run, end - start, sizeof(*run), compare_by_layer);
        for (size_t i = 1; i < end - start; i++)
            run[i].document = run[i - 1].document + (run[i].entry->layer != run[i - 1].entry->layer);
    }
}

static void add_lines(Lines *lines, const Rule *rule)
{
    VEC_FOREACH(entry, &rule->entries)
        if (!streq(entry->name, "min-ports") || entry->value.number != 1)
            VEC_PUSH(lines, (Line){entry});
}

char *config_to_yaml(const Config *config)
{
    Lines lines = {0};
    VEC_FOREACH(rule, &config->rules)
        add_lines(&lines, *rule);
    add_lines(&lines, &config->global);
    assign_documents(&lines);
    VEC_SORT(&lines, compare_for_print);

    AUTO_TEXT text = {0};
    AUTO_STRV previous = {0};
    text_add(&text, "version: 1\n");
    VEC_FOREACH(line, &lines) {
        if (line > lines.items && line->document != line[-1].document) {
            text_add(&text, "---\n");
            strv_done(&previous);
            previous = (Strv){0};
        }
        add_entry(&text, line->entry, &previous);
    }
    VEC_FREE(&lines);
    return text_take(&text);
}
