/* What is wrong with a configuration, and where. */
#pragma once

#include "roced/base/text.h"

typedef struct Diagnostic {
    bool warning;
    char *file;      /* NULL if no one file is at fault */
    unsigned line;   /* from 1; 0 for the whole file */
    unsigned column; /* from 1 */
    char *message;   /* the cause and the mend */
    char *excerpt;   /* the line; may be NULL */
} Diagnostic;

typedef VEC(Diagnostic) Diagnostics;

void diagnostics_done(Diagnostics *diagnostics);
#define AUTO_DIAGNOSTICS CLEANUP(diagnostics_done) Diagnostics

/* "file:line:column: error: message", printable and on one line. */
NEVER_NULL char *diagnostic_summary(const Diagnostic *diagnostic);
/* Each summary with its line and a caret, printable; ends with a newline unless it is empty. */
NEVER_NULL char *diagnostics_format(const Diagnostics *diagnostics);
