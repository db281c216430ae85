/* Any file is refused with a message, or its canonical form loads again with the same meaning. */
#include <sys/mman.h>

#include "fuzz.h"
#include "roced/config/config.h"

static Config *load(const void *data, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("config", MFD_CLOEXEC);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);

    AUTO_STRV paths = {0};
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    strv_take(&paths, xasprintf("/proc/self/fd/%d", fd));
    int r = config_load(&(ConfigSearch){.paths = paths}, &config, &diagnostics);

    AUTO_FREE char *messages = diagnostics_format(&diagnostics);
    REQUIRE(r >= 0 || strstr(messages, "error: "));
    REQUIRE(!strchr(messages, '\x1b'));
    return config;
}

static void compare(const Config *before, const Config *after, const Port *port)
{
    AUTO_SETTINGS a = {0}, b = {0};
    REQUIRE(config_resolve_port(before, port, &a) == config_resolve_port(after, port, &b));
    config_resolve_host(before, &a);
    config_resolve_host(after, &b);

    REQUIRE(a.count == b.count);
    for (size_t i = 0; i < a.count; i++) {
        REQUIRE(streq(a.items[i].name, b.items[i].name));
        REQUIRE(value_equal(a.items[i].key, &a.items[i].want, &b.items[i].want));
        REQUIRE(!a.items[i].conflict == !b.items[i].conflict);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CONFIG *config = load(data, size);
    if (!config)
        return 0;

    AUTO_FREE char *yaml = config_to_yaml(config);
    AUTO_CONFIG *again = load(yaml, strlen(yaml));
    REQUIRE(again && streq(config_hash(config), config_hash(again)));

    Port pf = {.name = "ens1", .pci = "0000:3b:00.0", .driver = "mlx5_core"};
    compare(config, again, &pf);
    compare(config, again, &(Port){.name = "ens2", .pci = "0000:5e:00.0", .driver = "bnxt_en"});
    compare(config, again, &(Port){.name = "ens1v0", .driver = "mlx5_core", .vf = true, .parent = &pf});
    return 0;
}
