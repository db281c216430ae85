#include "roced/tools/export/sysctls.h"

#include <fnmatch.h>

#include "roced/base/sysroot.h"
#include "roced/config/export.h"

#define INTERFACE_SYSCTLS "accept_local arp_announce arp_filter arp_ignore rp_filter"

/* The kernel's defaults, as patterns. Where one has changed to a value that scripts also set, the older is
 * listed: to export a default does no harm. */
static const char *const kernel_defaults[][2] = {
    {"net/core/netdev_max_backlog", "1000"},
    {"net/core/optmem_max", "@(20480|81920|131072)"},
    {"net/core/rmem_default", "@(212992|229376)"},
    {"net/core/rmem_max", "@(212992|229376)"},
    {"net/core/wmem_default", "@(212992|229376)"},
    {"net/core/wmem_max", "@(212992|229376)"},
    {"net/ipv4/neigh/default/gc_thresh1", "128"},
    {"net/ipv4/neigh/default/gc_thresh2", "512"},
    {"net/ipv4/neigh/default/gc_thresh3", "1024"},
    {"net/ipv4/tcp_ecn", "2"},
    {"net/ipv4/tcp_low_latency", "0"},
    /* The limits shrink on a host with little memory. */
    {"net/ipv4/tcp_rmem", "4096 @(87380 6291456|131072 @(6291456|[1-5]??????|?????[0-9]))"},
    {"net/ipv4/tcp_sack", "1"},
    {"net/ipv4/tcp_timestamps", "1"},
    {"net/ipv4/tcp_wmem", "4096 16384 @(4194304|[1-3]??????|?????[0-9])"},
};

typedef struct Search {
    const char *root;
    Strv assignments; /* the lines of sysctl.d, in the order in which a boot applies them */
    Settings *state;
} Search;

static char *single_spaced(const char *text)
{
    AUTO_STRV words = strv_split(text, " \t\r");
    return strv_join(&words, " ");
}

/* Dots for slashes and slashes for dots, which turns a path into a name and back. */
static char *respell(const char *name)
{
    char *other = xstrdup(name);
    for (char *at = other; (at = strpbrk(at, "./")); at++)
        *at = *at == '.' ? '/' : '.';
    return other;
}

/* The files go by their names, and of two with one name only that in the earlier folder counts. */
static Strv read_sysctl_d(const char *root)
{
    AUTO_STRV paths = {0}, names = {0};
    sysroot_glob(root, &paths, "/etc/sysctl.d/*.conf");
    sysroot_glob(root, &paths, "/run/sysctl.d/*.conf");
    sysroot_glob(root, &paths, "/usr/local/lib/sysctl.d/*.conf");
    sysroot_glob(root, &paths, "/usr/lib/sysctl.d/*.conf");
    VEC_FOREACH(path, &paths)
        strv_add_unique(&names, strrchr(*path, '/'));
    strv_sort(&names);

    Strv lines = {0};
    VEC_FOREACH(name, &names)
        VEC_FOREACH(path, &paths)
            if (endswith(*path, *name)) {
                AUTO_STRV own = {0};
                (void)lines_read(&own, "%s", *path);
                VEC_FOREACH(line, &own)
                    strv_add(&lines, *line);
                break;
            }
    return lines;
}

/* What sysctl.d gives the file, or NULL. A name wins over a glob, and "-NAME" alone keeps globs away. */
static char *configured_value(const Search *search, const char *path)
{
    AUTO_FREE char *by_name = NULL, *by_glob = NULL;
    bool named = false;

    VEC_FOREACH(line, &search->assignments) {
        const char *start = *line + strspn(*line, " \t-"), *equals = strchr(start, '=');
        AUTO_FREE char *name = xstrndup(start, strcspn(start, " \t\r="));
        AUTO_FREE char *pattern = startswith(name, "net/") ? xstrdup(name) : respell(name);
        if (fnmatch(pattern, path, FNM_PATHNAME) != 0)
            continue;
        named |= streq(pattern, path);
        if (equals)
            string_take(streq(pattern, path) ? &by_name : &by_glob, single_spaced(equals + 1));
    }
    return named ? TAKE(by_name) : TAKE(by_glob);
}

static char *read_value(const Search *search, const char *path)
{
    AUTO_FREE char *text = NULL;
    return attr_read(AT_FDCWD, &text, "%s/proc/sys/%s", search->root, path) < 0 ? NULL : single_spaced(text);
}

static void add(const Search *search, const char *path, const char *usual)
{
    AUTO_FREE char *have = read_value(search, path), *configured = configured_value(search, path);
    if (!have || (configured ? streq(configured, have) : fnmatch(usual, have, FNM_EXTMATCH) == 0))
        return;

    AUTO_FREE char *dotted = respell(path), *name = xasprintf("host.sysctl.%s", dotted);
    export_keep(search->state, name, (Value){.text = TAKE(have)});
}

/* A new interface starts with the values of "default". */
static void add_for_interfaces(const Search *search, const Strv *interfaces, const char *name)
{
    AUTO_FREE char *all = xasprintf("net/ipv4/conf/all/%s", name);
    AUTO_FREE char *template = xasprintf("net/ipv4/conf/default/%s", name);
    AUTO_FREE char *at_boot = configured_value(search, template);
    add(search, all, "0");
    add(search, template, "0");

    VEC_FOREACH(interface, interfaces) {
        AUTO_FREE char *own = xasprintf("net/ipv4/conf/%s/%s", *interface, name);
        add(search, own, at_boot ?: "0");
    }
}

void sysctls_find_changed(const char *root, const Strv *interfaces, Settings *state)
{
    Search search = {root, read_sysctl_d(root), state};
    AUTO_STRV names = strv_split(INTERFACE_SYSCTLS, " ");

    for (size_t i = 0; i < ELEMENTSOF(kernel_defaults); i++)
        add(&search, kernel_defaults[i][0], kernel_defaults[i][1]);
    VEC_FOREACH(name, &names)
        add_for_interfaces(&search, interfaces, *name);
    strv_done(&search.assignments);
}
