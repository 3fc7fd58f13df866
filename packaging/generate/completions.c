/* The completions for bash, zsh and fish. */
#include "generate.h"

typedef enum { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_RULES, OFFER_CHOICES, OFFER_CHOICE_AND_FILE } Offer;

static Offer offer_for_operands(const CommandInfo *command)
{
    if (strstr(command->operands, "RULE"))
        return OFFER_RULES;
    return strstr(command->operands, "DIR") ? OFFER_FOLDERS : OFFER_FILES;
}

static Offer offer_for_value(const OptionInfo *option)
{
    static const struct {
        const char *value;
        Offer offer;
    } offers[] = {{"FILE", OFFER_FILES}, {"MANIFEST", OFFER_FILES}, {"PEM", OFFER_FILES}, {"CHAIN", OFFER_FILES},
                  {"GLOB", OFFER_FILES}, {"DIR", OFFER_FOLDERS},    {"RULE", OFFER_RULES}};
    if (option->choices)
        return strchr(option->value, '=') ? OFFER_CHOICE_AND_FILE : OFFER_CHOICES;
    for (size_t i = 0; i < sizeof offers / sizeof offers[0]; i++)
        if (strncmp(option->value, offers[i].value, strlen(offers[i].value)) == 0)
            return offers[i].offer;
    return OFFER_NOTHING;
}

static const char *dashes(const OptionInfo *option)
{
    return has_long_name(option) ? "--" : "-";
}

/* Text inside single quotes, with a backslash before each of the `special` characters. */
static void put_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}

/* ---- bash ---- */

static const char *const bash_offers[] = {"nothing", "files", "folders", "rules", "words", "word=file"};

static void bash_command(const CommandInfo *command)
{
    const OptionInfo *option;
    for (size_t i = 0; (option = ckptcheck_option(command->name, i)); i++) {
        if (!option->value)
            continue;
        printf("    %s:%s%s", command->name, dashes(option), option->name);
        if (option->letter && has_long_name(option))
            printf(" | %s:-%c", command->name, option->letter);
        printf(") offer='%s' words='%s' ;;\n", bash_offers[offer_for_value(option)],
               option->choices ? option->choices : "");
    }
    printf("    %s:*) offer='%s' options='", command->name, bash_offers[offer_for_operands(command)]);
    for (size_t i = 0; (option = ckptcheck_option(command->name, i)); i++)
        printf("%s%s%s", i ? " " : "", dashes(option), option->name);
    puts("' ;;");
}

void bash_table(void)
{
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++)
        bash_command(command);
    fputs("    :*) offer='words' options='--help --version' words='", stdout);
    for (size_t i = 0; (command = ckptcheck_command(i)); i++)
        printf("%s%s", i ? " " : "", command->name);
    puts("' ;;");
}

/* ---- zsh ---- */

static const char *const zsh_offers[] = {" ", "_files", "_files -/", "_ckptcheck_rules"};

static void zsh_option(const OptionInfo *option)
{
    const char *repeats = option->repeats ? "*" : "";
    const char *long_ending = option->value && has_long_name(option) ? "=" : "";
    if (option->letter && has_long_name(option))
        printf("        '(-%c --%s)'{-%c%s,--%s%s}'[", option->letter, option->name, option->letter,
               option->value ? "+" : "", option->name, long_ending);
    else
        printf("        '%s%s%s%s[", repeats, dashes(option), option->name, long_ending);
    put_quoted(option->help, "[]");
    putchar(']');
    if (option->value) {
        putchar(':');
        put_quoted(option->value, ":");
        Offer offer = offer_for_value(option);
        if (offer == OFFER_CHOICES)
            printf(":(%s)", option->choices);
        else if (offer == OFFER_CHOICE_AND_FILE)
            printf(":{_ckptcheck_choice_and_file %s}", option->choices);
        else
            printf(":%s", zsh_offers[offer]);
    }
    puts("' \\");
}

void zsh_commands(void)
{
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++) {
        printf("    '%s:", command->name);
        put_quoted(command->summary, "");
        puts("'");
    }
}

void zsh_options(void)
{
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++) {
        printf("argument:%s)\n    _arguments -S \\\n", command->name);
        const OptionInfo *option;
        for (size_t at = 0; (option = ckptcheck_option(command->name, at)); at++)
            zsh_option(option);
        printf("        '%s:%s:%s'\n    ;;\n", command->most_operands > 1 ? "*" : "1", command->operands,
               zsh_offers[offer_for_operands(command)]);
    }
}

/* ---- fish ---- */

static const char *const fish_offers[] = {" -f", " -F", " -f -a '(__fish_complete_directories)'",
                                          " -f -a '(__ckptcheck_rules)'"};

static void fish_description(const char *text)
{
    fputs(" -d '", stdout);
    put_quoted(text, "");
    puts("'");
}

static void fish_option(const OptionInfo *option)
{
    fputs("complete -c ckptcheck", stdout);
    if (option->commands)
        printf(" -n '__ckptcheck_runs %s'", option->commands);
    else
        fputs(" -n 'not __fish_use_subcommand'", stdout);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (has_long_name(option))
        printf(" -l %s", option->name);
    if (option->value) {
        Offer offer = offer_for_value(option);
        if (offer == OFFER_CHOICES)
            printf(" -x -a '%s'", option->choices);
        else if (offer == OFFER_CHOICE_AND_FILE)
            printf(" -x -a '(__ckptcheck_choice_and_file %s)'", option->choices);
        else
            printf(" -r%s", fish_offers[offer]);
    }
    fish_description(option->help);
}

void fish_table(void)
{
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++) {
        printf("complete -c ckptcheck -n __fish_use_subcommand -f -a %s", command->name);
        fish_description(command->summary);
        Offer offer = offer_for_operands(command);
        /* Files are the default, and to force them would mix them into every option's values. */
        if (offer != OFFER_FILES)
            printf("complete -c ckptcheck -n '__ckptcheck_runs %s'%s\n", command->name, fish_offers[offer]);
    }
    const OptionInfo *option;
    for (size_t i = 0; (option = ckptcheck_option(NULL, i)); i++)
        fish_option(option);
}
