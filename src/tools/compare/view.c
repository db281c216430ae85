#include "roced/tools/compare/view.h"

#include "roced/base/digest.h"
#include "roced/cli/output.h"
#include "roced/settings/value.h"
#include "roced/tools/compare/index.h"

#define HOSTS_SHOWN 4
#define PORTS_SHOWN 2

/* The first few of some names, and their number. */
typedef struct Sample {
    Text names;
    size_t count;
} Sample;

typedef struct OddRow {
    char *key, *usual, *value;
    Sample hosts, ports;
    size_t usual_ports;
} OddRow;

typedef struct OddRows {
    const Census *census;
    Index identities;
    VEC(OddRow) rows;
    Index odd_files;
} OddRows;

static void sample_add(Sample *sample, const char *name, size_t limit)
{
    if (sample->count++ < limit) {
        text_separate(&sample->names, ", ");
        text_add(&sample->names, name);
    }
}

static char *sample_format(const Sample *sample, size_t limit)
{
    const char *names = text_string(&sample->names);
    return sample->count > limit ? xasprintf("%s and %zu more", names, sample->count - limit)
                                 : xstrdup(names);
}

static char *format_value(json_object *value)
{
    return value ? value_json_format(value) : xstrdup("unknown");
}

static void add_row(OddRows *rows, const Difference *difference, const char *value,
                    const OddHost *const *hosts, size_t count)
{
    /* A digest stands for the hosts, of which there may be thousands. */
    uint64_t digest = DIGEST_START;
    for (size_t i = 0; i < count; i++)
        digest = digest_number(digest, index_add(&rows->odd_files, hosts[i]->host->file));

    AUTO_FREE char *usual = format_value(difference->usual);
    AUTO_FREE char *identity =
        xasprintf("%s\n%s\n%s\n%zu %ju", difference->key, usual, value, count, (uintmax_t)digest);
    size_t number = index_add(&rows->identities, identity);
    if (number == rows->rows.count) {
        OddRow *row = VEC_PUSH(&rows->rows, (OddRow){xstrdup(difference->key), TAKE(usual), xstrdup(value)});
        for (size_t i = 0; i < count; i++)
            sample_add(&row->hosts, hosts[i]->host->hostname, HOSTS_SHOWN);
    }

    OddRow *row = &rows->rows.items[number];
    sample_add(&row->ports, difference->port ?: "(host)", PORTS_SHOWN);
    row->usual_ports += census_port_is_usual(rows->census, difference->port);
}

static void collect(const Difference *difference, void *userdata)
{
    AUTO_INDEX values = {0};
    VEC(VEC(const OddHost *)) groups = {0};
    VEC_FOREACH(odd, &difference->odd) {
        AUTO_FREE char *value = format_value(odd->value);
        size_t number = index_add(&values, value);
        while (groups.count <= number)
            VEC_PUSH(&groups, {0});
        VEC_PUSH(&groups.items[number], odd);
    }

    VEC_FOREACH(group, &groups) {
        add_row(userdata, difference, values.strings.items[group - groups.items], group->items, group->count);
        VEC_FREE(group);
    }
    VEC_FREE(&groups);
}

/* The rarest first, since those are what is looked for. */
static int compare_rows(const void *left, const void *right)
{
    const OddRow *a = left, *b = right;
    if (a->hosts.count != b->hosts.count)
        return a->hosts.count < b->hosts.count ? -1 : 1;
    int order = strverscmp(text_string(&a->hosts.names), text_string(&b->hosts.names));
    if (order == 0)
        order = strcmp(a->key, b->key);
    return order != 0 ? order : strverscmp(text_string(&a->ports.names), text_string(&b->ports.names));
}

static void print_rows(OddRows *rows)
{
    size_t usual_ports = census_usual_ports(rows->census);
    AUTO_TABLE *table = table_new("HOSTS", "PORTS", "KEY", "IS", "USUAL", NULL);
    qsort(rows->rows.items, rows->rows.count, sizeof(OddRow), compare_rows);
    VEC_FOREACH(odd, &rows->rows) {
        AUTO_FREE char *hosts = sample_format(&odd->hosts, HOSTS_SHOWN),
                       *ports = sample_format(&odd->ports, PORTS_SHOWN);
        bool on_all = usual_ports > 1 && odd->usual_ports == usual_ports && odd->ports.count == usual_ports;
        Row *row = table_row(table);
        row_set(row, 0, COLOUR_NONE, "%s", hosts);
        row_set(row, 1, COLOUR_NONE, "%s", on_all ? "all" : ports);
        row_set(row, 2, COLOUR_NONE, "%s", odd->key);
        row_set(row, 3, COLOUR_WARN, "%s", odd->value);
        row_set(row, 4, COLOUR_GOOD, "%s", odd->usual);
    }
    table_print(table);
}

size_t compare_print_text(const Census *census)
{
    OddRows rows = {census};
    size_t found = census_differences(census, collect, &rows), hosts = census_host_count(census);
    size_t odd = rows.odd_files.strings.count;
    if (rows.rows.count > 0) {
        print_rows(&rows);
        printf("\n%zu of %zu hosts %s.\n", odd, hosts, odd == 1 ? "differs" : "differ");
    } else if (hosts > 1) {
        printf("All %zu hosts are alike.\n", hosts);
    }

    VEC_FOREACH(row, &rows.rows) {
        free(row->key);
        free(row->usual);
        free(row->value);
        text_done(&row->hosts.names);
        text_done(&row->ports.names);
    }
    VEC_FREE(&rows.rows);
    index_done(&rows.identities);
    index_done(&rows.odd_files);
    return found;
}

static void print_difference(const Difference *difference, void *is_first)
{
    AUTO_JSON *object = json_new_object();
    json_set_string(object, "port", difference->port);
    json_set_string(object, "key", difference->key);
    json_set(object, "usual", json_object_get(difference->usual));
    json_object *list = json_set(object, "odd", json_new_array());
    VEC_FOREACH(odd, &difference->odd) {
        json_object *entry = json_push(list, json_new_object());
        json_set_string(entry, "hostname", odd->host->hostname);
        json_set(entry, "value", json_object_get(odd->value));
        json_set_string(entry, "file", odd->host->file);
    }
    printf("%s\n    %s", TAKE(*(bool *)is_first) ? "" : ",", json_compact(object));
}

/* In pieces: for a fleet of two kinds of host, the whole would take gigabytes as objects. */
size_t compare_print_json(const Census *census, json_object *unreadable)
{
    printf("{\n  \"hosts\": %zu,\n  \"unreadable\": %s,\n  \"differences\": [", census_host_count(census),
           json_compact(unreadable));
    size_t found = census_differences(census, print_difference, &(bool){true});
    puts(found > 0 ? "\n  ]\n}" : "]\n}");
    return found;
}
