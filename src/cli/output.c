#include "roced/cli/output.h"

#include <sys/ioctl.h>

#define USUAL_WIDTH 100

static const char *const escapes[] = {
    [COLOUR_NONE] = "",          [COLOUR_GOOD] = "\033[32m", [COLOUR_WARN] = "\033[33m",
    [COLOUR_BAD] = "\033[1;31m", [COLOUR_BOLD] = "\033[1m",  [COLOUR_DIM] = "\033[2m",
};

static bool wants_colour(void)
{
    return isatty(STDOUT_FILENO) && isempty(getenv("NO_COLOR")) && !streq_ptr(getenv("TERM"), "dumb");
}

const char *colour_on(Colour colour)
{
    return wants_colour() ? escapes[colour] : "";
}

const char *colour_off(void)
{
    return wants_colour() ? "\033[0m" : "";
}

unsigned terminal_width(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

/* Colours and the later bytes of a character take no room. */
static unsigned columns_of(const char *text, size_t length)
{
    unsigned columns = 0;
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\033')
            i += strcspn(text + i, "m");
        else
            columns += (text[i] & 0xc0) != 0x80;
    return columns;
}

void print_wrapped(unsigned indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    unsigned width = terminal_width(STDOUT_FILENO), column = 0;
    for (const char *at = text; *at;) {
        size_t gap = strspn(at, " "), word = strcspn(at + gap, " ");
        unsigned columns = columns_of(at + gap, word);
        /* The clause after a semicolon often names a command, which should stay in one piece. */
        unsigned clause = at > text && at[-1] == ';' ? columns_of(at + gap, strcspn(at + gap, ";")) : 0;
        unsigned wanted = indent + clause <= width ? MAX(clause, columns) : columns;
        bool breaks = column > indent && column + gap + wanted > width;
        printf("%s%*s%.*s", breaks ? "\n" : "", (int)(breaks ? indent : gap), "", (int)word, at + gap);
        column = (breaks ? indent : column + (unsigned)gap) + columns;
        at += gap + word;
    }
    putchar('\n');
}

void print_json(json_object *object)
{
    puts(json_pretty(object));
}

Table *table_new(const char *heading, ...)
{
    Table *table = must(scols_new_table());
    scols_table_enable_colors(table, wants_colour());
    scols_table_set_column_separator(table, "  ");
    /* The cells are printable already; and a value that was cut to fit the terminal would mislead. */
    scols_table_enable_noencoding(table, 1);
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);

    va_list headings;
    va_start(headings, heading);
    for (; heading; heading = va_arg(headings, const char *)) {
        bool numeric = heading[0] == '>';
        struct libscols_column *column =
            must(scols_table_new_column(table, heading + numeric, 0, numeric ? SCOLS_FL_RIGHT : 0));
        scols_cell_set_color(scols_column_get_header(column), escapes[COLOUR_BOLD]);
    }
    va_end(headings);
    return table;
}

Row *table_row(Table *table)
{
    return must(scols_table_new_line(table, NULL));
}

void row_set(Row *row, size_t column, Colour colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    scols_line_refer_data(row, column, printable(text[0] ? text : "-"));
    if (colour != COLOUR_NONE)
        scols_cell_set_color(scols_line_get_cell(row, column), escapes[colour]);
}

void table_print(Table *table)
{
    AUTO_FREE char *text = NULL;
    if (scols_print_table_to_string(table, &text) < 0 || !text)
        return;

    /* Empty cells at the end of a row are padded. */
    AUTO_STRV lines = strv_split(text, "\n");
    VEC_FOREACH(line, &lines) {
        (void)strip(*line);
        puts(*line);
    }
}
