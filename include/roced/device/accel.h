/* The ROCE_ACCL register, through mstreg or mlxreg. A reset of the card clears it. */
#pragma once

#include "roced/base/text.h"

typedef struct AccelField {
    char name[96];
    uint64_t value;
} AccelField;

typedef VEC(AccelField) AccelFields;

static inline void accel_fields_done(AccelFields *fields)
{
    VEC_FREE(fields);
}
#define AUTO_ACCEL_FIELDS CLEANUP(accel_fields_done) AccelFields

/* Leaves out the selectors, and the fields whose selector says that the card lacks them. */
int accel_parse(const char *output, AccelFields *ret);
const AccelField *accel_find(const AccelFields *fields, const char *name);

/* On failure these leave a sentence in *error. */
int accel_get(const char *address, AccelFields *ret, char **error);
/* Other fields keep their values. */
int accel_set(const char *address, const AccelFields *fields, char **error);
