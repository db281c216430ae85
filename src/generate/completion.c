/* The verbs and their options, in the form that each shell's template expects. */
#include <ctype.h>

#include "roced/cli/invocation.h"
#include "roced/generate/generate.h"

/* Told by its placeholder: "files", "ports" or "". */
static const char *kind_of(const char *placeholder)
{
    placeholder = strempty(placeholder);
    if (strstr(placeholder, "PATH") || strstr(placeholder, "FILE") || strstr(placeholder, "DIR"))
        return "files";
    return strstr(placeholder, "PORT") ? "ports" : "";
}

/* The literal words among a verb's arguments, as in "show|apply [PORT...]". */
static char *subcommands_of(const Verb *verb)
{
    AUTO_STRV words = strv_split(strempty(verb->arguments), " |[]{}()");
    AUTO_TEXT text = {0};
    VEC_FOREACH(word, &words)
        if (islower((unsigned char)**word)) {
            text_separate(&text, " ");
            text_add(&text, *word);
        }
    return text_take(&text);
}

static void add_bash_verb(Text *text, const Verb *verb)
{
    AUTO_FREE char *subcommands = subcommands_of(verb);
    text_addf(text, "    %s)\n        subcommands='%s' operands='%s'\n        options=(\n", verb->name,
              subcommands, kind_of(verb->arguments));

    Options options = verb_options(verb);
    VEC_FOREACH(option, &options) {
        AUTO_FREE char *takes = !option->argument ? xstrdup("")
                                : option->choices ? xasprintf("words %s", option->choices)
                                                  : xasprintf("value %s", kind_of(option->argument));
        text_addf(text, "            [--%s]='%s'\n", option->name, takes);
        if (option->letter)
            text_addf(text, "            [-%c]='%s'\n", option->letter, takes);
    }
    VEC_FREE(&options);
    text_add(text, "        )\n        ;;\n");
}

char *generate_bash_table(void)
{
    AUTO_TEXT text = {0};
    text_add(&text, "    '')\n        subcommands='help");
    for (const Verb *const *verb = verbs; *verb; verb++)
        text_addf(&text, " %s", (*verb)->name);
    text_add(
        &text,
        "'\n        options=([--help]='' [--version]='' [--json]='' [--config]='value files')\n        ;;\n");
    for (const Verb *const *verb = verbs; *verb; verb++)
        add_bash_verb(&text, *verb);
    return text_take(&text);
}

/* For the inside of single quotes, in a specification of _arguments. */
static char *zsh_escape(const char *string)
{
    AUTO_TEXT text = {0};
    for (const char *at = string; *at; at++)
        if (*at == '\'')
            text_add(&text, "'\\''");
        else
            text_addf(&text, "%s%c", strchr("[]:\\", *at) ? "\\" : "", *at);
    return text_take(&text);
}

static const char *zsh_action(const char *placeholder)
{
    const char *kind = kind_of(placeholder);
    return streq(kind, "files") ? "_files" : streq(kind, "ports") ? "_net_interfaces" : " ";
}

static void add_zsh_option(Text *text, const Option *option)
{
    AUTO_FREE char *help = zsh_escape(option->help), *placeholder = zsh_escape(strempty(option->argument));
    AUTO_FREE char *value = !option->argument ? xstrdup("")
                            : option->choices
                                ? xasprintf(":%s:(%s)", placeholder, option->choices)
                                : xasprintf(":%s:%s", placeholder, zsh_action(option->argument));

    text_addf(text, "        '*--%s%s[%s]%s'\n", option->name, option->argument ? "=" : "", help, value);
    if (option->letter)
        text_addf(text, "        '*-%c%s[%s]%s'\n", option->letter, option->argument ? "+" : "", help, value);
}

static void add_zsh_verb(Text *text, const Verb *verb)
{
    text_addf(text, "%s)\n    specifications=(\n", verb->name);
    Options options = verb_options(verb);
    VEC_FOREACH(option, &options)
        add_zsh_option(text, option);
    VEC_FREE(&options);

    AUTO_FREE char *subcommands = subcommands_of(verb);
    if (!isempty(subcommands))
        text_addf(text, "        '1:action:(%s)'\n", subcommands);
    if (verb->arguments)
        text_addf(text, "        '*:argument:%s'\n", zsh_action(verb->arguments));
    text_add(text, "    )\n    ;;\n");
}

char *generate_zsh_table(void)
{
    AUTO_TEXT text = {0};
    for (const Verb *const *verb = verbs; *verb; verb++)
        add_zsh_verb(&text, *verb);

    text_add(&text, "*)\n    verbs=(\n");
    for (const Verb *const *verb = verbs; *verb; verb++) {
        AUTO_FREE char *summary = zsh_escape((*verb)->summary);
        text_addf(&text, "        '%s:%s'\n", (*verb)->name, summary);
    }
    text_add(&text, "    )\n    ;;\n");
    return text_take(&text);
}
