/* Where the running kernel keeps the members of its structures, from its own description of its types. */
#pragma once

#include "roced/base/text.h"

#define BTF_KERNEL_PATH "/sys/kernel/btf/vmlinux"

typedef struct Btf {
    char *data;
    const char *names;
    size_t names_size;
    VEC(const uint32_t *) types; /* by ID, from 1 */
} Btf;

void btf_done(Btf *btf);
#define AUTO_BTF CLEANUP(btf_done) Btf

int btf_read(const char *path, Btf *ret);
/* In bytes, or -ENOENT. */
int btf_offset(const Btf *btf, const char *structure, const char *member);
