/* Making a failing case short. */
#include "script/script.h"

static Script trial;
static const char *invariant;

static bool take_if_failing(Script *script)
{
    script_run(&trial);
    bool fails = sim_verdict.invariant && same(sim_verdict.invariant, invariant);
    if (fails)
        *script = trial;
    return fails;
}

static bool drop_steps(Script *script)
{
    bool shrunk = false;
    for (size_t length = script->count / 2; length > 0; length /= 2)
        for (size_t end = script->count; end >= length;) {
            trial = *script;
            memmove(trial.lines[end - length], trial.lines[end], (trial.count - end) * LINE_SIZE);
            trial.count -= length;
            shrunk |= take_if_failing(script);
            end -= length;
        }
    return shrunk;
}

static bool is_optional(const char *line, const char *word)
{
    size_t length = strcspn(word, " ");
    if (word[0] == '+' || after(word, "--"))
        return true;
    if (!memchr(word, '=', length))
        return false;
    return !after(line, "rival") && !after(line, "delay") && !after(word, "match.");
}

static bool drop_words(Script *script)
{
    bool shrunk = false;
    for (size_t i = 0; i < script->count; i++)
        for (size_t at = strlen(script->lines[i]); at-- > 0;) {
            const char *line = script->lines[i];
            if (line[at] != ' ' || !is_optional(line, line + at + 1))
                continue;
            trial = *script;
            const char *rest = line + at + 1 + strcspn(line + at + 1, " ");
            memcpy(trial.lines[i] + at, rest, strlen(rest) + 1);
            shrunk |= take_if_failing(script);
        }
    return shrunk;
}

/* Often only the time that a step took is needed. */
static bool keep_only_pauses(Script *script)
{
    bool shrunk = false;
    for (size_t i = 0; i < script->count; i++) {
        const char *pause = strstr(script->lines[i], " +");
        if (after(script->lines[i], "wait"))
            continue;
        trial = *script;
        SET_TEXT(trial.lines[i], "wait %.20s", pause ? pause + 2 : "2s");
        shrunk |= take_if_failing(script);
    }
    return shrunk;
}

void script_shrink(Script *script)
{
    invariant = sim_verdict.invariant;
    while (drop_steps(script) || drop_words(script) || keep_only_pauses(script))
        ;
    script_run(script);
}
