/* Which process wrote to a file, through fanotify. It opens nothing, so it pins no module. */
#pragma once

#include <sys/types.h>

#include "roced/base/macros.h"

/* Needs CAP_SYS_ADMIN. The rest does not. */
int file_writers_new(void);
/* ret_id stands for the file in what is drained. */
int file_writers_add(int fd, const char *path, uint64_t *ret_id);
void file_writers_clear(int fd);
/* -ENOBUFS: some were lost. */
int file_writers_drain(int fd, void (*handler)(uint64_t id, pid_t pid, void *userdata), void *userdata);
