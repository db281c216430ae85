#include <locale.h>
#include <signal.h>

#include "roced/base/log.h"
#include "roced/bus/client.h"
#include "roced/cli/invocation.h"
#include "roced/config/files.h"
#include "roced/report/journal.h"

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

/* Off a terminal, only the verbs that read the files say so. */
static void hint_if_unconfigured(const Verb *verb, const Invocation *invocation)
{
    const ConfigSearch *search = &invocation->search;
    if (verb->needs_no_config || invocation->json || option_given(invocation, "brief") ||
        option_given(invocation, "quiet") || search->paths.count > 0 || search->with.count > 0 ||
        !(verb->takes_config || isatty(STDERR_FILENO)))
        return;

    Reporter reporter = {0};
    AUTO_STRV files = config_files_find(search, &reporter);
    diagnostics_done(&reporter.found);
    if (files.count == 0 && reporter.errors == 0)
        log_info("There is no configuration in /etc/roce. \"rocectl init\" prints a first one.");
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

    int status = verb->run(&invocation);
    if (status != EXIT_USAGE)
        hint_if_unconfigured(verb, &invocation);
    return status;
}

static volatile sig_atomic_t reader_left;

static void on_broken_pipe(UNUSED int signal)
{
    reader_left = true;
}

int main(int argc, char **argv)
{
    /* For the width of characters in tables. Numbers and messages stay the same everywhere. */
    (void)setlocale(LC_CTYPE, "");
    log_want_debug(false);
    /* "| head" must neither cut a write to a device short, nor change the exit status. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = on_broken_pipe, .sa_flags = SA_RESTART}, NULL);
    journal_act_for_self();

    if (geteuid() != 0)
        target_set_privileged_reader(client_read_setting);

    int status = run(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_left) {
        log_error_errno(errno, "Cannot write the output");
        return EXIT_TROUBLE;
    }
    return status;
}
