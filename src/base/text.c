#include "roced/base/text.h"

#include <ctype.h>

void text_done(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

void text_add_bytes(Text *text, const void *bytes, size_t length)
{
    if (!text->data || text->length + length >= text->capacity) {
        text->capacity = MAX(2 * (text->length + length), 64);
        text->data = xreallocarray(text->data, text->capacity, 1);
    }
    if (length > 0)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = 0;
}

void text_add(Text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_addf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *string = xvasprintf(format, arguments);
    va_end(arguments);
    text_add(text, string);
}

void text_separate(Text *text, const char *separator)
{
    if (text->length > 0)
        text_add(text, separator);
}

const char *text_string(const Text *text)
{
    return strempty(text->data);
}

char *text_take(Text *text)
{
    char *data = text->data ?: xstrdup("");
    *text = (Text){0};
    return data;
}

void strv_done(Strv *list)
{
    VEC_FOREACH(item, list)
        free(*item);
    VEC_FREE(list);
}

void strv_take(Strv *list, char *string)
{
    VEC_PUSH(list, string);
}

void strv_add(Strv *list, const char *string)
{
    strv_take(list, xstrdup(string));
}

void strv_add_unique(Strv *list, const char *string)
{
    if (!strv_contains(list, string))
        strv_add(list, string);
}

bool strv_contains(const Strv *list, const char *string)
{
    VEC_FOREACH(item, list)
        if (streq(*item, string))
            return true;
    return false;
}

bool strv_equal(const Strv *a, const Strv *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!streq(a->items[i], b->items[i]))
            return false;
    return true;
}

Strv strv_copy(const Strv *list)
{
    Strv copy = {0};
    VEC_FOREACH(item, list)
        strv_add(&copy, *item);
    return copy;
}

Strv strv_split(const char *string, const char *separators)
{
    Strv list = {0};
    for (string += strspn(string, separators); *string; string += strspn(string, separators)) {
        size_t length = strcspn(string, separators);
        strv_take(&list, xstrndup(string, length));
        string += length;
    }
    return list;
}

char *strv_join(const Strv *list, const char *separator)
{
    Text text = {0};
    VEC_FOREACH(item, list) {
        if (item != list->items)
            text_add(&text, separator);
        text_add(&text, *item);
    }
    return text_take(&text);
}

static int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(Strv *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof(char *), compare_naturally);
}

const char *startswith(const char *string, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

bool endswith(const char *string, const char *suffix)
{
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && streq(string + length - suffix_length, suffix);
}

char *strip(char *string)
{
    size_t length = strlen(string);
    while (length > 0 && isspace((unsigned char)string[length - 1]))
        string[--length] = 0;
    while (isspace((unsigned char)*string))
        string++;
    return string;
}

void string_copy(char *buffer, size_t size, const char *string)
{
    size_t length = strnlen(string, size - 1);
    memmove(buffer, string, length);
    buffer[length] = 0;
}

int parse_truth(const char *string)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "disabled", "enabled"};
    for (size_t i = 0; i < ELEMENTSOF(words); i++)
        if (strcasecmp(string, words[i]) == 0)
            return (int)(i % 2);
    return -EINVAL;
}

int parse_number(const char *string, int base, uint64_t *ret)
{
    /* strtoull() would take a sign or leading space. */
    if (!isxdigit((unsigned char)string[0]))
        return -EINVAL;

    char *end = NULL;
    errno = 0;
    unsigned long long number = strtoull(string, &end, base);
    if (*end)
        return -EINVAL;
    if (errno)
        return -ERANGE;
    *ret = number;
    return 0;
}

char *without_exponent(const char *string)
{
    static const char zeroes[] = "00000000000000000000";
    if (string[0] < '1' || string[0] > '9')
        return xstrdup(string);

    const char *fraction = string + 1 + (string[1] == '.');
    size_t digits = string[1] == '.' ? strspn(fraction, "0123456789") : 0;
    uint64_t exponent = 0;
    if (strncasecmp(fraction + digits, "e+", 2) != 0 ||
        parse_number(fraction + digits + 2, 10, &exponent) < 0 || exponent < digits ||
        exponent >= sizeof(zeroes))
        return xstrdup(string);
    return xasprintf("%c%.*s%.*s", string[0], (int)digits, fraction, (int)(exponent - digits), zeroes);
}

/* The length of the character at bytes, or 0 if it is invalid, a control, or one that D-Bus refuses. */
static size_t printable_length(const unsigned char *bytes)
{
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};

    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }

    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool noncharacter = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return code < smallest[length] || code > 0x10ffff || surrogate || noncharacter ? 0 : length;
}

static char *escape(const char *string, bool keep_newlines)
{
    Text text = {0};
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        const unsigned char *start = at;
        for (size_t length = 0; (length = keep_newlines && *at == '\n' ? 1 : printable_length(at)) > 0;)
            at += length;
        text_add_bytes(&text, start, (size_t)(at - start));
        if (*at)
            text_addf(&text, "\\x%02x", *at++);
    }
    return text_take(&text);
}

char *printable(const char *string)
{
    return escape(string, false);
}

char *printable_lines(const char *string)
{
    return escape(string, true);
}
