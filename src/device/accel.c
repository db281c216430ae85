#include "roced/device/accel.h"

#include <inttypes.h>

#include "roced/device/vendor-tool.h"

const AccelField *accel_find(const AccelFields *fields, const char *name)
{
    VEC_FOREACH(field, fields)
        if (streq(field->name, name))
            return field;
    return NULL;
}

/* A selector is named after its field, with or without the field's _en. Newer ones lack the "_field". */
static bool is_supported(const AccelFields *all, const char *name)
{
    static const char *const suffixes[] = {"_field_select", "_select"};
    size_t stem = strlen(name) - (endswith(name, "_en") ? strlen("_en") : 0);

    for (size_t i = 0; i < ELEMENTSOF(suffixes); i++) {
        AUTO_FREE char *appended = xasprintf("%s%s", name, suffixes[i]);
        AUTO_FREE char *replaced = xasprintf("%.*s%s", (int)stem, name, suffixes[i]);
        const AccelField *selector = accel_find(all, appended) ?: accel_find(all, replaced);
        if (selector)
            return selector->value != 0;
    }
    return true;
}

int accel_parse(const char *output, AccelFields *ret)
{
    AUTO_ACCEL_FIELDS all = {0};
    AUTO_STRV lines = strv_split(output, "\r\n");
    VEC_FOREACH(line, &lines) {
        AUTO_STRV cells = strv_split(*line, " \t");
        AccelField field = {0};
        if (cells.count != 3 || !tool_word_valid(cells.items[0]) || !streq(cells.items[1], "|") ||
            parse_number(cells.items[2], 16, &field.value) < 0)
            continue;
        STRING_COPY(field.name, cells.items[0]);
        VEC_PUSH(&all, field);
    }
    if (all.count == 0)
        return -EBADMSG;

    *ret = (AccelFields){0};
    VEC_FOREACH(field, &all)
        if (!endswith(field->name, "_select") && is_supported(&all, field->name))
            VEC_PUSH(ret, *field);
    return 0;
}

int accel_get(const char *address, AccelFields *ret, char **error)
{
    AUTO_STRV arguments = strv_split("--reg_name ROCE_ACCL --get", " ");
    AUTO_TOOL_RUN run = {.tool = "reg", .address = address, .timeout = VENDOR_TOOL_TIMEOUT};
    int r = tool_run(&run, &arguments);
    if (r >= 0 && accel_parse(text_string(&run.child.output), ret) < 0)
        r = tool_run_garbled(&run);
    string_take(error, TAKE(run.error));
    return r;
}

int accel_set(const char *address, const AccelFields *fields, char **error)
{
    AUTO_TEXT assignments = {0};
    VEC_FOREACH(field, fields) {
        text_separate(&assignments, ",");
        text_addf(&assignments, "%s=%" PRIu64, field->name, field->value);
    }
    AUTO_STRV arguments = strv_split("--reg_name ROCE_ACCL --set", " ");
    strv_add(&arguments, text_string(&assignments));
    strv_add(&arguments, "--yes");

    AUTO_TOOL_RUN run = {.tool = "reg", .address = address, .timeout = VENDOR_TOOL_TIMEOUT};
    int r = tool_run(&run, &arguments);
    string_take(error, TAKE(run.error));
    return r;
}
