#include "roced/cli/alike.h"

#define DIGITS "0123456789"
#define FOLD_FROM 3

static Likeness *add(Alike *alike, const char *text, void *item)
{
    VEC_FOREACH(likeness, alike)
        if (streq(likeness->text, text))
            return likeness;
    return VEC_PUSH(alike, (Likeness){xstrdup(text), item});
}

Likeness *alike_add(Alike *alike, const char *name, void *item, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    Likeness *likeness = add(alike, text, item);
    if (!isempty(name))
        strv_add_unique(&likeness->names, name);
    return likeness;
}

void alike_done(Alike *alike)
{
    VEC_FOREACH(likeness, alike) {
        free(likeness->text);
        strv_done(&likeness->names);
    }
    VEC_FREE(alike);
}

static bool is_successor(const char *number, const char *next)
{
    AUTO_FREE char *expected = xasprintf("%0*llu", (int)strlen(number), strtoull(number, NULL, 10) + 1);
    return streq(expected, next);
}

static char *spell_numbers(const Strv *numbers)
{
    if (numbers->count == 1)
        return xstrdup(numbers->items[0]);

    AUTO_TEXT list = {0};
    for (size_t first = 0, last = 0; first < numbers->count; first = ++last) {
        while (last + 1 < numbers->count && is_successor(numbers->items[last], numbers->items[last + 1]))
            last++;
        text_separate(&list, ",");
        text_add(&list, numbers->items[first]);
        if (last > first)
            text_addf(&list, "-%s", numbers->items[last]);
    }
    return xasprintf("[%s]", text_string(&list));
}

/* Each name is letters, a number and a tail. Numbers that have the same letters and tails share brackets. */
static Strv fold(const Strv *names)
{
    Strv patterns = {0};
    AUTO_ALIKE heads = {0}, families = {0};
    VEC_FOREACH(name, names) {
        size_t letters = strcspn(*name, DIGITS), length = letters + strspn(*name + letters, DIGITS);
        AUTO_FREE char *head = xstrndup(*name, length);
        if (length == letters)
            strv_add_unique(&patterns, *name);
        else
            strv_add(&add(&heads, head, NULL)->names, *name + length);
    }

    VEC_FOREACH(head, &heads) {
        int letters = (int)strcspn(head->text, DIGITS);
        AUTO_STRV tails = fold(&head->names);
        AUTO_FREE char *joined = strv_join(&tails, "\n");
        alike_add(&families, head->text + letters, head, "%.*s\n%s", letters, head->text, joined);
        SWAP(head->names, tails);
    }

    VEC_FOREACH(family, &families) {
        const Likeness *head = family->first;
        AUTO_FREE char *numbers = spell_numbers(&family->names);
        VEC_FOREACH(tail, &head->names)
            strv_take(&patterns,
                      xasprintf("%.*s%s%s", (int)strcspn(head->text, DIGITS), head->text, numbers, *tail));
    }
    return patterns;
}

/* udev ends a name with the number of the physical port, which follows from the function before it. */
static Strv without_port_numbers(const Strv *names)
{
    Strv stems = {0};
    AUTO_STRV numbers = {0};
    VEC_FOREACH(name, names) {
        size_t length = strlen(*name);
        bool numbered =
            length > 3 && startswith(*name + length - 3, "np") && strchr(DIGITS, (*name)[length - 1]);
        AUTO_FREE char *stem = numbered ? xasprintf("%.*s*", (int)length - 1, *name) : xstrdup(*name);
        strv_add_unique(&stems, stem);
        if (numbered)
            strv_add_unique(&numbers, *name + length - 1);
    }

    if (numbers.count > 1 && stems.count == names->count)
        return stems;
    strv_done(&stems);
    return strv_copy(names);
}

char *names_fold(const Strv *names)
{
    AUTO_STRV sorted = strv_copy(names);
    strv_sort(&sorted);
    if (sorted.count < FOLD_FROM)
        return strv_join(&sorted, ", ");

    AUTO_STRV stems = without_port_numbers(&sorted), exact = fold(&sorted), starred = fold(&stems);
    return strv_join(starred.count < exact.count ? &starred : &exact, ", ");
}
