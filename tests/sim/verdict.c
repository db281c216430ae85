/* The outcome of a case, and its trace. */
#include <stdarg.h>

#include "sim.h"

Verdict sim_verdict;
Tally sim_tally;
bool sim_tracing;

void sim_fail(const char *invariant, const char *format, ...)
{
    if (sim_verdict.invariant)
        return;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(sim_verdict.text, sizeof(sim_verdict.text), format, arguments);
    va_end(arguments);
    sim_verdict.invariant = invariant;
    TRACE("  VIOLATION of %s: %s", invariant, sim_verdict.text);
}

void sim_print(const char *format, ...)
{
    printf("%12.6f ", (double)sim_now / SECOND);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

void *sim_need(void *memory)
{
    if (!memory)
        abort();
    return memory;
}
