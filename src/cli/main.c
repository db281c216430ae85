#include <locale.h>

#include "roced/base/log.h"
#include "roced/bus/client.h"
#include "roced/cli/invocation.h"

static const Verb *find_verb(const char *name)
{
    for (const Verb *const *verb = verbs; *verb; verb++)
        if (streq((*verb)->name, name))
            return *verb;
    return NULL;
}

/* The common options may come before the verb. Returns argc if there is no verb. */
static int verb_position(int argc, char **argv)
{
    int i = 1;
    while (i < argc && argv[i][0] == '-')
        i += streq(argv[i], "--config") || streq(argv[i], "--with") ? 2 : 1;
    return MIN(i, argc);
}

static int run(int argc, char **argv)
{
    int position = verb_position(argc, argv);
    const char *name = position < argc ? argv[position] : "status";

    if (argc > 1 && streq(argv[1], "--version")) {
        puts("rocectl " ROCED_VERSION);
        return EXIT_FINE;
    }
    if (streq(name, "help") && position + 1 < argc && find_verb(argv[position + 1])) {
        help_print_verb(find_verb(argv[position + 1]));
        return EXIT_FINE;
    }
    if (streq(name, "help") ||
        (position == argc && argc > 1 && (streq(argv[1], "--help") || streq(argv[1], "-h")))) {
        help_print();
        return EXIT_FINE;
    }

    const Verb *verb = find_verb(name);
    if (!verb) {
        log_error("Unknown verb '%s'. Try \"rocectl --help\".", name);
        return EXIT_USAGE;
    }
    if (position < argc)
        memmove(argv + position, argv + position + 1, (size_t)(argc-- - position) * sizeof(*argv));

    CLEANUP(invocation_done) Invocation invocation = {0};
    if (invocation_parse(verb, argc, argv, &invocation) < 0)
        return EXIT_USAGE;
    if (option_given(&invocation, "help")) {
        help_print_verb(verb);
        return EXIT_FINE;
    }
    return verb->run(&invocation);
}

int main(int argc, char **argv)
{
    /* For the width of characters in tables. Numbers and messages stay the same everywhere. */
    (void)setlocale(LC_CTYPE, "");
    log_want_debug(false);

    if (geteuid() != 0)
        target_set_privileged_reader(client_read_setting);

    int status = run(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error_errno(errno, "Cannot write the output");
        return EXIT_TROUBLE;
    }
    return status;
}
