#include "roced/cli/invocation.h"
#include "roced/cli/output.h"

static const char *const section_titles[SECTION_COUNT] = {
    [SECTION_CONFIGURE] = "Configuration",
    [SECTION_OPERATE] = "The running host",
    [SECTION_NETWORK] = "Applications, the wire and the switch",
    [SECTION_HOST] = "Hardware",
};

void help_print(void)
{
    puts("rocectl VERB [OPTION...] [PORT...]\n\nCheck, apply and inspect the state of this host's RDMA "
         "ports.");
    for (Section section = 0; section < SECTION_COUNT; section++) {
        printf("\n%s%s:%s\n", colour_on(COLOUR_BOLD), section_titles[section], colour_off());
        for (const Verb *const *verb = verbs; *verb; verb++)
            if ((*verb)->section == section)
                printf("  %-15s%s\n", (*verb)->name, (*verb)->summary);
    }
    puts("\nExit status: 0 fine, 1 something differs or a check failed,\n"
         "2 bad usage or bad configuration, 3 could not do it.\n\n"
         "See \"rocectl VERB --help\", rocectl(8) and roce.yaml(5).");
}

void help_print_verb(const Verb *verb)
{
    printf("rocectl %s [OPTION...]%s%s\n\n%s.\n", verb->name, verb->arguments ? " " : "",
           strempty(verb->arguments), verb->summary);
    if (verb->description)
        printf("\n%s\n", verb->description);

    Options options = verb_options(verb);
    AUTO_STRV spellings = {0};
    int width = 0;
    VEC_FOREACH(option, &options) {
        char letter[] = {'-', option->letter, ',', 0};
        char *spelling =
            xasprintf("%3s --%s %s", option->letter ? letter : "", option->name, strempty(option->argument));
        width = MAX(width, (int)strlen(spelling));
        strv_take(&spellings, spelling);
    }

    printf("\n%sOptions:%s\n", colour_on(COLOUR_BOLD), colour_off());
    VEC_FOREACH(spelling, &spellings)
        printf("  %-*s  %s\n", width, *spelling, options.items[spelling - spellings.items].help);
    VEC_FREE(&options);
}
