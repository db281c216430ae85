#include "roced/base/digest.h"

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size)
{
    size_t whole = size - size % sizeof(uint64_t);
    uint64_t word = 0;
    /* A copy of a fixed size is one instruction. */
    for (size_t at = 0; at < whole; at += sizeof(word)) {
        memcpy(&word, (const char *)bytes + at, sizeof(word));
        digest = digest_number(digest, word);
    }
    if (whole < size) {
        word = 0;
        memcpy(&word, (const char *)bytes + whole, size - whole);
        digest = digest_number(digest, word);
    }
    return digest_number(digest, size);
}

uint64_t digest_string(uint64_t digest, const char *string)
{
    return digest_bytes(digest, strempty(string), strlen(strempty(string)));
}

uint64_t digest_strv(uint64_t digest, const Strv *list)
{
    VEC_FOREACH(item, list)
        digest = digest_string(digest, *item);
    return digest_number(digest, list->count);
}
