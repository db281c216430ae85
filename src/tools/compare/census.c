#include "roced/tools/compare/census.h"

#include <fnmatch.h>

#include "roced/tools/compare/index.h"

/* The first of Census.values, which every host has until it gives another. */
#define VALUE_NULL 0

/* One key of one port: a value's number for each host that has the port, in their order. */
typedef struct Column {
    size_t key;
    VEC(uint32_t) values;
    /* The next host mostly gives this very object again, which then need not be looked up. */
    json_object *latest;
    uint32_t latest_number;
} Column;

typedef struct CensusPort {
    bool ignored;
    VEC(size_t) hosts;
    VEC(Column) columns;
} CensusPort;

struct Census {
    const Strv *ignored;
    VEC(CensusHost) hosts;
    Index port_names, keys, spellings; /* the host's own keys are those of the port "" */
    VEC(CensusPort) ports;
    VEC(bool) key_ignored;
    VEC(json_object *) values;

    CensusPort *current; /* NULL while values are dropped */
    size_t next_column;
};

Census *census_new(const Strv *ignored)
{
    Census *census = NEW(Census);
    census->ignored = ignored;
    index_add(&census->spellings, "");
    VEC_PUSH(&census->values, NULL);
    return census;
}

Census *census_free(Census *census)
{
    VEC_FOREACH(host, &census->hosts) {
        free(host->hostname);
        free(host->file);
    }
    VEC_FOREACH(port, &census->ports) {
        VEC_FOREACH(column, &port->columns) {
            VEC_FREE(&column->values);
            json_object_put(column->latest);
        }
        VEC_FREE(&port->columns);
        VEC_FREE(&port->hosts);
    }
    VEC_FOREACH(value, &census->values)
        json_object_put(*value);
    VEC_FREE(&census->hosts);
    VEC_FREE(&census->ports);
    VEC_FREE(&census->key_ignored);
    VEC_FREE(&census->values);
    index_done(&census->port_names);
    index_done(&census->keys);
    index_done(&census->spellings);
    free(census);
    return NULL;
}

