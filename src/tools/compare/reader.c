#include "roced/tools/compare/reader.h"

#include "roced/base/file.h"

#define FILE_LIMIT (16U << 20)

/* What a port has beside its settings. Its addresses, and the names made from them, are left out. */
static const char *const port_fields[] = {"driver",     "stack", "stack_version", "firmware", "psid",
                                          "link_layer", "state", "rate_mbit",     "pcie",     "numa_node"};

static bool is_output_of_show(json_object *root)
{
    json_object *ports = json_get(root, "ports");
    /* status and diff give only what is declared. */
    if (!json_object_is_type(ports, json_type_array) || json_get(root, "config_hash"))
        return false;
    JSON_FOREACH(port, ports)
        if (isempty(json_get_string(port, "name")) ||
            !json_object_is_type(json_get(port, "settings"), json_type_array))
            return false;
    return true;
}

static void add_settings(Census *census, json_object *owner)
{
    JSON_FOREACH(setting, json_get(owner, "settings"))
        census_add_value(census, json_get_string(setting, "key"), json_get(setting, "have"));
}

/* For a file from a release that did not write the host's name. */
static char *name_from_path(const char *path)
{
    const char *name = basename(path);
    return xstrndup(name, strlen(name) - (endswith(name, ".json") ? strlen(".json") : 0));
}

char *show_file_read(SharingParser *parser, const char *path, Census *census)
{
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    int r = file_read(path, FILE_LIMIT, &text, &size);
    if (r < 0)
        return xstrdup(strerror(-r));

    AUTO_JSON *root = NULL;
    char *problem = sharing_parser_parse(parser, text, size, &root);
    if (problem)
        return problem;
    if (!is_output_of_show(root))
        return xstrdup("this is not the output of rocectl show --json");

    const char *hostname = json_get_string(root, "hostname");
    AUTO_FREE char *fallback = name_from_path(path);
    census_add_host(census, isempty(hostname) ? fallback : hostname, path);

    census_add_port(census, NULL);
    census_add_value(census, "kernel", json_get(json_get(root, "host"), "kernel"));
    add_settings(census, json_get(root, "host"));
    JSON_FOREACH(port, json_get(root, "ports")) {
        census_add_port(census, json_get_string(port, "name"));
        for (size_t i = 0; i < ELEMENTSOF(port_fields); i++)
            census_add_value(census, port_fields[i], json_get(port, port_fields[i]));
        add_settings(census, port);
    }
    return NULL;
}
