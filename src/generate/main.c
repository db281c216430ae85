/* Run by the build, and not installed. */
#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/generate/generate.h"

#define MARKER "# @VERBS@\n"
#define TEMPLATE_SIZE_MAX 65536

static int write_file(const char *path, const char *content)
{
    int r = file_replace(path, content, 0644, false);
    return r < 0 ? log_error_errno(r, "Cannot write %s", path) : 0;
}

static int fill_template(const char *template_path, char *(*generate)(void), const char *path)
{
    AUTO_FREE char *template = NULL;
    int r = file_read(template_path, TEMPLATE_SIZE_MAX, &template, NULL);
    if (r < 0)
        return log_error_errno(r, "Cannot read %s", template_path);

    const char *marker = strstr(template, MARKER);
    if (!marker)
        return log_error_errno(EINVAL, "%s has no marker line", template_path);

    AUTO_FREE char *table = generate();
    AUTO_FREE char *content =
        xasprintf("%.*s%s%s", (int)(marker - template), template, table, marker + strlen(MARKER));
    return write_file(path, content);
}

static int run(int argc, char **argv)
{
    if (argc == 3 && streq(argv[1], "schema")) {
        AUTO_FREE char *schema = generate_schema();
        return write_file(argv[2], schema);
    }
    if (argc == 4 && streq(argv[1], "bash"))
        return fill_template(argv[2], generate_bash_table, argv[3]);
    if (argc == 4 && streq(argv[1], "zsh"))
        return fill_template(argv[2], generate_zsh_table, argv[3]);
    return log_error_errno(EINVAL, "Expected \"schema OUTPUT\" or \"bash|zsh TEMPLATE OUTPUT\"");
}

int main(int argc, char **argv)
{
    return run(argc, argv) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
