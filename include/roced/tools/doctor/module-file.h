/* A kernel module as it is installed, through libkmod. */
#pragma once

#include "roced/base/macros.h"

/* What the module does not have is NULL. */
typedef struct ModuleFile {
    char *path;
    char *vermagic; /* every module that can be read has one */
    char *version;
    char *srcversion;
} ModuleFile;

/* Why libkmod cannot be used, or NULL. */
const char *module_file_unavailable(void);

/* directory is /lib/modules/RELEASE. -ELIBACC without libkmod. */
int module_file_read(const char *directory, const char *name, ModuleFile *ret);
void module_file_done(ModuleFile *file);
#define AUTO_MODULE_FILE CLEANUP(module_file_done) ModuleFile
