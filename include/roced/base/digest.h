/* A cheap fingerprint, to tell whether something has changed. It guards against nobody. */
#pragma once

#include "roced/base/text.h"

#define DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t digest_number(uint64_t digest, uint64_t number)
{
    digest = (digest ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return digest ^ digest >> 32;
}

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
/* NULL counts as empty. */
uint64_t digest_string(uint64_t digest, const char *string);
uint64_t digest_strv(uint64_t digest, const Strv *list);
