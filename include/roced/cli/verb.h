/* What a verb of rocectl provides and gets. A file verb-NAME.c defines verb_NAME, with _ for -; the
 * build makes the table from the file names. */
#pragma once

#include "roced/config/config.h"

enum {
    EXIT_FINE = 0,
    EXIT_DIFFERS = 1, /* or a check failed */
    EXIT_USAGE = 2,   /* or a bad configuration */
    EXIT_TROUBLE = 3, /* could not do it */
};

typedef enum Section {
    SECTION_CONFIGURE,
    SECTION_OPERATE,
    SECTION_NETWORK,
    SECTION_HOST,
    SECTION_COUNT,
} Section;

typedef struct Option {
    const char *name;     /* without the dashes */
    const char *argument; /* its placeholder in the help; NULL if it takes none */
    const char *help;
    char letter;         /* optional */
    const char *choices; /* for completion, separated by spaces; optional */
} Option;

typedef struct GivenOption {
    const char *name;
    const char *value;
} GivenOption;

typedef struct Invocation {
    Strv arguments; /* what follows the verb and is no option */
    bool json;
    ConfigSearch search; /* from --config and --with */
    VEC(GivenOption) options;
} Invocation;

typedef struct Verb {
    const char *name;
    const char *arguments; /* "[PORT...]"; NULL if it takes none */
    const char *summary;
    const char *description; /* more for its --help; optional */
    Section section;
    const Option *options; /* ends with a NULL name; optional */
    bool takes_json;
    bool takes_config;
    bool takes_with;
    bool needs_no_config; /* so a host that has none gets no hint */
    bool obeys_config;    /* it writes what the files declare, so they must be root's alone */
    /* Returns the exit status. */
    int (*run)(const Invocation *invocation);
} Verb;

/* Ends with NULL. */
extern const Verb *const verbs[];

bool option_given(const Invocation *invocation, const char *name);
/* The last one given, or NULL. */
const char *option_value(const Invocation *invocation, const char *name);
/* Leaves *value alone if the option is absent. Logs its error. */
int option_duration(const Invocation *invocation, const char *name, usec_t *value);
