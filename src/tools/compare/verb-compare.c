#include "roced/base/file.h"
#include "roced/base/log.h"
#include "roced/cli/verb.h"
#include "roced/tools/compare/reader.h"
#include "roced/tools/compare/view.h"

/* A folder stands for the .json files in it. */
static Strv find_files(const Strv *arguments)
{
    Strv files = {0};
    VEC_FOREACH(path, arguments) {
        AUTO_STRV names = {0};
        if (dir_list(AT_FDCWD, &names, "%s", *path) < 0)
            strv_add(&files, *path);
        VEC_FOREACH(name, &names)
            if (**name != '.' && endswith(*name, ".json"))
                strv_take(&files, xasprintf("%s%s%s", *path, endswith(*path, "/") ? "" : "/", *name));
    }
    return files;
}

static int run(const Invocation *invocation)
{
    AUTO_STRV files = find_files(&invocation->arguments);
    if (files.count < 2) {
        log_error("Name at least two files from \"rocectl show --json\", or a folder of .json files.");
        return EXIT_USAGE;
    }

    AUTO_STRV ignored = {0};
    VEC_FOREACH(option, &invocation->options)
        if (streq(option->name, "ignore"))
            strv_add(&ignored, option->value);

    AUTO_CENSUS *census = census_new(&ignored);
    AUTO_SHARING_PARSER parser = {0};
    AUTO_JSON *unreadable = json_new_array();
    VEC_FOREACH(path, &files) {
        AUTO_FREE char *problem = show_file_read(&parser, *path, census);
        if (!problem)
            continue;
        log_error("Left out %s: %s", *path, problem);
        json_object *entry = json_push(unreadable, json_new_object());
        json_set_string(entry, "file", *path);
        json_set_string(entry, "error", problem);
    }

    size_t found = invocation->json ? compare_print_json(census, unreadable) : compare_print_text(census);
    size_t left_out = json_length(unreadable);
    if (left_out > 0)
        log_error("%zu of %zu files could not be read.", left_out, files.count);
    if (found > 0)
        return EXIT_DIFFERS;
    return left_out > 0 ? EXIT_TROUBLE : EXIT_FINE;
}

const Verb verb_compare = {
    .name = "compare",
    .arguments = "FILE...",
    .summary = "Find the odd hosts in a fleet",
    .description = "Each FILE is one host's \"rocectl show --json\", or a folder of such .json files.\n"
                   "Needs no root, NIC or daemon.",
    .section = SECTION_HOST,
    .options =
        (const Option[]){
            {"ignore", "PATTERN", "Leave out the keys or ports that match; repeatable"},
            {0},
        },
    .takes_json = true,
    .needs_no_config = true,
    .run = run,
};
