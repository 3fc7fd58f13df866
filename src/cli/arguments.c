/* Parsing a command's arguments. Options are never abbreviated, so a new one cannot change what a script means. */
#include "cli.h"

static bool spells(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

static bool is_choice(const ckptcheck_option_info *option, const char *text)
{
    for (const char *word = option->choices; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (spells(word, length, text))
            return true;
        word += length;
    }
    return false;
}

/* The name of the format that the first `length` bytes spell, or NULL after complaining. */
static const char *find_format(const ckptcheck_option_info *option, const char *text, size_t length)
{
    const char *format;
    for (size_t i = 0; (format = ckptcheck_report_format(i)); i++)
        if (spells(text, length, format) && is_choice(option, format))
            return format;
    complain("unknown format in '", text, "'; the formats are ", phrase_of_words(option->choices, "", ", ").text, NULL);
    return NULL;
}

static int add_output(Invocation *invocation, const ckptcheck_option_info *option, const char *value)
{
    const char *equals = strchr(value, '=');
    if (!equals || !equals[1])
        return complain("--output needs FORMAT=FILE, as in json=report.json; it got '", value, "'", NULL);
    if (invocation->output_count == MOST_OUTPUTS)
        return complain("too many --output files", NULL);
    for (size_t i = 0; i < invocation->output_count; i++)
        if (is(invocation->outputs[i].path, equals + 1))
            return complain("two reports would be written to ", equals + 1, NULL);
    const char *format = find_format(option, value, (size_t)(equals - value));
    invocation->outputs[invocation->output_count++] = (OutputFile){format, equals + 1};
    return format ? 0 : CKPTCHECK_ERROR;
}

static int apply_program_value(Invocation *invocation, const ckptcheck_option_info *option, const char *value)
{
    if (is(option->name, "output"))
        return add_output(invocation, option, value);
    if (is(option->name, "format")) {
        invocation->format = find_format(option, value, strlen(value));
        return invocation->format ? 0 : CKPTCHECK_ERROR;
    }
    if (option->choices && !is_choice(option, value))
        return complain("--", option->name, " is ", phrase_of_words(option->choices, "", " or ").text, ", not '", value,
                        "'", NULL);
    if (is(option->name, "color"))
        invocation->color = value;
    return 0;
}

static void apply_program_flag(Invocation *invocation, const char *name)
{
    if (is(name, "help")) {
        invocation->wants_help = true;
    } else if (is(name, "no-color")) {
        invocation->color = "never";
    } else if (is(name, "quiet") || is(name, "verbose")) {
        invocation->quiet = is(name, "quiet");
        invocation->verbose = !invocation->quiet;
    }
}

static int apply(Invocation *invocation, const ckptcheck_option_info *option, const char *value)
{
    if (value)
        return apply_program_value(invocation, option, value);
    apply_program_flag(invocation, option->name);
    return 0;
}

/* Whether the command line names the option at or after `first`; with `negated`, as --no-NAME. */
static bool is_given(const Invocation *invocation, const ckptcheck_option_info *option, size_t first, bool negated)
{
    for (size_t i = first; i < invocation->given_count; i++)
        if (invocation->given[i].option == option && (invocation->given[i].is_negated || !negated))
            return true;
    return false;
}

typedef struct {
    Invocation *invocation;
    int status;
} Applying;

static void apply_from_file(const ckptcheck_option_info *option, const char *value, void *context)
{
    Applying *applying = context;
    if (!applying->status && !is_given(applying->invocation, option, 0, false))
        applying->status = apply(applying->invocation, option, value);
}

/* The settings file's come first, so that --verbose outranks its `quiet`. */
static int apply_program_options(Invocation *invocation)
{
    Applying applying = {.invocation = invocation};
    if (!ckptcheck_options_each_for_program(invocation->options, invocation->command->name, apply_from_file, &applying))
        return complain("out of memory", NULL);
    for (size_t i = 0; !applying.status && i < invocation->given_count; i++)
        if (!is_given(invocation, invocation->given[i].option, i, true))
            applying.status = apply(invocation, invocation->given[i].option, invocation->given[i].value);
    return applying.status;
}

/* `name` is the option's, or that with "no-" before it. */
static int take_option(Invocation *invocation, const ckptcheck_option_info *option, const char *name, const char *value)
{
    if (option->is_for_program) {
        invocation->given[invocation->given_count++] = (ProgramOption){option, value, !is(name, option->name)};
        return 0;
    }
    const char *complaint = ckptcheck_options_set(invocation->options, name, value);
    return complaint ? complain(complaint, NULL) : 0;
}

/* The option that `--no-NAME` names, or NULL. */
static const ckptcheck_option_info *find_negated(const char *command, const char *argument)
{
    const ckptcheck_option_info *option;
    for (size_t i = 0; strncmp(argument, "--no-", 5) == 0 && (option = ckptcheck_option(command, i)); i++)
        if (is(argument + 5, option->name))
            return option;
    return NULL;
}

static const ckptcheck_option_info *find_option(const char *command, const char *argument)
{
    bool is_long = argument[1] == '-';
    const ckptcheck_option_info *option;
    for (size_t i = 0; (option = ckptcheck_option(command, i)); i++)
        if (is_long ? spells(argument + 2, strcspn(argument + 2, "="), option->name) : argument[1] == option->letter)
            return option;
    return NULL;
}

/* The value in `--name=value` or `-j4`, or NULL. */
static const char *attached_value(const char *argument)
{
    if (argument[1] != '-')
        return argument[2] ? argument + 2 : NULL;
    const char *equals = strchr(argument, '=');
    return equals ? equals + 1 : NULL;
}

/* Takes one option, and moves to its value if that is the next argument. */
static int parse_option(Invocation *invocation, char ***arguments)
{
    const char *command = invocation->command->name;
    const char *argument = **arguments;
    const ckptcheck_option_info *option = find_option(command, argument);
    const ckptcheck_option_info *negated = option ? NULL : find_negated(command, argument);
    if (negated)
        return take_option(invocation, negated, argument + 2, NULL);
    if (!option)
        return complain("unknown option '", argument, "'; 'ckptcheck ", command, " --help' lists the options", NULL);
    const char *value = attached_value(argument);
    if (value && !option->value)
        return complain("'", argument, "': that option takes no value", NULL);
    if (option->value && !value)
        value = *++*arguments;
    if (option->value && !value)
        return complain(argument, " needs a value", NULL);
    return take_option(invocation, option, option->name, value);
}

static int add_operand(Invocation *invocation, const char *operand)
{
    const ckptcheck_command_info *command = invocation->command;
    if (invocation->operand_count < command->most_operands) {
        invocation->operands[invocation->operand_count++] = operand;
        return 0;
    }
    if (command->most_operands == 1)
        return complain(command->name, " takes one argument, and '", operand, "' is a second", NULL);
    return complain(command->name, " takes ", phrase_of_words(command->operands, "", " and ").text, ", and '", operand,
                    "' is one more", NULL);
}

int parse_arguments(Invocation *invocation, char **arguments)
{
    for (bool takes_options = true; *arguments; arguments++) {
        int status = 0;
        if (takes_options && is(*arguments, "--"))
            takes_options = false;
        else if (takes_options && **arguments == '-' && (*arguments)[1])
            status = parse_option(invocation, &arguments);
        else
            status = add_operand(invocation, *arguments);
        if (status)
            return status;
    }
    if (apply_program_options(invocation))
        return CKPTCHECK_ERROR;
    const ckptcheck_command_info *command = invocation->command;
    if (invocation->operand_count >= command->least_operands || invocation->wants_help)
        return 0;
    return complain(command->name, command->least_operands == 1 ? " needs a " : " needs ",
                    phrase_of_words(command->operands, "", " and ").text, "; see 'ckptcheck ", command->name,
                    " --help'", NULL);
}
