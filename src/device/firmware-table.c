/* The table that mstconfig prints, and the values in it. */
#include <inttypes.h>

#include "roced/device/firmware.h"

typedef struct Columns {
    bool factory, current;
} Columns;

void firmware_table_done(FirmwareTable *table)
{
    VEC_FREE(&table->parameters);
    table->partial = false;
}

/* Column widths change between releases, and a value that fills its column has no space after it. */
static Strv split_row(const char *line)
{
    Strv fields = {0};
    while (*(line += strspn(line, " \t"))) {
        size_t length = strcspn(line, " \t)");
        length += line[length] == ')';
        strv_take(&fields, xstrndup(line, length));
        line += length;
    }
    return fields;
}

static int parse_integer(const char *text, uint64_t *ret)
{
    return parse_number(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, ret);
}

static FirmwareValue parse_value(char *text)
{
    FirmwareValue value = {0};
    char *open = strrchr(text, '(');
    if (open && endswith(open, ")")) {
        open[strlen(open) - 1] = 0;
        *open = 0;
        value.has_number = parse_integer(open + 1, &value.number) >= 0;
        STRING_COPY(value.label, text);
    } else if (parse_integer(text, &value.number) >= 0)
        value.has_number = true;
    else if (!streq(text, "N/A"))
        STRING_COPY(value.label, text);
    return value;
}

static void parse_row(const char *line, Columns columns, FirmwareTable *table)
{
    AUTO_STRV fields = split_row(line + (line[0] == '*'));
    FirmwareParameter parameter = {.read_only = fields.count > 0 && streq(fields.items[0], "RO")};
    size_t at = parameter.read_only;
    if (fields.count != at + 2 + columns.factory + columns.current)
        return;

    STRING_COPY(parameter.name, fields.items[at++]);
    if (columns.factory)
        parameter.factory = parse_value(fields.items[at++]);
    if (columns.current)
        parameter.current = parse_value(fields.items[at++]);
    parameter.next_boot = parse_value(fields.items[at]);
    VEC_PUSH(&table->parameters, parameter);
}

int firmware_table_parse(const char *output, FirmwareTable *table)
{
    size_t before = table->parameters.count;
    bool in_table = false;
    Columns columns = {0};

    AUTO_STRV lines = strv_split(output, "\r\n");
    VEC_FOREACH(line, &lines) {
        if (strstr(*line, "Failed to query some")) {
            table->partial = true;
            in_table = false;
        } else if (startswith(*line, "Configurations:")) {
            in_table = endswith(strip(*line), "Next Boot");
            columns = (Columns){.factory = strstr(*line, "Default"), .current = strstr(*line, "Current")};
        } else if (in_table && strchr(" *", (*line)[0])) /* footers start in the first column */
            parse_row(*line, columns, table);
    }
    return table->parameters.count > before ? 0 : -EBADMSG;
}

const FirmwareParameter *firmware_table_find(const FirmwareTable *table, const char *name)
{
    VEC_FOREACH(parameter, &table->parameters)
        if (strcasecmp(parameter->name, name) == 0)
            return parameter;
    return NULL;
}

static bool is_boolean(const FirmwareValue *value)
{
    return streq(value->label, "True") || streq(value->label, "False");
}

/* The number that want stands for on a parameter with this value. OFF is also a label, of any number. */
static int wanted_number(const FirmwareValue *value, const char *want, uint64_t *ret)
{
    if (parse_truth(want) < 0 || (value->label[0] && !is_boolean(value)))
        return parse_integer(want, ret);
    *ret = (uint64_t)parse_truth(want);
    return 0;
}

/* A YAML 1.1 tool that rewrites a file turns the labels OFF and ON into false and true. */
static const char *wanted_label(const char *want)
{
    if (strcasecmp(want, "false") == 0)
        return "OFF";
    return strcasecmp(want, "true") == 0 ? "ON" : want;
}

bool firmware_value_is(const FirmwareValue *value, const char *want)
{
    uint64_t number = 0;
    if (wanted_number(value, want, &number) >= 0)
        return value->has_number && value->number == number;
    return strcasecmp(value->label, want) == 0 ||
           (parse_truth(want) >= 0 && parse_truth(want) == parse_truth(value->label));
}

static bool is_known(const FirmwareValue *value)
{
    return value->has_number || value->label[0];
}

FirmwareStatus firmware_compare(const FirmwareParameter *parameter, const char *want)
{
    if (!firmware_value_is(&parameter->next_boot, want))
        return FIRMWARE_DIFFERS;
    if (is_known(&parameter->current) && !firmware_value_is(&parameter->current, want))
        return FIRMWARE_RESET_PENDING;
    return FIRMWARE_OK;
}

char *firmware_value_format(const FirmwareValue *value, const char *like)
{
    uint64_t number = 0;
    if (!is_known(value))
        return NULL;
    if (value->has_number && (!value->label[0] || parse_integer(like, &number) >= 0))
        return xasprintf("%" PRIu64, value->number);
    if (is_boolean(value))
        return xstrdup(value->number ? "true" : "false");
    return xstrdup(value->label);
}

char *firmware_assignment(const FirmwareParameter *parameter, const char *want)
{
    uint64_t number = 0;
    if (wanted_number(&parameter->next_boot, want, &number) >= 0)
        return xasprintf("%s=%" PRIu64, parameter->name, number);
    return xasprintf("%s=%s", parameter->name, wanted_label(want));
}
