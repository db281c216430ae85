/* Building, splitting and parsing strings. */
#pragma once

#include "roced/base/alloc.h"

/* A growing string; all zeroes is an empty one. */
typedef struct Text {
    char *data;
    size_t length;
    size_t capacity;
} Text;

void text_done(Text *text);
#define AUTO_TEXT CLEANUP(text_done) Text

void text_add_bytes(Text *text, const void *bytes, size_t length);
void text_add(Text *text, const char *string);
PRINTF_LIKE(2, 3) void text_addf(Text *text, const char *format, ...);
/* Adds separator unless the text is still empty. */
void text_separate(Text *text, const char *separator);
const char *text_string(const Text *text);
NEVER_NULL char *text_take(Text *text);

/* A list of owned strings. */
typedef VEC(char *) Strv;

void strv_done(Strv *list);
#define AUTO_STRV CLEANUP(strv_done) Strv

void strv_add(Strv *list, const char *string);
void strv_add_unique(Strv *list, const char *string);
void strv_take(Strv *list, char *string);
bool strv_contains(const Strv *list, const char *string);
bool strv_equal(const Strv *a, const Strv *b);
Strv strv_copy(const Strv *list);
/* Leaves out empty fields. */
Strv strv_split(const char *string, const char *separators);
NEVER_NULL char *strv_join(const Strv *list, const char *separator);
/* Numbers inside the strings count by value: eth2 comes before eth10. */
void strv_sort(Strv *list);

/* What follows prefix, or NULL. */
const char *startswith(const char *string, const char *prefix);
bool endswith(const char *string, const char *suffix);
/* Cuts trailing white space in place and returns the first character that is none. */
char *strip(char *string);
/* Truncates to fit. */
void string_copy(char *buffer, size_t size, const char *string);
#define STRING_COPY(array, string) string_copy(array, sizeof(array), string)

/* The whole string must be one unsigned number in this base (0: C's prefixes). -EINVAL or -ERANGE. */
int parse_number(const char *string, int base, uint64_t *ret);
/* A copy in which a whole number as Go's templates print it, "2.68435456e+08", has become its digits. */
NEVER_NULL char *without_exponent(const char *string);
/* on, true, yes or enabled give 1, and their opposites 0, in any case. -EINVAL for anything else. */
int parse_truth(const char *string);

/* A copy that is one line of valid UTF-8, safe for a terminal, JSON, D-Bus and the journal: control
 * characters and invalid bytes become \xNN. */
NEVER_NULL char *printable(const char *string);
/* The same, but newlines stay. */
NEVER_NULL char *printable_lines(const char *string);
