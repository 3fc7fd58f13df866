/* The manual page and docs/commands.md. Both say the same, in text where `backticks` mark what is typed. */
#include <ctype.h>
#include <stdarg.h>

#include "generate.h"

typedef struct {
    char text[2000];
} Text;

__attribute__((format(printf, 2, 3))) static void append(Text *text, const char *format, ...)
{
    size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

/* "a b c" as "`a`, `b` or `c`". */
static void append_words(Text *text, const char *words, const char *after_first, const char *before_last)
{
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (word > words)
            append(text, "%s", word[length] ? ", " : before_last);
        append(text, "`%.*s`%s", (int)length, word, word == words ? after_first : "");
        word += length;
    }
}

static Text spelling_of(const OptionInfo *option)
{
    Text text = {""};
    if (option->letter && has_long_name(option))
        append(&text, "`-%c`, ", option->letter);
    append(&text, "`%s%s", has_long_name(option) ? "--" : "-", option->name);
    if (option->value)
        append(&text, " %s", option->value);
    append(&text, "`");
    return text;
}

static Text commands_of(const OptionInfo *option)
{
    Text text = {""};
    if (option->commands)
        append_words(&text, option->commands, "", ", ");
    else
        append(&text, "every command");
    return text;
}

static Text meaning_of(const OptionInfo *option)
{
    Text text = {""};
    append(&text, "%c%s", toupper((unsigned char)option->help[0]), option->help + 1);
    if (option->choices && !strchr(option->value, '=')) {
        append(&text, ": ");
        append_words(&text, option->choices, " (default)", " or ");
    }
    if (option->repeats)
        append(&text, "; repeatable");
    if (option->detail)
        append(&text, ". %s", option->detail);
    return text;
}

static bool starts_group(size_t index)
{
    return index == 0 || strcmp(ckptcheck_option(NULL, index)->group, ckptcheck_option(NULL, index - 1)->group) != 0;
}

void markdown_commands(void)
{
    enum { USAGE_WIDTH = 18 };
    puts("```text");
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++)
        printf("ckptcheck %s %-*s %s\n", command->name, USAGE_WIDTH - (int)strlen(command->name), command->operands,
               command->summary);
    puts("```");
}

void markdown_options(void)
{
    const OptionInfo *option;
    for (size_t i = 0; (option = ckptcheck_option(NULL, i)); i++) {
        if (starts_group(i))
            printf("\n| %s | For | Meaning |\n|---|---|---|\n", option->group);
        printf("| %s | %s | %s |\n", spelling_of(option).text, commands_of(option).text, meaning_of(option).text);
    }
    puts("");
}

static void put_roff(const char *text)
{
    bool is_bold = false;
    for (; *text; text++) {
        if (*text == '`') {
            is_bold = !is_bold;
            fputs(is_bold ? "\\fB" : "\\fR", stdout);
        } else if (*text == '-') {
            fputs("\\-", stdout);
        } else if (*text == '\'') {
            fputs("\\(aq", stdout);
        } else if (*text == '\\') {
            fputs("\\e", stdout);
        } else {
            putchar(*text);
        }
    }
}

void man_synopsis(void)
{
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++)
        printf("\\fBckptcheck %s\\fR [\\fIOPTION\\fR...] \\fI%s\\fR\n", command->name, command->operands);
}

void man_commands(void)
{
    const CommandInfo *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++) {
        printf(".TP\n\\fB%s\\fR \\fI%s\\fR\n", command->name, command->operands);
        put_roff(command->description);
        if (command->exit_status) {
            fputs("\nExit status: ", stdout);
            put_roff(command->exit_status);
        }
        puts("");
    }
}

void man_options(void)
{
    const OptionInfo *option;
    for (size_t i = 0; (option = ckptcheck_option(NULL, i)); i++) {
        if (starts_group(i))
            printf(".SS %s\n", option->group);
        Text text = {""};
        append(&text, "%s\n%s.\nFor %s.\n", spelling_of(option).text, meaning_of(option).text,
               commands_of(option).text);
        puts(".TP");
        put_roff(text.text);
    }
}
