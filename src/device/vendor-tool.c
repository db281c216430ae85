#include "roced/device/vendor-tool.h"

#include "roced/base/file.h"

#define QUOTE_LENGTH 160

void tool_run_done(ToolRun *run)
{
    child_done(&run->child);
    string_take(&run->error, NULL);
}

static bool choose_program(ToolRun *run)
{
    static const char *const prefixes[] = {"mst", "mlx"};
    for (size_t i = 0; i < ELEMENTSOF(prefixes); i++) {
        (void)snprintf(run->program, sizeof(run->program), "%s%s", prefixes[i], run->tool);
        AUTO_FREE char *path = program_find(run->program);
        if (path)
            return true;
    }
    return false;
}

/* The tool's first error line, else its last line. */
static char *quote_output(const ToolRun *run)
{
    AUTO_STRV lines = strv_split(text_string(&run->child.output), "\r\n");
    const char *chosen = "no output";
    VEC_FOREACH(line, &lines) {
        const char *content = strip(*line), *error = strstr(content, "-E- ");
        if (*content)
            chosen = error ? error + strlen("-E- ") : content;
        if (error)
            break;
    }
    AUTO_FREE char *cut = xstrndup(chosen, QUOTE_LENGTH);
    return printable(cut);
}

bool tool_run_said(const ToolRun *run, const char *words)
{
    return strcasestr(text_string(&run->child.output), words);
}

/* The tools say the same whatever kept them from the device. */
static const char *access_hint(const ToolRun *run)
{
    if (!tool_run_said(run, TOOL_CANNOT_OPEN))
        return "";
    if (geteuid() != 0)
        return " (it needs root)";
    AUTO_FREE char *lockdown = NULL;
    if (attr_read(AT_FDCWD, &lockdown, "/sys/kernel/security/lockdown") >= 0 && !strstr(lockdown, "[none]"))
        return " (under kernel lockdown, which Secure Boot turns on, it needs a signed mstflint_access "
               "module, or a release that uses VFIO)";
    return "";
}

int tool_run(ToolRun *run, const Strv *arguments)
{
    tool_run_done(run);
    if (!choose_program(run)) {
        run->error =
            xasprintf("neither mst%s nor mlx%s is installed; install mstflint", run->tool, run->tool);
        return -ENOPKG;
    }

    AUTO_FREE const char **argv = xcalloc(arguments->count + 4, sizeof(*argv));
    argv[0] = run->program;
    argv[1] = "-d";
    argv[2] = run->address;
    for (size_t i = 0; i < arguments->count; i++)
        argv[3 + i] = arguments->items[i];

    int r = child_run(argv, run->timeout, &run->child);
    if (r == -ETIMEDOUT) {
        AUTO_FREE char *limit = duration_format(run->timeout);
        run->error = run->child.killed
                         ? xasprintf("%s did not finish within %s and was killed; if the card is now locked, "
                                     "run %.3sconfig -d %s clear_semaphore",
                                     run->program, limit, run->program, run->address)
                         : xasprintf("%s did not finish within %s and was stopped", run->program, limit);
        return r;
    }
    if (r < 0) {
        run->error = xasprintf("cannot run %s: %s", run->program, strerror(-r));
        return -EIO;
    }
    if (run->child.status != 0) {
        AUTO_FREE char *quote = quote_output(run);
        run->error = xasprintf("%s failed with status %d: %s%s", run->program, run->child.status, quote,
                               access_hint(run));
        return -EIO;
    }
    return 0;
}

int tool_run_garbled(ToolRun *run)
{
    AUTO_FREE char *quote = quote_output(run);
    string_take(&run->error, xasprintf("cannot understand the output of %s: %s", run->program, quote));
    return -EBADMSG;
}

bool tool_word_valid(const char *word)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    return word[0] && !word[strspn(word, allowed)];
}
