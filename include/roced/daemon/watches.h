/* inotify on the managed files. It tells of other processes' writes, and pins no module. A watch goes
 * deaf without a word when its device goes, so watches are renewed with the port. */
#pragma once

#include "roced/daemon/manager.h"

typedef struct WatchedFile {
    char *path;
    const Key *key;
    bool declared;
} WatchedFile;

typedef VEC(WatchedFile) WatchedFiles;

void watched_files_done(WatchedFiles *files);
#define AUTO_WATCHED_FILES CLEANUP(watched_files_done) WatchedFiles

WatchedFiles watches_list(Subject *subject);

int watches_start(Manager *manager);
void watches_update(Manager *manager, Subject *subject);
void watches_drop(Manager *manager, Subject *subject);
