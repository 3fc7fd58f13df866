/* --help, from the library's tables of commands and options. */
#include "cli.h"

enum { WIDTH = 80, OPTION_INDENT = 23, COMMAND_INDENT = 29 };

Phrase phrase_of_words(const char *words, const char *after_first, const char *before_last)
{
    Phrase phrase = {""};
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        size_t used = strlen(phrase.text);
        const char *separator = word[length] ? ", " : before_last;
        snprintf(phrase.text + used, sizeof phrase.text - used, "%s%.*s%s", used ? separator : "", (int)length, word,
                 used ? "" : after_first);
        word += length;
    }
    return phrase;
}

/* Continues a line that has reached `column`, and starts each further one at `indent`. */
static void put_wrapped(const char *text, int column, int indent, FILE *out)
{
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (word > text && column + 1 + length > WIDTH)
            column = fprintf(out, "\n%*s", indent, "") - 1;
        else if (word > text)
            column += fprintf(out, " ");
        column += fprintf(out, "%.*s", length, word);
        word += length;
    }
    fputc('\n', out);
}

/* The second column of a row whose first has reached `column`. */
static void put_meaning(const char *text, int column, int indent, FILE *out)
{
    if (column >= indent) {
        fputc('\n', out);
        column = 0;
    }
    fprintf(out, "%*s", indent - column, "");
    put_wrapped(text, indent, indent, out);
}

static void put_option(const ckptcheck_option_info *option, FILE *out)
{
    bool has_long_name = option->name[1];
    int column = fprintf(out, "  ");
    if (option->letter)
        column += fprintf(out, "-%c%s", option->letter, has_long_name ? ", " : "");
    if (has_long_name)
        column += fprintf(out, "--%s", option->name);
    if (option->value)
        column += fprintf(out, " %s", option->value);

    bool lists_choices = option->choices && option->value && !strchr(option->value, '=');
    char meaning[400];
    snprintf(meaning, sizeof meaning, "%s%s%s%s", option->help, lists_choices ? ": " : "",
             lists_choices ? phrase_of_words(option->choices, " (default)", " or ").text : "",
             option->repeats ? "; repeatable" : "");
    put_meaning(meaning, column, OPTION_INDENT, out);
}

void help_command(const ckptcheck_command_info *command, FILE *out)
{
    fprintf(out, "Usage: ckptcheck %s %s [OPTION]...\n\n", command->name, command->operands);
    put_wrapped(command->description, 0, 0, out);

    const char *group = "";
    const ckptcheck_option_info *option;
    for (size_t i = 0; (option = ckptcheck_option(command->name, i)); i++) {
        if (!is(option->group, group))
            fprintf(out, "\n%s:\n", option->group);
        group = option->group;
        put_option(option, out);
    }

    fputs("\nExamples:\n", out);
    for (const char *line = command->examples; *line; line += strcspn(line, "\n") + 1)
        fprintf(out, "  ckptcheck %s %.*s\n", command->name, (int)strcspn(line, "\n"), line);
    if (command->exit_status)
        put_wrapped(command->exit_status, fprintf(out, "\nExit status: ") - 1, 0, out);
}

void help_overview(FILE *out)
{
    fputs("Verify a release of model checkpoints against its manifest.\n"
          "\n"
          "Usage:\n",
          out);
    const ckptcheck_command_info *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++) {
        int column = fprintf(out, "  ckptcheck %s %s", command->name, command->operands);
        put_meaning(command->summary, column, COMMAND_INDENT, out);
    }
    fputs("\n"
          "Options:\n"
          "  -h, --help                 show this help; after a command, its options\n"
          "  --version                  show the version and the hashing back end\n"
          "\n"
          "Examples:\n"
          "  ckptcheck create release && ckptcheck verify release --strict\n"
          "  ckptcheck verify downloads/SHA256SUMS --ignore-missing\n"
          "  ckptcheck inspect release/base/model.pt\n"
          "\n"
          "Exit status: 0 passed, 1 the release has a fault, 2 could not verify.\n",
          out);
}
