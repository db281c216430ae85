#include "config.h"

Config *try_config(const char *const *texts, char **ret_messages)
{
    AUTO_SCRATCH *root = scratch_new();
    for (size_t i = 0; texts[i]; i++) {
        AUTO_FREE char *name = xasprintf("%zu0.yaml", i + 1);
        scratch_write(root, name, texts[i]);
    }

    AUTO_STRV paths = {0};
    AUTO_DIAGNOSTICS diagnostics = {0};
    Config *config = NULL;
    strv_add(&paths, root);
    int r = config_load(&(ConfigSearch){.paths = paths}, &config, &diagnostics);
    assert_int_equal(r, config ? 0 : -EINVAL);

    char *messages = diagnostics_format(&diagnostics);
    size_t length = strlen(root) + 1;
    for (char *at; (at = strstr(messages, root));)
        memmove(at, at + length, strlen(at + length) + 1);
    *ret_messages = messages;
    /* Only libyaml 0.1 says this, of a spelling that later ones take. */
    if (strstr(messages, "takes no bare colon"))
        skip();
    return config;
}

Config *load_config(const char *const *texts)
{
    AUTO_FREE char *messages = NULL;
    Config *config = try_config(texts, &messages);
    if (!config)
        fail_msg("%s\nwas refused:\n%s", texts[0], messages);
    return config;
}

void assert_diagnosed_at(const char *const *texts, bool refused, const char *part, const char *file, int line)
{
    AUTO_FREE char *messages = NULL;
    AUTO_CONFIG *config = try_config(texts, &messages);
    if (refused != !config) {
        print_error("%.500s\nwas %s:\n%s\n", texts[0], config ? "accepted" : "refused", messages);
        _fail(file, line);
    }
    assert_contains_at(messages, part, file, line);
}

Port fake_port(const char *name, const char *driver)
{
    Port port = {.pci = "0000:3b:00.0", .number = 1, .link.mac = "0c:42:a1:00:00:01"};
    STRING_COPY(port.name, name);
    STRING_COPY(port.link.name, name);
    STRING_COPY(port.driver, driver);
    return port;
}

char *resolved_text(const Config *config, const Port *port)
{
    AUTO_SETTINGS settings = {0};
    if (port)
        config_resolve_port(config, port, &settings);
    else
        config_resolve_host(config, &settings);

    AUTO_TEXT text = {0};
    text_add(&text, "\n");
    VEC_FOREACH(setting, &settings) {
        AUTO_FREE char *value = value_format(setting->key, &setting->want);
        text_addf(&text, "%s=%s%s\n", setting->name, value, setting->conflict ? "!" : "");
    }
    return text_take(&text);
}
