/* A case is a list of steps, one to a line. docs/simulator.md has the language. */
#pragma once

#include "oracle/values.h"

#define LINE_SIZE 256
#define MOST_STEPS 256
#define MOST_WORDS 24

typedef struct Script {
    size_t count;
    char lines[MOST_STEPS][LINE_SIZE];
} Script;

/* run.c */

/* Leaves the outcome in sim_verdict. */
void script_run(const Script *script);
/* Exits on a step that makes no sense. */
_Noreturn void script_reject(const char *word);
Time script_time(const char *word);
/* NULL for "all", or for no word. */
Nic *script_nic(const char *word);
/* Cuts NAME=VALUE in two, and returns the value. */
char *script_value(char *word);
/* The directory of the case, for the files that it names. */
extern const char *script_directory;

/* steps.c. Returns false if the first word is no step. */
bool script_take_step(char **words);

/* configure.c */

void configure_reset(void);
void configure_rule(char **words);
void configure_edit(char **words);
void configure_poll(char **words);
void configure_health(char **words);
void configure_files(char **words);

/* rival.c */

/* Another program sets a key, as its own tool would. */
void rival_write(Nic *nic, Key key, const Val *value);
/* As `dcb app add` does, with no regard for what is listed. */
void rival_add_entries(Nic *nic, const Val *map);

/* expect.c */

void expect_step(char **words);
/* Asks the daemon, and shows the answer to the oracle. NULL if it gives none. */
struct json_object *expect_status(void);

/* generate.c */

void script_generate(uint64_t seed, Script *ret);

/* shrink.c */

/* Takes out all that the failure does not need. */
void script_shrink(Script *script);
