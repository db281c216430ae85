#include "roced/cli/invocation.h"

#include <getopt.h>

#include "roced/base/log.h"

/* getopt_long()'s value for the first option that has no letter. */
#define FIRST_LONG 256

#define VERB(name) extern const Verb verb_##name;
#include "verbs.inc"
#undef VERB

const Verb *const verbs[] = {
#define VERB(name) &verb_##name,
#include "verbs.inc"
#undef VERB
    NULL,
};

Options verb_options(const Verb *verb)
{
    Options options = {0};
    for (const Option *option = verb->options; option && option->name; option++)
        VEC_PUSH(&options, *option);
    if (verb->takes_config)
        VEC_PUSH(&options,
                 (Option){"config", "PATH", "Read this file or directory instead of the usual ones"});
    if (verb->takes_with)
        VEC_PUSH(&options, (Option){"with", "FILE", "Add a candidate drop-in"});
    if (verb->takes_json)
        VEC_PUSH(&options, (Option){"json", NULL, "Print JSON"});
    VEC_PUSH(&options, (Option){"help", NULL, "Show this help", 'h'});
    return options;
}

void invocation_done(Invocation *invocation)
{
    strv_done(&invocation->arguments);
    strv_done(&invocation->search.paths);
    strv_done(&invocation->search.with);
    VEC_FREE(&invocation->options);
}

static void take_option(Invocation *invocation, const Option *option, const char *value)
{
    VEC_PUSH(&invocation->options, (GivenOption){option->name, value});
    if (streq(option->name, "json"))
        invocation->json = true;
    else if (value && streq(option->name, "config"))
        strv_add(&invocation->search.paths, value);
    else if (value && streq(option->name, "with"))
        strv_add(&invocation->search.with, value);
}

static int code_of(const Options *options, size_t index)
{
    return options->items[index].letter ?: FIRST_LONG + (int)index;
}

static int parse_options(const Options *options, int argc, char **argv, Invocation *ret)
{
    AUTO_FREE struct option *table = xcalloc(options->count + 1, sizeof(*table));
    AUTO_TEXT letters = {0};
    for (size_t i = 0; i < options->count; i++) {
        const Option *option = &options->items[i];
        table[i] = (struct option){option->name, option->argument ? required_argument : no_argument, NULL,
                                   code_of(options, i)};
        if (option->letter)
            text_addf(&letters, "%c%s", option->letter, option->argument ? ":" : "");
    }

    optind = 0;
    for (int code = 0; (code = getopt_long(argc, argv, text_string(&letters), table, NULL)) >= 0;) {
        size_t index = 0;
        while (index < options->count && code_of(options, index) != code)
            index++;
        if (index == options->count)
            return -EINVAL;
        take_option(ret, &options->items[index], optarg);
    }
    return 0;
}

int invocation_parse(const Verb *verb, int argc, char **argv, Invocation *ret)
{
    Options options = verb_options(verb);
    int r = parse_options(&options, argc, argv, ret);
    VEC_FREE(&options);
    /* A file that root names is root's choice. The usual places are held to the daemon's standard. */
    ret->search.root_only = verb->obeys_config && ret->search.paths.count == 0;

    for (int i = optind; r >= 0 && i < argc; i++)
        strv_add(&ret->arguments, argv[i]);
    if (r >= 0 && ret->arguments.count > 0 && !verb->arguments) {
        log_error("%s: unexpected argument '%s'", verb->name, ret->arguments.items[0]);
        r = -EINVAL;
    }
    if (r < 0)
        log_error("Try \"rocectl %s --help\".", verb->name);
    return r;
}

bool option_given(const Invocation *invocation, const char *name)
{
    VEC_FOREACH(option, &invocation->options)
        if (streq(option->name, name))
            return true;
    return false;
}

const char *option_value(const Invocation *invocation, const char *name)
{
    const char *value = NULL;
    VEC_FOREACH(option, &invocation->options)
        if (streq(option->name, name))
            value = option->value;
    return value;
}

int option_duration(const Invocation *invocation, const char *name, usec_t *value)
{
    const char *text = option_value(invocation, name);
    int r = text ? duration_parse(text, USEC_PER_SEC, value) : 0;
    if (r < 0)
        log_error("--%s: '%s' is not a duration; write it like 30s, 10min or 2h", name, text);
    return r;
}
