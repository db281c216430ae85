#include "roced/base/alloc.h"

void *must(void *memory)
{
    if (!memory) {
        (void)fputs("Out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return must(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
    return must(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *text)
{
    return must(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return must(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text = NULL;
    return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void string_take(char **slot, char *text)
{
    free(*slot);
    *slot = text;
}

void string_set(char **slot, const char *text)
{
    string_take(slot, text ? xstrdup(text) : NULL);
}

void *vec_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = MAX(count + count / 2, 4);
    return xreallocarray(items, *capacity, item_size);
}
