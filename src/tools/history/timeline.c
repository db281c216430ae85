#include "roced/tools/history/timeline.h"

#include "roced/base/moment.h"

#define REPEATS_SHOWN 3
#define RUN_GAP (35 * USEC_PER_MINUTE)
#define RUNS_MAX 256
#define SAME_PASS (5 * USEC_PER_SEC)

void timeline_done(Timeline *timeline)
{
    VEC_FOREACH(line, &timeline->lines) {
        free(line->event);
        free(line->text);
    }
    VEC_FREE(&timeline->lines);
    VEC_FOREACH(run, &timeline->runs)
        free(run->signature);
    VEC_FREE(&timeline->runs);
    journal_entry_done(&timeline->previous);
}

static bool has(const JournalEntry *entry, Field field, const char *value)
{
    return streq_ptr(entry->fields[field], value);
}

static Colour colour_of(const JournalEntry *entry)
{
    if (has(entry, FIELD_EVENT, "health"))
        return has(entry, FIELD_NEW, "ok")     ? COLOUR_GOOD
               : has(entry, FIELD_NEW, "fail") ? COLOUR_BAD
                                               : COLOUR_WARN;
    if (has(entry, FIELD_EVENT, "failed") || has(entry, FIELD_EVENT, "contested"))
        return COLOUR_BAD;
    return has(entry, FIELD_EVENT, "drift") || has(entry, FIELD_EVENT, "changed") ? COLOUR_WARN : COLOUR_NONE;
}

static bool follows_write(const JournalEntry *entry, const JournalEntry *previous)
{
    return has(previous, FIELD_EVENT, "applied") && has(previous, FIELD_PORT, entry->fields[FIELD_PORT]) &&
           entry->time < previous->time + SAME_PASS;
}

static bool is_redundant(const JournalEntry *entry, const JournalEntry *previous)
{
    bool resolved = has(entry, FIELD_EVENT, "resolved");
    /* The link has entries of its own. */
    if (has(entry, FIELD_KEY, "expect.rate"))
        return resolved || (has(entry, FIELD_EVENT, "drift") && has(entry, FIELD_OLD, "down"));
    return resolved && follows_write(entry, previous);
}

static bool is_first_write(const JournalEntry *entry)
{
    return has(entry, FIELD_EVENT, "applied") && entry->fields[FIELD_KEY] &&
           (has(entry, FIELD_CAUSE, "start") || has(entry, FIELD_CAUSE, "hotplug"));
}

/* A port that arrives gets all of its values, which the files say anyway. */
static bool fold_into_list(Timeline *timeline, const JournalEntry *entry)
{
    const JournalEntry *previous = &timeline->previous;
    if (!timeline->listing || !is_first_write(entry) || !follows_write(entry, previous))
        return false;

    Line *line = &timeline->lines.items[timeline->lines.count - 1];
    const char *port = entry->fields[FIELD_PORT];
    if (has(previous, FIELD_MESSAGE, line->text))
        string_take(&line->text, xasprintf("%s%sat %s, set %s", strempty(port), port ? ": " : "",
                                           entry->fields[FIELD_CAUSE], previous->fields[FIELD_KEY]));
    string_take(&line->text, xasprintf("%s, %s", line->text, entry->fields[FIELD_KEY]));
    return true;
}

static Run *find_run(Timeline *timeline, const JournalEntry *entry)
{
    /* Another writer, or another value, is another story. */
    static const Field fields[] = {FIELD_EVENT, FIELD_PORT,    FIELD_KEY,     FIELD_FINDING,     FIELD_NEW,
                                   FIELD_CAUSE, FIELD_BY_COMM, FIELD_BY_UNIT, FIELD_CALLER_LOGIN};
    AUTO_TEXT signature = {0};
    for (size_t i = 0; i < ELEMENTSOF(fields); i++) {
        text_add(&signature, strempty(entry->fields[fields[i]]));
        text_add(&signature, "\n");
    }
    if (!entry->fields[FIELD_NEW])
        text_add(&signature, strempty(entry->fields[FIELD_MESSAGE]));

    for (size_t i = timeline->runs.count; i-- > 0;) {
        Run *run = &timeline->runs.items[i];
        if (entry->time > run->last + RUN_GAP || timeline->runs.count - i > RUNS_MAX) {
            free(run->signature);
            VEC_REMOVE(&timeline->runs, i);
        } else if (streq(run->signature, text_string(&signature))) {
            return run;
        }
    }
    return VEC_PUSH(&timeline->runs, (Run){text_take(&signature)});
}

static bool fold_into_run(Timeline *timeline, const JournalEntry *entry)
{
    Run *run = find_run(timeline, entry);
    run->last = entry->time;
    if (++run->count <= REPEATS_SHOWN) {
        run->line = timeline->lines.count;
        return false;
    }

    Line *line = &timeline->lines.items[run->line];
    line->repeats++;
    line->repeated_until = entry->time;
    return true;
}

static void add_line(Timeline *timeline, const JournalEntry *entry, bool new_boot)
{
    const char *login = entry->fields[FIELD_CALLER_LOGIN];
    VEC_PUSH(&timeline->lines, (Line){
                                   .time = entry->time,
                                   .new_boot = new_boot,
                                   .colour = colour_of(entry),
                                   .event = xstrdup(strempty(entry->fields[FIELD_EVENT])),
                                   .text = xasprintf("%s%s%s", strempty(entry->fields[FIELD_MESSAGE]),
                                                     login ? "; asked by " : "", strempty(login)),
                               });
}

void timeline_add(Timeline *timeline, JournalEntry *entry)
{
    bool new_boot = timeline->lines.count > 0 && !sd_id128_equal(entry->boot, timeline->previous.boot);
    bool folds = !timeline->unfolded && !new_boot;

    if (folds && is_redundant(entry, &timeline->previous)) {
        journal_entry_done(entry);
        return;
    }
    if (!folds || !fold_into_list(timeline, entry)) {
        bool shown = !folds || is_first_write(entry) || !fold_into_run(timeline, entry);
        if (shown)
            add_line(timeline, entry, new_boot);
        timeline->listing = shown && is_first_write(entry);
    }
    journal_entry_done(&timeline->previous);
    timeline->previous = TAKE(*entry);
}

void timeline_print(const Timeline *timeline)
{
    AUTO_FREE char *day = NULL;
    const char *off = colour_off();
    bool coloured = !isempty(off);

    VEC_FOREACH(line, &timeline->lines) {
        AUTO_FREE char *date = moment_format_day(line->time), *clock = moment_format(line->time, line->time);
        if (!streq_ptr(date, day) || line->new_boot)
            printf("%s-- %s%s --%s\n", colour_on(COLOUR_BOLD), date, line->new_boot ? ", after a boot" : "",
                   off);
        SWAP(day, date);

        printf("%s %s%-9s%s %s", clock, coloured ? colour_on(line->colour) : "", line->event, off,
               line->text);
        if (line->repeats > 0) {
            AUTO_FREE char *until = moment_format(line->repeated_until, line->time);
            printf(" [and %zu more like it, until %s]", line->repeats, until);
        }
        putchar('\n');
    }
}
