/* NVIDIA's firmware tools. Each has an open build (mstconfig) and one from MFT (mlxconfig). */
#pragma once

#include "roced/base/child.h"

/* A query of every parameter takes up to 20 s. */
#define VENDOR_TOOL_TIMEOUT USEC_PER_MINUTE

typedef struct ToolRun {
    const char *tool; /* "config", "reg", "fwreset": what follows mst or mlx */
    const char *address;
    usec_t timeout;

    char program[32];
    Child child;
    char *error; /* after a failure, a sentence that names the program and the cause */
} ToolRun;

void tool_run_done(ToolRun *run);
#define AUTO_TOOL_RUN CLEANUP(tool_run_done) ToolRun

/* Runs the tool with -d and the address, then the arguments. -ENOPKG if it is not installed, -ETIMEDOUT if
 * it had to be stopped, -EIO if it failed; its output is there even then. */
int tool_run(ToolRun *run, const Strv *arguments);
#define TOOL_CANNOT_OPEN "failed to open"
bool tool_run_said(const ToolRun *run, const char *words);
/* Sets the error for output that makes no sense, and returns -EBADMSG. */
int tool_run_garbled(ToolRun *run);

/* Whether a name is one that can go into a tool's NAME=VALUE. */
bool tool_word_valid(const char *word);
