/* Which files make up the configuration, and their text. */
#pragma once

#include "roced/config/config.h"

#define CONFIG_FILE_SIZE_MAX ((size_t)1 << 20)
#define CONFIG_FILES_MAX 1000
/* The saved copy holds all files, with their aliases and short spellings written out. */
#define CONFIG_SAVED_SIZE_MAX ((size_t)64 << 20)

/* In a Kubernetes volume, the link to the folder of the current files. An update renames another onto it. */
#define CONFIG_VOLUME_LINK "..data"

/* The searched directories that have that link. */
Strv config_volumes(const ConfigSearch *search);
/* Differs after each update of one of them. */
NEVER_NULL char *config_volumes_version(const ConfigSearch *search);

size_t config_size_limit(const ConfigSearch *search);
/* The paths to read, in order. What is masked or reported is left out. */
Strv config_files_find(const ConfigSearch *search, Reporter *reporter);
/* Without UTF-8's byte order mark, which libyaml leaves out of its columns. */
int config_file_read(const ConfigSearch *search, const char *path, char **ret, size_t *ret_size);