static bool is_ignored(const Census *census, const char *name)
{
    VEC_FOREACH(pattern, census->ignored)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

void census_add_host(Census *census, const char *hostname, const char *file)
{
    VEC_PUSH(&census->hosts, (CensusHost){xstrdup(hostname), xstrdup(file)});
    census->current = NULL;
}

void census_add_port(Census *census, const char *name)
{
    size_t number = index_add(&census->port_names, strempty(name)), host = census->hosts.count - 1;
    if (number == census->ports.count)
        VEC_PUSH(&census->ports, (CensusPort){.ignored = name && is_ignored(census, name)});

    CensusPort *port = &census->ports.items[number];
    bool repeated = port->hosts.count > 0 && port->hosts.items[port->hosts.count - 1] == host;
    census->current = port->ignored || repeated ? NULL : port;
    census->next_column = 0;
    if (census->current)
        VEC_PUSH(&port->hosts, host);
}

/* Hosts mostly give their keys in one order, so the search begins after the last one found. */
static Column *column_of(Census *census, size_t key)
{
    CensusPort *port = census->current;
    for (size_t tried = 0; tried < port->columns.count; tried++) {
        Column *column = &port->columns.items[census->next_column++ % port->columns.count];
        if (column->key == key)
            return column;
    }
    return VEC_PUSH(&port->columns, (Column){key});
}

/* The same for equal values, also if a tool has put an object's members in another order. */
static void spell(Text *text, json_object *value)
{
    if (!json_object_is_type(value, json_type_object)) {
        text_add(text, json_compact(value));
        return;
    }

    AUTO_STRV names = {0};
    json_object_object_foreach(value, member, unused) {
        (void)unused;
        strv_add(&names, member);
    }
    strv_sort(&names);
    text_add(text, "{");
    VEC_FOREACH(name, &names) {
        text_addf(text, "%zu:%s", strlen(*name), *name);
        spell(text, json_get(value, *name));
        text_add(text, ",");
    }
    text_add(text, "}");
}

static uint32_t number_of(Census *census, json_object *value)
{
    AUTO_TEXT spelling = {0};
    spell(&spelling, value);
    size_t number = index_add(&census->spellings, text_string(&spelling));
    if (number == census->values.count)
        VEC_PUSH(&census->values, json_object_get(value));
    return (uint32_t)number;
}

void census_add_value(Census *census, const char *key, json_object *value)
{
    if (!census->current || !value)
        return;
    size_t number = index_add(&census->keys, key);
    if (number == census->key_ignored.count)
        VEC_PUSH(&census->key_ignored, is_ignored(census, key));
    if (census->key_ignored.items[number])
        return;

    Column *column = column_of(census, number);
    while (column->values.count < census->current->hosts.count)
        VEC_PUSH(&column->values, VALUE_NULL);
    if (value != column->latest) {
        json_object_put(column->latest);
        column->latest = json_object_get(value);
        column->latest_number = number_of(census, value);
    }
    column->values.items[column->values.count - 1] = column->latest_number;
}

size_t census_host_count(const Census *census)
{
    return census->hosts.count;
}

static bool is_usual(const Census *census, const CensusPort *port)
{
    return 2 * port->hosts.count >= census->hosts.count;
}

bool census_port_is_usual(const Census *census, const char *name)
{
    size_t number = isempty(name) ? SIZE_MAX : index_find(&census->port_names, name);
    return number != SIZE_MAX && is_usual(census, &census->ports.items[number]);
}

size_t census_usual_ports(const Census *census)
{
    size_t count = 0;
    VEC_FOREACH(name, &census->port_names.strings)
        count += census_port_is_usual(census, *name);
    return count;
}

static uint32_t value_at(const Column *column, size_t row)
{
    return row < column->values.count ? column->values.items[row] : VALUE_NULL;
}

/* counts has a zero for each value, before and after. */
static uint32_t commonest(const Column *column, size_t rows, size_t *counts)
{
    uint32_t best = value_at(column, 0);
    for (size_t row = 0; row < rows; row++)
        counts[value_at(column, row)]++;
    for (size_t row = 0; row < rows; row++)
        if (counts[value_at(column, row)] > counts[best])
            best = value_at(column, row);
    for (size_t row = 0; row < rows; row++)
        counts[value_at(column, row)] = 0;
    return best;
}

static void find_odd_values(const Census *census, const CensusPort *port, const Column *column,
                            size_t *counts, Difference *difference)
{
    uint32_t usual = commonest(column, port->hosts.count, counts);
    difference->key = census->keys.strings.items[column->key];
    difference->usual = census->values.items[usual];
    for (size_t row = 0; row < port->hosts.count; row++)
        if (value_at(column, row) != usual)
            VEC_PUSH(&difference->odd, (OddHost){&census->hosts.items[port->hosts.items[row]],
                                                 census->values.items[value_at(column, row)]});
}

static void find_odd_presence(const Census *census, const CensusPort *port, json_object *const truth[2],
                              Difference *difference)
{
    difference->key = KEY_PRESENT;
    difference->usual = truth[is_usual(census, port)];
    if (!is_usual(census, port)) {
        VEC_FOREACH(host, &port->hosts)
            VEC_PUSH(&difference->odd, (OddHost){&census->hosts.items[*host], truth[true]});
        return;
    }
    for (size_t host = 0, row = 0; host < census->hosts.count; host++)
        if (row < port->hosts.count && port->hosts.items[row] == host)
            row++;
        else
            VEC_PUSH(&difference->odd, (OddHost){&census->hosts.items[host], truth[false]});
}

static bool hand_over(Difference *difference, DifferenceHandler handler, void *userdata)
{
    bool any = difference->odd.count > 0;
    if (any)
        handler(difference, userdata);
    VEC_FREE(&difference->odd);
    return any;
}

size_t census_differences(const Census *census, DifferenceHandler handler, void *userdata)
{
    AUTO_FREE size_t *counts = xcalloc(census->values.count, sizeof(*counts));
    AUTO_JSON *no = must(json_object_new_boolean(false));
    AUTO_JSON *yes = must(json_object_new_boolean(true));
    AUTO_STRV names = strv_copy(&census->port_names.strings);
    strv_sort(&names);

    size_t found = 0;
    VEC_FOREACH(name, &names) {
        const CensusPort *port = &census->ports.items[index_find(&census->port_names, *name)];
        Difference difference = {.port = isempty(*name) ? NULL : *name};
        if (difference.port && !is_ignored(census, KEY_PRESENT) && !port->ignored)
            find_odd_presence(census, port, (json_object *[]){no, yes}, &difference);
        found += hand_over(&difference, handler, userdata);

        VEC_FOREACH(column, &port->columns) {
            find_odd_values(census, port, column, counts, &difference);
            found += hand_over(&difference, handler, userdata);
        }
    }
    return found;
}
