#include "roced/config/diagnostic.h"

#include "roced/config/order.h"

#define DIAGNOSTICS_MAX 100
#define MESSAGE_MAX 1000
/* How many bytes of a long line are shown on each side of the caret. */
#define EXCERPT_REACH 100

static void diagnostic_done(Diagnostic *diagnostic)
{
    free(diagnostic->file);
    free(diagnostic->message);
    free(diagnostic->excerpt);
}

void diagnostics_done(Diagnostics *diagnostics)
{
    VEC_FOREACH(diagnostic, diagnostics)
        diagnostic_done(diagnostic);
    VEC_FREE(diagnostics);
}

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static bool breaks_line(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* The CR of a CRLF does not count. */
static bool ends_line(const char *text)
{
    return text[0] == '\n' || (text[0] == '\r' && text[1] != '\n');
}

Place place_of_offset(const char *file, const char *text, size_t offset)
{
    Place place = {file, 1, 1};
    for (size_t i = 0; i < offset; i++)
        if (ends_line(text + i))
            place = (Place){file, place.line + 1, 1};
        else if (!continues_character(text[i]))
            place.column++;
    return place;
}

size_t offset_of_place(Place place, const char *text, size_t size)
{
    size_t offset = 0;
    for (unsigned line = 1; line < place.line && offset < size; offset++)
        line += ends_line(text + offset);
    for (unsigned column = 1; column < place.column && offset < size && !breaks_line(text[offset]); column++)
        do
            offset++;
        while (offset < size && continues_character(text[offset]));
    return offset;
}

void diagnostic_quote(Diagnostic *diagnostic, const char *text, size_t size)
{
    size_t at = offset_of_place((Place){NULL, diagnostic->line, diagnostic->column}, text, size);
    size_t start = at, end = at;

    while (start > 0 && !breaks_line(text[start - 1]) && at - start < EXCERPT_REACH)
        start--;
    while (start < at && continues_character(text[start]))
        start++;
    while (end < size && !breaks_line(text[end]) && end - at < EXCERPT_REACH)
        end++;
    while (end > at && end < size && continues_character(text[end]))
        end--;

    if (end == start || memchr(text + start, 0, end - start))
        return;
    string_take(&diagnostic->excerpt, xstrndup(text + start, end - start));
    diagnostic->caret = at - start;
}

char *diagnostic_summary(const Diagnostic *diagnostic)
{
    AUTO_TEXT text = {0};
    if (diagnostic->file) {
        text_add(&text, diagnostic->file);
        if (diagnostic->line > 0)
            text_addf(&text, ":%u:%u", diagnostic->line, diagnostic->column);
        text_add(&text, ": ");
    }
    text_addf(&text, "%s: %s", diagnostic->warning ? "warning" : "error", diagnostic->message);
    return printable(text_string(&text));
}

static void format_excerpt(Text *text, const Diagnostic *diagnostic)
{
    AUTO_FREE char *line = printable(diagnostic->excerpt);
    AUTO_FREE char *raw_lead = xstrndup(diagnostic->excerpt, diagnostic->caret);
    AUTO_FREE char *lead = printable(raw_lead);

    int width = 0;
    for (const char *byte = lead; *byte; byte++)
        width += !continues_character(*byte);
    text_addf(text, "    %s\n    %*s^\n", line, width, "");
}

char *diagnostics_format(const Diagnostics *diagnostics)
{
    AUTO_TEXT text = {0};
    VEC_FOREACH(diagnostic, diagnostics) {
        AUTO_FREE char *summary = diagnostic_summary(diagnostic);
        text_addf(&text, "%s\n", summary);
        if (diagnostic->excerpt)
            format_excerpt(&text, diagnostic);
    }
    return text_take(&text);
}

/* What an alias repeats is reported once. */
static bool is_known(const Reporter *reporter, Place place, const char *message)
{
    VEC_FOREACH(known, &reporter->found)
        if (known->line == place.line && known->column == place.column &&
            streq_ptr(known->file, place.file) && streq(known->message, message))
            return true;
    return false;
}

PRINTF_LIKE(4, 0)
static void report(Reporter *reporter, bool warning, Place place, const char *format, va_list arguments)
{
    size_t *count = warning ? &reporter->warnings : &reporter->errors;
    if (*count >= DIAGNOSTICS_MAX)
        return;

    AUTO_FREE char *message = xvasprintf(format, arguments);
    if (strlen(message) > MESSAGE_MAX)
        string_take(&message, xasprintf("%.*s...", MESSAGE_MAX, message));
    if (is_known(reporter, place, message)) {
        reporter->repeats += !warning;
        return;
    }

    (*count)++;
    VEC_PUSH(&reporter->found, (Diagnostic){
                                   .warning = warning,
                                   .file = place.file ? xstrdup(place.file) : NULL,
                                   .line = place.line,
                                   .column = place.column,
                                   .message = TAKE(message),
                               });
}

void report_error(Reporter *reporter, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(reporter, false, place, format, arguments);
    va_end(arguments);
}

void report_warning(Reporter *reporter, Place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(reporter, true, place, format, arguments);
    va_end(arguments);
}

bool reporter_is_full(const Reporter *reporter)
{
    return reporter->errors + reporter->repeats >= DIAGNOSTICS_MAX;
}

static int compare_diagnostics(const void *left, const void *right)
{
    const Diagnostic *a = left, *b = right;
    return strcmp(basename(strempty(a->file)), basename(strempty(b->file)))
               ?: COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column) ?: strcmp(a->message, b->message);
}

void reporter_finish(Reporter *reporter, Diagnostics *diagnostics)
{
    VEC_SORT(&reporter->found, compare_diagnostics);
    VEC_FOREACH(diagnostic, &reporter->found)
        VEC_PUSH(diagnostics, *diagnostic);
    if (reporter_is_full(reporter))
        VEC_PUSH(diagnostics, (Diagnostic){.message = xasprintf("stopped after %d errors", DIAGNOSTICS_MAX)});
    VEC_FREE(&reporter->found);
}
