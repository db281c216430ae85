#include "test.h"

#include <ftw.h>
#include <sys/stat.h>

char *scratch_new(void)
{
    char *path = xasprintf("%s/roced-test.XXXXXX", getenv("TMPDIR") ?: "/tmp");
    assert_non_null(mkdtemp(path));
    return path;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

void scratch_removep(char **path)
{
    if (*path)
        nftw(*path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*path);
}

void scratch_write(const char *root, const char *relative, const char *content)
{
    AUTO_FREE char *path = xasprintf("%s/%s", root, relative);
    for (char *slash = path + strlen(root) + 1; (slash = strchr(slash, '/')); slash++) {
        *slash = 0;
        assert_true(mkdir(path, 0755) == 0 || errno == EEXIST);
        *slash = '/';
    }
    assert_int_equal(file_replace(path, content, 0644, false), 0);
}

void assert_contains_at(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" is not in:\n%s\n", part, text ?: "(null)");
    _fail(file, line);
}
