/* Files, with sysfs and procfs in mind. Everything returns a negative errno on failure and logs nothing. */
#pragma once

#include <fcntl.h>
#include <sys/types.h>

#include "roced/base/text.h"

/* The whole file, NUL-terminated; -EFBIG past limit bytes. ret_size may be NULL. */
int file_read(const char *path, size_t limit, char **ret, size_t *ret_size);
/* Readers see the old content or the new. durable also waits for the disk. */
int file_replace(const char *path, const char *content, mode_t mode, bool durable);

/* Paths are formats, relative to dir_fd, which may be AT_FDCWD. */

/* One kernel attribute, without trailing white space. */
PRINTF_LIKE(3, 4) int attr_read(int dir_fd, char **ret, const char *path, ...);
/* Decimal, or hexadecimal after 0x. An empty file gives -ENODATA. */
PRINTF_LIKE(3, 4) int attr_read_number(int dir_fd, uint64_t *ret, const char *path, ...);
PRINTF_LIKE(3, 4) int attr_write(int dir_fd, const char *value, const char *path, ...);
PRINTF_LIKE(3, 4) int attr_write_number(int dir_fd, uint64_t value, const char *path, ...);
/* The last component of a symbolic link's target. */
PRINTF_LIKE(3, 4) int link_read_name(int dir_fd, char **ret, const char *path, ...);
/* The names in a directory, in strv_sort() order. */
PRINTF_LIKE(3, 4) int dir_list(int dir_fd, Strv *ret, const char *path, ...);
PRINTF_LIKE(2, 3) bool path_exists(int dir_fd, const char *path, ...);
