#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "cli.h"

static int flush_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write to standard output: ", strerror(errno), NULL);
    return 0;
}

static int print_help(const ckptcheck_command_info *command)
{
    if (command)
        help_command(command, stdout);
    else
        help_overview(stdout);
    return flush_output();
}

static const ckptcheck_command_info *find_command(const char *name)
{
    const ckptcheck_command_info *command;
    for (size_t i = 0; name && (command = ckptcheck_command(i)); i++)
        if (is(name, command->name))
            return command;
    return NULL;
}

static int refuse_command(const char *word)
{
    char names[200] = "";
    const ckptcheck_command_info *command;
    for (size_t i = 0; (command = ckptcheck_command(i)); i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? " " : "", command->name);
    return complain("'", word, "' is not a command; the commands are ", phrase_of_words(names, "", " and ").text, NULL);
}

static const char *read_variable(const char *name, void *context)
{
    (void)context;
    return getenv(name);
}

static int run(const ckptcheck_command_info *command, char **arguments, size_t count)
{
    Invocation invocation = {.command = command,
                             .operands = (const char **)calloc(count + 1, sizeof(const char *)),
                             .given = calloc(count + 1, sizeof(ProgramOption)),
                             .options = ckptcheck_options_new(),
                             .format = "text",
                             .color = "auto"};
    ckptcheck_options_set_environment(invocation.options, read_variable, NULL);
    bool has_memory = invocation.operands && invocation.given && invocation.options;
    int status = has_memory ? parse_arguments(&invocation, arguments) : complain("out of memory", NULL);
    if (!status)
        status = invocation.wants_help ? print_help(command) : run_invocation(&invocation);
    ckptcheck_options_free(invocation.options);
    free((void *)invocation.operands);
    free(invocation.given);
    return status;
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file size limit is then a write that fails, and exit 2, rather than a signal. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    ckptcheck_allow_mapping();
    if (argc < 2) {
        help_overview(stderr);
        return CKPTCHECK_ERROR;
    }
    const char *word = argv[1];
    if (find_command(word))
        return run(find_command(word), argv + 2, (size_t)argc - 2);
    if (is(word, "--help") || is(word, "-h") || is(word, "help"))
        return print_help(find_command(argv[2]));
    if (is(word, "--version")) {
        printf("ckptcheck %s\n%s\n", ckptcheck_version(), ckptcheck_backend());
        return flush_output();
    }
    return refuse_command(word);
}
