#include "roced/kernel/module.h"

#include "roced/base/version.h"

char *module_name(const char *name)
{
    char *spelled = xstrdup(name);
    for (char *dash = spelled; (dash = strchr(dash, '-'));)
        *dash = '_';
    return spelled;
}

/* /sys/module leaves out a built-in module that has neither parameters nor a version. */
static bool is_built_in(const char *root, const char *name)
{
    AUTO_FREE char *release = NULL;
    AUTO_STRV paths = {0};
    if (kernel_release(root, &release) < 0 ||
        lines_read(&paths, "%s/lib/modules/%s/modules.builtin", root, release) < 0)
        return false;

    AUTO_FREE char *file = xasprintf("/%s.ko", name);
    VEC_FOREACH(path, &paths) {
        AUTO_FREE char *spelled = module_name(*path);
        if (endswith(spelled, file))
            return true;
    }
    return false;
}

bool module_is_loaded(const char *root, const char *name)
{
    AUTO_FREE char *spelled = module_name(name);
    return path_exists(AT_FDCWD, "%s/sys/module/%s", root, spelled) || is_built_in(root, spelled);
}

int module_attribute(const char *root, const char *name, const char *attribute, char **ret)
{
    AUTO_FREE char *spelled = module_name(name);
    return attr_read(AT_FDCWD, ret, "%s/sys/module/%s/%s", root, spelled, attribute);
}

int kernel_release(const char *root, char **ret)
{
    return attr_read(AT_FDCWD, ret, "%s/proc/sys/kernel/osrelease", root);
}

bool kernel_satisfies(const char *root, const char *conditions)
{
    AUTO_FREE char *release = NULL;
    return kernel_release(root, &release) >= 0 && version_satisfies(release, conditions);
}
