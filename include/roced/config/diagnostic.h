/* What is wrong with a configuration, and where. */
#pragma once

#include "roced/base/text.h"

typedef struct Diagnostic {
    bool warning;
    char *file;      /* NULL if no one file is at fault */
    unsigned line;   /* from 1; 0 for the whole file */
    unsigned column; /* from 1 */
    char *message;   /* the cause and the fix */
    char *excerpt;   /* the line, or the part of a long one around the column; may be NULL */
    unsigned caret;  /* how many bytes of the excerpt come before the column */
} Diagnostic;

typedef VEC(Diagnostic) Diagnostics;

void diagnostics_done(Diagnostics *diagnostics);
#define AUTO_DIAGNOSTICS CLEANUP(diagnostics_done) Diagnostics

/* "file:line:column: error: message", printable and on one line. */
NEVER_NULL char *diagnostic_summary(const Diagnostic *diagnostic);
/* Each summary with its line and a caret, printable; ends with a newline unless it is empty. */
NEVER_NULL char *diagnostics_format(const Diagnostics *diagnostics);

typedef struct Place {
    const char *file;
    unsigned line;
    unsigned column;
} Place;

/* Collects the diagnostics of one load. It keeps the first hundred of each kind. */
typedef struct Reporter {
    Diagnostics found;
    size_t errors;
    size_t warnings;
    size_t repeats; /* of errors, by aliases */
} Reporter;

PRINTF_LIKE(3, 4) void report_error(Reporter *reporter, Place place, const char *format, ...);
PRINTF_LIKE(3, 4) void report_warning(Reporter *reporter, Place place, const char *format, ...);
/* Whether further errors would be dropped, so that looking for them is of no use. */
bool reporter_is_full(const Reporter *reporter);
/* Moves what was found to diagnostics, in the order of the files and their lines. */
void reporter_finish(Reporter *reporter, Diagnostics *diagnostics);

/* Takes the excerpt from the text of the diagnostic's file. */
void diagnostic_quote(Diagnostic *diagnostic, const char *text, size_t size);
/* Where a byte of a text lies, and the reverse. Columns count characters. */
Place place_of_offset(const char *file, const char *text, size_t offset);
size_t offset_of_place(Place place, const char *text, size_t size);
