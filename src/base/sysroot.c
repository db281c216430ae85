#include "roced/base/sysroot.h"

#include <glob.h>

#define LINES_SIZE_LIMIT (16U << 20)

void sysroot_glob(const char *root, Strv *paths, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    AUTO_FREE char *relative = xvasprintf(pattern, arguments);
    va_end(arguments);

    AUTO_FREE char *full = xasprintf("%s%s", root, relative);
    glob_t found = {0};
    if (glob(full, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            strv_add(paths, found.gl_pathv[i]);
    globfree(&found);
}

int lines_read(Strv *ret, const char *path, ...)
{
    va_list arguments;
    va_start(arguments, path);
    AUTO_FREE char *full = xvasprintf(path, arguments);
    va_end(arguments);

    AUTO_FREE char *content = NULL;
    int r = file_read(full, LINES_SIZE_LIMIT, &content, NULL);
    if (r < 0)
        return r;
    *ret = strv_split(content, "\r\n");
    return 0;
}
