/* Standard output: colour, tables and JSON. Errors go through log_error(). */
#pragma once

#include <libsmartcols/libsmartcols.h>

#include "roced/base/json.h"

typedef enum Colour {
    COLOUR_NONE,
    COLOUR_GOOD,
    COLOUR_WARN,
    COLOUR_BAD,
    COLOUR_BOLD,
    COLOUR_DIM,
} Colour;

/* Escape sequences; empty unless standard output is a terminal that wants colour. */
const char *colour_on(Colour colour);
const char *colour_off(void);

unsigned terminal_width(int fd);
/* One paragraph, broken at spaces to fit the terminal, or else 100 columns. Later lines are indented. */
PRINTF_LIKE(2, 3) void print_wrapped(unsigned indent, const char *format, ...);

void print_json(json_object *object);

typedef struct libscols_table Table;
typedef struct libscols_line Row;

DEFINE_CLEANUP(Table *, scols_unref_table)
#define AUTO_TABLE CLEANUP(scols_unref_tablep) Table

/* Headings end with NULL. One that begins with '>' is a column of numbers, aligned right. */
__attribute__((sentinel)) Table *table_new(const char *heading, ...);
Row *table_row(Table *table);
/* The text is made printable; an empty one shows as "-". */
PRINTF_LIKE(4, 5) void row_set(Row *row, size_t column, Colour colour, const char *format, ...);
void table_print(Table *table);
