/* A card's non-volatile parameters, through mstconfig or mlxconfig. */
#pragma once

#include "roced/device/port.h"

/* "ALL(2)" has both parts, "48" only the number, "Array[0..7]" only the label, and "N/A" neither. */
typedef struct FirmwareValue {
    char label[96];
    bool has_number;
    uint64_t number;
} FirmwareValue;

typedef struct FirmwareParameter {
    char name[96];
    bool read_only;
    FirmwareValue factory, current, next_boot;
} FirmwareParameter;

typedef struct FirmwareTable {
    VEC(FirmwareParameter) parameters;
    bool partial; /* the tool could not read all of them */
    char program[32];
} FirmwareTable;

void firmware_table_done(FirmwareTable *table);
#define AUTO_FIRMWARE_TABLE CLEANUP(firmware_table_done) FirmwareTable

/* Adds the rows of a query's output. -EBADMSG if it has none. */
int firmware_table_parse(const char *output, FirmwareTable *table);
const FirmwareParameter *firmware_table_find(const FirmwareTable *table, const char *name);

typedef enum FirmwareStatus {
    FIRMWARE_OK,
    FIRMWARE_DIFFERS,       /* Next Boot is not as wanted */
    FIRMWARE_RESET_PENDING, /* Next Boot is, and Current is not */
} FirmwareStatus;

/* want is a number, a label in any letter case, or a word for true or false. */
bool firmware_value_is(const FirmwareValue *value, const char *want);
FirmwareStatus firmware_compare(const FirmwareParameter *parameter, const char *want);
/* As a file would spell it: a number if like is one, else the label. NULL for an unknown value. */
char *firmware_value_format(const FirmwareValue *value, const char *like);
/* The NAME=VALUE that the tool takes. */
NEVER_NULL char *firmware_assignment(const FirmwareParameter *parameter, const char *want);
/* Replaces the _Pn of a declared name with this port's number on its card. */
NEVER_NULL char *firmware_parameter_name(const Port *port, const char *declared);
/* Whether each PCI function has a value of its own; else the card has one. */
bool firmware_is_per_function(const char *name);
/* Why a table from firmware_query() lacks a name. */
NEVER_NULL char *firmware_explain_absence(const FirmwareTable *table);

/* These run the tools, and on failure leave a sentence in *error. */

/* Reads the names, which may be elements of an array, such as "NAME[3]". If the card lacks one it reads
 * every parameter instead, which takes ten times as long. */
int firmware_query(const char *address, const Strv *names, usec_t timeout, FirmwareTable *ret, char **error);
/* The same, but it fails whole if the card lacks one. */
int firmware_query_only(const char *address, const Strv *names, usec_t timeout, FirmwareTable *table,
                        char **error);
/* Writes the card's flash. Never retry it in a loop: firmware limits the number of erases. */
int firmware_set(const char *address, const Strv *assignments, bool *ret_needs_power_cycle, char **error);
/* Restarts the driver and resets the whole card, which loads the Next Boot values. */
int firmware_reset(const char *address, char **error);
