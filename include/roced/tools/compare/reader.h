/* The output of rocectl show --json, into a census. */
#pragma once

#include "roced/tools/compare/census.h"
#include "roced/tools/compare/parser.h"

/* Returns NULL, or why the file is of no use; the census is then as it was. */
char *show_file_read(SharingParser *parser, const char *path, Census *census);
