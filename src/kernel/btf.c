#include "roced/kernel/btf.h"

#include "roced/base/file.h"

#define FILE_SIZE_MAX (64U << 20)
#define MAGIC 0xeb9f
#define NESTING_MAX 8

/* The format is in the kernel's Documentation/bpf/btf.rst. Older headers lack some of it. */
typedef struct Header {
    uint16_t magic;
    uint8_t version, flags;
    uint32_t size, types_at, types_size, names_at, names_size;
} Header;

/* The words of a type, and those of each of its members. */
enum {
    TYPE_NAME,
    TYPE_INFO,
    TYPE_WORDS = 3
};
enum {
    MEMBER_NAME,
    MEMBER_TYPE,
    MEMBER_BITS,
    MEMBER_WORDS
};
enum {
    KIND_STRUCT = 4,
    KIND_UNION,
    KIND_LAST = 19
};

static unsigned kind_of(const uint32_t *type)
{
    return type[TYPE_INFO] >> 24 & 0x1f;
}

static unsigned items_of(const uint32_t *type)
{
    return type[TYPE_INFO] & 0xffff;
}

static size_t words_of(const uint32_t *type)
{
    static const uint8_t fixed[KIND_LAST + 1] = {[1] = 1, [3] = 3, [14] = 1, [17] = 1};
    static const uint8_t each[KIND_LAST + 1] = {
        [KIND_STRUCT] = 3, [KIND_UNION] = 3, [6] = 2, [13] = 2, [15] = 3, [19] = 3};
    return TYPE_WORDS + fixed[kind_of(type)] + each[kind_of(type)] * (size_t)items_of(type);
}

void btf_done(Btf *btf)
{
    free(TAKE(btf->data));
    VEC_FREE(&btf->types);
}

int btf_read(const char *path, Btf *ret)
{
    size_t size = 0;
    int r = file_read(path, FILE_SIZE_MAX, &ret->data, &size);
    if (r < 0)
        return r;

    const Header *header = (const void *)ret->data;
    if (size < sizeof(*header) || header->magic != MAGIC ||
        (header->size + header->types_at) % sizeof(uint32_t) != 0 ||
        (uint64_t)header->size + header->types_at + header->types_size > size ||
        (uint64_t)header->size + header->names_at + header->names_size > size)
        return -EBADMSG;
    ret->names = ret->data + header->size + header->names_at;
    ret->names_size = header->names_size;

    const uint32_t *type = (const void *)(ret->data + header->size + header->types_at);
    for (size_t left = header->types_size / sizeof(uint32_t); left > 0;) {
        if (left < TYPE_WORDS || kind_of(type) > KIND_LAST || words_of(type) > left)
            return -EBADMSG;
        VEC_PUSH(&ret->types, type);
        left -= words_of(type);
        type += words_of(type);
    }
    return 0;
}

static bool is_called(const Btf *btf, uint32_t name, const char *wanted)
{
    return name < btf->names_size && streq(btf->names + name, wanted);
}

static int find_member(const Btf *btf, const uint32_t *type, const char *name, unsigned depth)
{
    if ((kind_of(type) != KIND_STRUCT && kind_of(type) != KIND_UNION) || depth > NESTING_MAX)
        return -ENOENT;

    for (size_t i = 0; i < items_of(type); i++) {
        const uint32_t *member = type + TYPE_WORDS + i * MEMBER_WORDS;
        /* The top byte may hold the width of a bit field. */
        int offset = (int)(member[MEMBER_BITS] & 0xffffff) / 8;
        if (is_called(btf, member[MEMBER_NAME], name))
            return offset;

        bool nameless = member[MEMBER_NAME] == 0 && member[MEMBER_TYPE] - 1 < btf->types.count;
        int within =
            nameless ? find_member(btf, btf->types.items[member[MEMBER_TYPE] - 1], name, depth + 1) : -ENOENT;
        if (within >= 0)
            return offset + within;
    }
    return -ENOENT;
}

int btf_offset(const Btf *btf, const char *structure, const char *member)
{
    VEC_FOREACH(type, &btf->types)
        if (kind_of(*type) == KIND_STRUCT && is_called(btf, (*type)[TYPE_NAME], structure))
            return find_member(btf, *type, member, 0);
    return -ENOENT;
}
