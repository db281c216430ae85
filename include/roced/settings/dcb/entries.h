/* Sending APP entries. A GET shows the kernel's list of them, which can hold one that the card does not. */
#pragma once

#include "roced/settings/target.h"

typedef struct Entries {
    size_t count;
    struct dcb_app items[DCB_APPS_MAX];
} Entries;

/* memo is that of the setting which answers for these entries, and may be NULL. */
int entries_add(Target *target, const Entries *entries, Memo *memo);
int entries_delete(Target *target, const Entries *entries);

/* After a reading: notices a reset that the list has outlasted. listed: it has any of the setting's entries.
 */
void entries_follow(const Target *target, bool listed, Memo *memo);
/* Whether the card may lack those that are listed. Only deleting one lets it be sent again. */
bool entries_are_void(const Memo *memo);
void entries_set_void(Memo *memo, bool is_void);
