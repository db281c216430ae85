/* In place of libFuzzer: passes each file of a directory to the target once. */
#include "fuzz.h"
#include "roced/base/file.h"

#define SEED_SIZE_MAX ((size_t)1 << 20)

int main(int argc, char **argv)
{
    AUTO_STRV names = {0};
    REQUIRE(argc == 2 && dir_list(AT_FDCWD, &names, "%s", argv[1]) >= 0 && names.count > 0);

    VEC_FOREACH(name, &names) {
        AUTO_FREE char *path = xasprintf("%s/%s", argv[1], *name), *data = NULL;
        size_t size = 0;
        REQUIRE(file_read(path, SEED_SIZE_MAX, &data, &size) >= 0);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return EXIT_SUCCESS;
}
