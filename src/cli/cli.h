/* The command line: a thin layer over the public API, and the only code that reads the environment or exits. */
#ifndef CKPTCHECK_CLI_CLI_H
#define CKPTCHECK_CLI_CLI_H

#include <ckptcheck/ckptcheck.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_OUTPUTS = 16 };

typedef struct {
    const char *format, *path;
} OutputFile;

/* An option that is about printing, as it was given. */
typedef struct {
    const ckptcheck_option_info *option;
    const char *value;
    bool is_negated;
} ProgramOption;

typedef struct {
    const ckptcheck_command_info *command;
    const char **operands; /* with room for every argument */
    size_t operand_count;
    ProgramOption *given; /* likewise */
    size_t given_count;
    ckptcheck_options *options;
    const char *format;
    OutputFile outputs[MOST_OUTPUTS];
    size_t output_count;
    const char *color;
    bool quiet, verbose, wants_help;
} Invocation;

static inline bool is(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Prints "ckptcheck: ..." with the parts, up to a NULL, as plain text. Returns the exit code for trouble. */
int complain(const char *first, ...) __attribute__((sentinel));

/* Returns 0, or the exit code after complaining. */
int parse_arguments(Invocation *invocation, char **arguments);

/* Returns the exit code. */
int run_invocation(const Invocation *invocation);

void help_overview(FILE *out);
void help_command(const ckptcheck_command_info *command, FILE *out);

typedef struct {
    char text[200];
} Phrase;

/* "a b c" as "a, b or c", with `after_first` after the first word and `before_last` before the last. */
Phrase phrase_of_words(const char *words, const char *after_first, const char *before_last);

unsigned report_flags(const Invocation *invocation);

/* Writes the result's reports, or its error, and returns the exit code. */
int report_result(const Invocation *invocation, const ckptcheck_result *result);

/* Lets the library ask for a passphrase, if there is a terminal to ask on. */
void passphrase_offer(ckptcheck_options *options);

/* A progress bar on standard error, if that is a terminal. */
void progress_start(ckptcheck_options *options);
void progress_end(void);

#endif
