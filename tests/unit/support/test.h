/* cmocka, with the headers that it needs, and scratch directories. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "roced/base/file.h"

/* A new empty directory. */
char *scratch_new(void);
void scratch_removep(char **path);
#define AUTO_SCRATCH CLEANUP(scratch_removep) char

/* Writes root/relative, and makes the directories on the way. */
void scratch_write(const char *root, const char *relative, const char *content);

void assert_contains_at(const char *text, const char *part, const char *file, int line);
#define assert_contains(text, part) assert_contains_at(text, part, __FILE__, __LINE__)
