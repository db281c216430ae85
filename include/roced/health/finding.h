/* What makes a host unfit for RDMA jobs, or is worth a warning. */
#pragma once

#include "roced/config/health.h"

typedef struct Finding {
    FindingKind kind;
    Severity severity;
    char *port_id, *port; /* NULL for the host, or for a rule */
    char *rule;           /* NULL unless it is of a whole rule */
    char *detail, *fix;
    usec_t since; /* a real time */
} Finding;

typedef VEC(Finding) Findings;

void finding_done(Finding *finding);
Finding finding_copy(const Finding *finding);
void findings_done(Findings *findings);
#define AUTO_FINDINGS CLEANUP(findings_done) Findings

/* The one of the same kind and place, or NULL. */
Finding *findings_find(const Findings *findings, const Finding *like);
/* The gravest first. */
void findings_sort(Findings *findings);

NEVER_NULL json_object *findings_pack(const Findings *findings);
/* Leaves out the kinds that this version does not know. */
Findings findings_unpack(json_object *packed);
