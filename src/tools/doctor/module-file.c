#include "roced/tools/doctor/module-file.h"

#include "roced/base/alloc.h"
#include "roced/cli/library.h"

#if HAVE_LIBKMOD
#include <libkmod.h>

#define FUNCTIONS(X)              \
    X(kmod_list_next)             \
    X(kmod_module_get_info)       \
    X(kmod_module_get_path)       \
    X(kmod_module_info_free_list) \
    X(kmod_module_info_get_key)   \
    X(kmod_module_info_get_value) \
    X(kmod_module_new_from_name)  \
    X(kmod_module_unref)          \
    X(kmod_new)                   \
    X(kmod_unref)
LIBRARY_SYMBOLS(FUNCTIONS);

DEFINE_CLEANUP(struct kmod_ctx *, sym_kmod_unref)
DEFINE_CLEANUP(struct kmod_module *, sym_kmod_module_unref)
DEFINE_CLEANUP(struct kmod_list *, sym_kmod_module_info_free_list)

static char *find_value(const struct kmod_list *list, const char *key)
{
    char *value = NULL;
    for (const struct kmod_list *entry = list; entry; entry = sym_kmod_list_next(list, entry))
        if (streq(sym_kmod_module_info_get_key(entry), key))
            string_set(&value, sym_kmod_module_info_get_value(entry));
    return value;
}

int module_file_read(const char *directory, const char *name, ModuleFile *ret)
{
    if (module_file_unavailable())
        return -ELIBACC;

    CLEANUP(sym_kmod_unrefp) struct kmod_ctx *index = must(sym_kmod_new(directory, (const char *[]){NULL}));
    CLEANUP(sym_kmod_module_unrefp) struct kmod_module *module = NULL;
    CLEANUP(sym_kmod_module_info_free_listp) struct kmod_list *list = NULL;
    *ret = (ModuleFile){0};
    if (sym_kmod_module_new_from_name(index, name, &module) >= 0)
        string_set(&ret->path, sym_kmod_module_get_path(module));
    if (ret->path)
        (void)sym_kmod_module_get_info(module, &list);
    ret->vermagic = find_value(list, "vermagic");
    ret->version = find_value(list, "version");
    ret->srcversion = find_value(list, "srcversion");
    return 0;
}
#else
int module_file_read(UNUSED const char *directory, UNUSED const char *name, UNUSED ModuleFile *ret)
{
    return -ELIBACC;
}
#endif

const char *module_file_unavailable(void)
{
    static Library library = {
        .name = "libkmod",
        .sonames = {"libkmod.so.2"},
        .deb = "libkmod2",
        .rpm = "kmod-libs",
        .deb_dev = "libkmod-dev",
        .rpm_dev = "kmod-devel",
#if HAVE_LIBKMOD
        .symbols = symbols,
#endif
    };
    return library_load(&library);
}

void module_file_done(ModuleFile *file)
{
    free(file->path);
    free(file->vermagic);
    free(file->version);
    free(file->srcversion);
}
