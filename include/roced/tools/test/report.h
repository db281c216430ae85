/* The outcome of rocectl test. */
#pragma once

#include "roced/tools/test/session.h"

typedef struct TestReport {
    const Session *session;
    VEC(Measurement) measurements;
    /* From --min; at most one is set. */
    double min_share;
    double min_bits_per_sec;
} TestReport;

void test_report_done(TestReport *report);

/* Of the slower end; 0 if neither knows its own. */
double test_line_rate(const Session *session);
/* "64K". */
NEVER_NULL char *format_message_size(uint64_t size);

void test_print_ends(const Session *session);
void test_print_table(const TestReport *report);
/* The table, the counters and the verdicts. Returns whether the check, if there is one, passed. */
bool test_print_report(const TestReport *report, bool json);
