/* The parts of the manual page, the completions and docs/commands.md that follow from the table of options. */
#ifndef CKPTCHECK_GENERATE_H
#define CKPTCHECK_GENERATE_H

#include <ckptcheck/ckptcheck.h>
#include <string.h>

typedef ckptcheck_command_info CommandInfo;
typedef ckptcheck_option_info OptionInfo;

static inline bool has_long_name(const OptionInfo *option)
{
    return option->name[1];
}

/* Each writes one section to standard output. */
void man_synopsis(void);
void man_commands(void);
void man_options(void);
void markdown_commands(void);
void markdown_options(void);
void bash_table(void);
void zsh_commands(void);
void zsh_options(void);
void fish_table(void);

#endif
