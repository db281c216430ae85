/* Entries as a short story for a person. What repeats, or follows from the line before, is folded. */
#pragma once

#include "roced/cli/output.h"
#include "roced/tools/history/entry.h"

typedef struct Line {
    usec_t time;
    bool new_boot;
    Colour colour;
    char *event;
    char *text;
    size_t repeats; /* later entries that it stands for */
    usec_t repeated_until;
} Line;

/* Entries of one kind that follow each other closely. */
typedef struct Run {
    char *signature;
    size_t count, line;
    usec_t last;
} Run;

typedef struct Timeline {
    bool unfolded;
    VEC(Line) lines;
    VEC(Run) runs;
    JournalEntry previous;
    bool listing; /* the last line lists a port's first writes */
} Timeline;

void timeline_done(Timeline *timeline);
/* Takes over entry. */
void timeline_add(Timeline *timeline, JournalEntry *entry);
void timeline_print(const Timeline *timeline);
