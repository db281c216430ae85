/* A cheap fingerprint, to tell whether something has changed. It guards against nobody. */
#pragma once

#include "roced/base/text.h"

#define DIGEST_START UINT64_C(0xcbf29ce484222325)

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
uint64_t digest_number(uint64_t digest, uint64_t number);
/* NULL counts as empty. */
uint64_t digest_string(uint64_t digest, const char *string);
uint64_t digest_strv(uint64_t digest, const Strv *list);
