#include <limits.h>
#include <time.h>

#include "roced/base/log.h"
#include "roced/cli/common.h"
#include "roced/cli/output.h"
#include "roced/tools/bundle/bundle.h"

/* "roced-HOST-20250131-235959", in UTC. */
static char *bundle_name(void)
{
    char host[HOST_NAME_MAX + 1] = "", stamp[32];
    (void)gethostname(host, sizeof(host) - 1);
    struct tm now;
    (void)strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime_r(&(time_t){time(NULL)}, &now));
    return xasprintf("roced-%.*s-%s", (int)strcspn(host, "./"), host, stamp);
}

static void print_summary(json_object *manifest)
{
    json_object *missing = json_get(manifest, "missing");
    printf("Wrote %s, with %zu files.\n", json_get_string(manifest, "path"),
           json_length(json_get(manifest, "files")));
    if (json_length(missing) > 0)
        puts("\nIt lacks:");
    JSON_FOREACH(entry, missing)
        printf("  %s: %s\n", json_get_string(entry, "name"), json_get_string(entry, "reason"));
    puts("\nIt holds host names, addresses and serial numbers. Look through it before you send it.");
}

static int run(const Invocation *invocation)
{
    AUTO_INVENTORY inventory = {0};
    AUTO_PORT_LIST ports = {0};
    int status = cli_select_ports(&invocation->arguments, &inventory, &ports);
    if (status != EXIT_FINE)
        return status;

    AUTO_FREE char *name = bundle_name(), *usual = xasprintf("%s.tar.gz", name);
    const char *path = option_value(invocation, "output") ?: usual;
    AUTO_TARBALL *tarball = NULL;
    int r = tarball_open(path, name, &tarball);
    if (r == -ELIBACC)
        log_error("Cannot write an archive: %s.", tarball_unavailable());
    else if (r == -EEXIST)
        log_error("%s is not a regular file; name the archive itself.", path);
    else if (r < 0)
        log_error_errno(r, "Cannot create %s", path);
    if (r < 0)
        return EXIT_TROUBLE;

    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    AUTO_JSON *manifest = bundle_collect(&(Bundle){
        .tarball = tarball,
        .rocectl = self ?: "rocectl",
        .search = &invocation->search,
        .ports = ports.items,
        .n_ports = ports.count,
        .dumps = option_given(invocation, "dumps"),
    });
    r = tarball_commit(tarball);
    if (r < 0) {
        log_error_errno(r, "Cannot write %s", path);
        return EXIT_TROUBLE;
    }

    json_set_string(manifest, "path", path);
    if (invocation->json)
        print_json(manifest);
    else
        print_summary(manifest);
    return EXIT_FINE;
}

const Verb verb_bundle = {
    .name = "bundle",
    .arguments = "[PORT...]",
    .summary = "Collect what a support case needs into one archive",
    .description = "Resets and recovers nothing. Without root, much is left out.",
    .section = SECTION_HOST,
    .options =
        (const Option[]){
            {"output", "FILE", "Write here, not to roced-HOST-TIME.tar.gz", 'o'},
            {"dumps", NULL, "Add the cards' driver, register and steering dumps"},
            {0},
        },
    .takes_json = true,
    .takes_config = true,
    .run = run,
};
