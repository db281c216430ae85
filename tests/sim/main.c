/* The simulator's command line. */
#include <inttypes.h>
#include <libgen.h>
#include <sys/resource.h>

#include "script/script.h"

static Script script;

static int usage(void)
{
    fputs("Usage: sim run FILE...           Run directed cases\n"
          "       sim trace FILE            Run one, and show all that happens\n"
          "       sim search EVENTS [SEED]  Run drawn cases, from SEED on, and stop at a violation\n"
          "       sim survey EVENTS [SEED]  The same, but go on, with one line for each\n"
          "       sim replay SEED           Shrink the case of a seed, and trace it\n"
          "       sim print SEED            Print the case of a seed as it is drawn\n",
          stderr);
    return 2;
}

static void print_script(void)
{
    for (size_t i = 0; i < script.count; i++)
        puts(script.lines[i]);
}

static bool read_script(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    script.count = 0;
    while (script.count < MOST_STEPS && fgets(script.lines[script.count], LINE_SIZE, file)) {
        char *line = script.lines[script.count];
        line[strcspn(line, "\n")] = 0;
        script.count += line[0] && line[0] != '#';
    }
    bool whole = feof(file);
    fclose(file);
    return whole;
}

static int run_files(char **paths)
{
    int status = EXIT_SUCCESS;
    for (; *paths; paths++) {
        if (!read_script(*paths)) {
            fprintf(stderr, "Cannot read all of %s.\n", *paths);
            return 2;
        }
        char *copy = sim_need(strdup(*paths));
        script_directory = dirname(copy);
        script_run(&script);
        free(copy);
        if (sim_verdict.invariant) {
            printf("%s: %s: %s\n", *paths, sim_verdict.invariant, sim_verdict.text);
            status = EXIT_FAILURE;
        }
    }
    return status;
}

static void print_violation(uint64_t seed)
{
    printf("# Seed %" PRIu64 ": %s: %s\n", seed, sim_verdict.invariant, sim_verdict.text);
}

static void print_tally(uint64_t cases)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / SECOND;
    printf("%" PRIu64 " cases: %" PRIu64 " stimuli and %" PRIu64 " dispatches, %" PRIu64 " writes, %" PRIu64
           " simulated hours\n%.1f s of CPU time, %.0f events a second\n",
           cases, sim_tally.stimuli, sim_tally.dispatches, sim_tally.writes, sim_tally.time / (60 * MINUTE),
           seconds, (double)(sim_tally.stimuli + sim_tally.dispatches) / seconds);
}

static int search(uint64_t events, uint64_t first_seed, bool goes_on)
{
    uint64_t seed = first_seed, violations = 0;
    for (; sim_tally.stimuli + sim_tally.dispatches < events && (goes_on || violations == 0); seed++) {
        script_generate(seed, &script);
        script_run(&script);
        violations += sim_verdict.invariant != NULL;
        if (sim_verdict.invariant && goes_on)
            print_violation(seed);
    }

    print_tally(seed - first_seed);
    if (violations > 0 && !goes_on) {
        script_shrink(&script);
        print_violation(seed - 1);
        print_script();
    }
    return violations > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int replay(uint64_t seed)
{
    script_generate(seed, &script);
    script_run(&script);
    if (sim_verdict.invariant) {
        script_shrink(&script);
        print_violation(seed);
        print_script();
        putchar('\n');
    }
    sim_tracing = true;
    script_run(&script);
    return sim_verdict.invariant ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return usage();
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* Without it the C library looks for the host's time zone at each use. */
    setenv("TZ", "UTC0", true);

    const char *verb = argv[1];
    uint64_t number = strtoull(argv[2], NULL, 10);
    sim_tracing = same(verb, "trace");
    if (same(verb, "run") || sim_tracing)
        return run_files(argv + 2);
    if (same(verb, "search") || same(verb, "survey"))
        return search(number, argc > 3 ? strtoull(argv[3], NULL, 10) : 1, same(verb, "survey"));
    if (same(verb, "replay"))
        return replay(number);
    if (!same(verb, "print"))
        return usage();
    script_generate(number, &script);
    print_script();
    return EXIT_SUCCESS;
}
