/* Running a case from a fresh machine. */
#include "oracle/fact.h"
#include "script/script.h"

/* What passes after a step that does not say. */
#define USUAL_PAUSE (250 * MILLISECOND)

const char *script_directory = ".";
static const char *current_line;

void script_reject(const char *word)
{
    fprintf(stderr, "Cannot understand \"%s\" in: %s\n", word ? word : "", current_line);
    exit(2);
}

Time script_time(const char *word)
{
    static const struct {
        const char *name;
        Time length;
    } units[] = {{"us", 1}, {"ms", MILLISECOND}, {"s", SECOND}, {"min", MINUTE}, {"h", 60 * MINUTE}};

    char *unit = NULL;
    Time count = word ? strtoull(word, &unit, 10) : 0;
    for (size_t i = 0; unit && i < LENGTH(units); i++)
        if (same(unit, units[i].name))
            return count * units[i].length;
    script_reject(word);
}

Nic *script_nic(const char *word)
{
    if (!word || same(word, "all"))
        return NULL;
    FOR_NICS(nic)
        if (same(nic->label, word))
            return nic;
    script_reject(word);
}

char *script_value(char *word)
{
    char *sign = word ? strchr(word, '=') : NULL;
    if (!sign)
        script_reject(word);
    *sign = 0;
    return sign + 1;
}

static void run_line(const char *line)
{
    char copy[LINE_SIZE], *words[MOST_WORDS + 1] = {0};
    size_t count = 0;
    current_line = line;
    SET_TEXT(copy, "%s", line);
    for (char *rest = copy; rest && count < MOST_WORDS;)
        words[count++] = strsep(&rest, " ");

    Time pause = USUAL_PAUSE;
    if (words[count - 1][0] == '+') {
        pause = script_time(words[--count] + 1);
        words[count] = NULL;
    }

    oracle_observe(&(Fact){FACT_STEP});
    if (sim_verdict.invariant)
        return;
    TRACE("%s", line);
    if (count == 0 || same(words[0], "wait")) {
        pause = count == 0 ? pause : script_time(words[1]);
    } else if (same(words[0], "expect")) {
        expect_step(words + 1);
        pause = 0;
    } else {
        sim_tally.stimuli++;
        if (!script_take_step(words))
            script_reject(words[0]);
    }
    sim_run_until(sim_now + pause);
}

void script_run(const Script *script)
{
    sim_verdict = (Verdict){0};
    machine_reset();
    oracle_observe(&(Fact){FACT_RESET});
    configure_reset();
    fake_statistics_reset();

    for (size_t i = 0; i < script->count && !sim_verdict.invariant; i++)
        run_line(script->lines[i]);
    /* Whatever the last step did wrong has had time to show. */
    run_line("wait 2s");
    oracle_observe(&(Fact){FACT_STEP});

    Verdict verdict = sim_verdict;
    bool tracing = sim_tracing;
    sim_tracing = false;
    fake_power_off();
    fake_bus_reset();
    fake_journal_clear();
    sim_clock_reset();
    vfs_reset();
    sim_tracing = tracing;
    sim_verdict = verdict;
}
