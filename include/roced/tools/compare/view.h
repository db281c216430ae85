/* Printing what a census found. Both return the number of differences. */
#pragma once

#include "roced/tools/compare/census.h"

/* A row for each odd value, with the ports on which the same hosts have it. */
size_t compare_print_text(const Census *census);
size_t compare_print_json(const Census *census, json_object *unreadable);
