/* The steps that write /etc/roce. Each tells the oracle's model the same in its own terms. */
#include <sys/stat.h>

#include "oracle/model.h"
#include "script/script.h"

typedef struct Pair {
    char name[24], value[80];
} Pair;

typedef struct Draft {
    size_t count;
    Pair pairs[MOST_WORDS];
} Draft;

static Draft drafts[RULES];

void configure_reset(void)
{
    memset(drafts, 0, sizeof(drafts));
}

static void write_value(FILE *file, const Pair *pair)
{
    const char *quote = strchr("[{", pair->value[0]) ? "" : "\"";
    fprintf(file, "    %s: %s", pair->name, quote);
    for (const char *at = pair->value; *at; at++) {
        fputc(*at, file);
        if (!*quote && *at == ':')
            fputc(' ', file);
    }
    fprintf(file, "%s\n", quote);
}

static void write_rule(size_t slot)
{
    const Draft *draft = &drafts[slot];
    ModelRule *rule = &model_on_disk.rules[slot];
    char *text = NULL, name = (char)('a' + slot);
    size_t size = 0;
    FILE *file = sim_need(open_memstream(&text, &size));
    bool optional = true;

    *rule = (ModelRule){0};
    fprintf(file, "ports:\n  %c:\n", name);
    for (const Pair *pair = draft->pairs; pair < draft->pairs + draft->count; pair++) {
        if (!model_rule_set(rule, pair->name, pair->value))
            script_reject(pair->name);
        write_value(file, pair);
        optional &= !same(pair->name, "min-ports");
    }
    if (optional)
        fputs("    min-ports: 0\n", file);
    fclose(file);

    if (draft->count > 0)
        vfs_put(text, "/etc/roce/50-%c.yaml", name);
    else
        vfs_remove(vfs_find("/etc/roce/50-%c.yaml", name));
    free(text);
    model_on_disk.edition++;
}

static size_t slot_of(const char *word)
{
    if (!word || word[0] < 'a' || word[0] >= 'a' + RULES || word[1])
        script_reject(word);
    return word[0] - 'a';
}

void configure_edit(char **words)
{
    size_t slot = slot_of(words[0]);
    Draft *draft = &drafts[slot];
    for (words++; *words; words++) {
        const char *value = script_value(*words);
        Pair *pair = draft->pairs;
        while (pair < draft->pairs + draft->count && !same(pair->name, *words))
            pair++;
        if (pair == draft->pairs + MOST_WORDS)
            script_reject(*words);
        draft->count += pair == draft->pairs + draft->count;
        SET_TEXT(pair->name, "%s", *words);
        SET_TEXT(pair->value, "%s", value);
    }
    write_rule(slot);
}

void configure_rule(char **words)
{
    drafts[slot_of(words[0])].count = 0;
    configure_edit(words);
}

void configure_poll(char **words)
{
    char text[64];
    model_on_disk.poll = script_time(words[0]);
    model_on_disk.has_poll_file = true;
    model_on_disk.edition++;
    SET_TEXT(text, "daemon: {poll-interval: %s}\n", words[0]);
    vfs_put(text, "/etc/roce/10-daemon.yaml");
}

void configure_health(char **words)
{
    char text[256] = "";
    for (size_t used = 0; *words && used < sizeof(text); words++) {
        const char *value = script_value(*words);
        used += (size_t)snprintf(text + used, sizeof(text) - used, "health.%s: %s\n", *words, value);
    }
    model_on_disk.edition++;
    vfs_put(text, "/etc/roce/20-health.yaml");
}

/* A fleet's rules for other hosts: within the limits as written, and far more nodes when written out. */
static void write_bulk(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = sim_need(open_memstream(&text, &size));
    fputs("ports:\n", file);
    for (unsigned i = 0; i < 2000; i++)
        fprintf(file,
                "  node%u:\n    match: {host: node%u}\n    min-ports: 0\n    ets:\n"
                "      prio-tc: 0,0,0,1,0,0,2,0\n      share: 50,50,0,0,0,0,0,0\n"
                "      tsa: ets,ets,strict,strict,strict,strict,strict,strict\n"
                "    buffers:\n      prio-buffer: 0,0,0,1,0,0,0,0\n",
                i, i);
    fclose(file);
    vfs_put(text, "/etc/roce/60-fleet.yaml");
    free(text);
}

void configure_files(char **words)
{
    static const char extra[] = "/etc/roce/90-extra.yaml", harmless[] = "version: 1\n";
    const char *how = words[0] ? words[0] : "";
    vfs_remove(vfs_find(extra));
    vfs_remove(vfs_find("/etc/roce/60-fleet.yaml"));
    model_on_disk.has_bulk_file = same(how, "bulky");
    model_on_disk.unacceptable = !same(how, "fine") && !model_on_disk.has_bulk_file;

    if (same(how, "broken")) {
        vfs_put("ports: {a: {pcf: [3]}}\n", extra);
    } else if (same(how, "writable")) {
        vfs_put(harmless, extra)->mode |= S_IWOTH;
    } else if (same(how, "detoured")) {
        /* The file and the folders above it are root's, but a user can move a link on the way. */
        vfs_put(harmless, "/srv/releases/1/roce.yaml");
        vfs_link("/srv/releases/1", "/srv/deploy/current")->parent->uid = 65534;
        vfs_link("/srv/deploy/current/roce.yaml", extra);
    } else if (model_on_disk.has_bulk_file) {
        write_bulk();
    } else if (!same(how, "fine")) {
        script_reject(how);
    }
}
