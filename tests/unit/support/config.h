/* Configurations from text, and ports that exist only in memory. */
#pragma once

#include "roced/config/config.h"
#include "test.h"

/* The start of a file with one rule for every port. Its keys follow, indented by four, from line 4. */
#define RULE "ports:\n  r:\n    match: {name: \"*\"}\n"

/* Each text is one file: 10.yaml, 20.yaml and so on. */
#define FILES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NULL if it is refused. ret_messages gets the formatted diagnostics, with bare file names. */
Config *try_config(const char *const *texts, char **ret_messages);
Config *load_config(const char *const *texts);

void assert_diagnosed_at(const char *const *texts, bool refused, const char *part, const char *file,
                         int line);
#define assert_refused(texts, part) assert_diagnosed_at(texts, true, part, __FILE__, __LINE__)
#define assert_warned(texts, part) assert_diagnosed_at(texts, false, part, __FILE__, __LINE__)

/* An Ethernet PF that owns no memory. */
Port fake_port(const char *name, const char *driver);

/* One "key=value" line for each setting, after a newline; "key=value!" if it is in conflict. */
char *resolved_text(const Config *config, const Port *port);
