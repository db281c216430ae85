#include <ctype.h>

#include "roced/cli/alike.h"
#include "roced/cli/output.h"
#include "roced/tools/doctor/doctor.h"

#define INDENT 6
#define PLACEHOLDER "PORT"

/* Sentences about two ports are the same if they differ only in the port's name. */
static char *without_subject(const char *sentence, const char *subject)
{
    AUTO_TEXT text = {0};
    size_t length = strlen(subject);
    for (const char *at = strempty(sentence); *at;) {
        bool found = length > 0 && startswith(at, subject) && !isalnum((unsigned char)at[length]) &&
                     (at == sentence || !isalnum((unsigned char)at[-1]));
        text_add_bytes(&text, found ? PLACEHOLDER : at, found ? strlen(PLACEHOLDER) : 1);
        at += found ? length : 1;
    }
    return printable(text_string(&text));
}

static char *sentence_for(const Likeness *likeness, const char *sentence)
{
    const Check *check = likeness->first;
    return without_subject(sentence, likeness->names.count > 1 ? check->subject : "");
}

static void view_finding(const Likeness *likeness)
{
    static const Colour colours[CHECK_RESULT_COUNT] = {
        [CHECK_PASS] = COLOUR_GOOD,
        [CHECK_WARN] = COLOUR_WARN,
        [CHECK_FAIL] = COLOUR_BAD,
        [CHECK_SKIP] = COLOUR_DIM,
    };
    const Check *check = likeness->first;
    AUTO_FREE char *names = names_fold(&likeness->names), *subjects = printable(names),
                   *detail = sentence_for(likeness, check->detail);
    print_wrapped(INDENT, "%s%s%s  %s  %s: %s", colour_on(colours[check->result]),
                  check_result_name(check->result), colour_off(), check->id, subjects, detail);
}

/* Findings with the same fix stand together, above it. A fix is not wrapped: it may be a command to copy. */
static void view_check(const Doctor *doctor, const char *id, CheckResult result)
{
    AUTO_ALIKE alike = {0};
    VEC_FOREACH(check, &doctor->checks)
        if (check->result == result && streq(check->id, id)) {
            AUTO_FREE char *detail = without_subject(check->detail, check->subject),
                           *fix = without_subject(check->fix, check->subject);
            alike_add(&alike, check->subject, check, "%s\n%s", detail, fix);
        }

    for (size_t i = 0; i < alike.count; i++) {
        const Likeness *likeness = &alike.items[i], *next = i + 1 < alike.count ? likeness + 1 : NULL;
        AUTO_FREE char *fix = sentence_for(likeness, ((const Check *)likeness->first)->fix),
                       *next_fix = next ? sentence_for(next, ((const Check *)next->first)->fix) : NULL;
        view_finding(likeness);
        if (fix[0] && !streq_ptr(fix, next_fix))
            printf("%*s%sfix:%s %s\n", INDENT, "", colour_on(COLOUR_BOLD), colour_off(), fix);
    }
}

void doctor_view(const Doctor *doctor, bool with_passes)
{
    AUTO_STRV ids = {0};
    VEC_FOREACH(check, &doctor->checks)
        strv_add_unique(&ids, check->id);

    static const CheckResult order[] = {CHECK_FAIL, CHECK_WARN, CHECK_SKIP, CHECK_PASS};
    for (size_t i = 0; i < ELEMENTSOF(order); i++)
        VEC_FOREACH(id, &ids)
            if (order[i] != CHECK_PASS || with_passes)
                view_check(doctor, *id, order[i]);

    if (with_passes || doctor_count(doctor, CHECK_PASS) < doctor->checks.count)
        putchar('\n');
    printf("%zu passed, %zu skipped, %zu warned, %zu failed.%s\n", doctor_count(doctor, CHECK_PASS),
           doctor_count(doctor, CHECK_SKIP), doctor_count(doctor, CHECK_WARN),
           doctor_count(doctor, CHECK_FAIL), with_passes ? "" : " --all lists the passes.");
}
