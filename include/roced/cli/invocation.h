/* The command line of one verb, and the help that describes it. */
#pragma once

#include "roced/cli/verb.h"

typedef VEC(Option) Options;

/* The verb's own options, then the common ones that it takes. The caller frees the array. */
Options verb_options(const Verb *verb);

/* argv[0] is the verb. Logs its error. */
int invocation_parse(const Verb *verb, int argc, char **argv, Invocation *ret);
void invocation_done(Invocation *invocation);

void help_print(void);
void help_print_verb(const Verb *verb);
