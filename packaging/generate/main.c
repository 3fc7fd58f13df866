/*
 * generate TEMPLATE OUTPUT: copies the template, and writes a section anew between each pair of comments that say
 * "BEGIN GENERATED section" and "END GENERATED".
 */
#include <stdlib.h>

#include "generate.h"

static const struct {
    const char *marker;
    void (*write)(void);
} sections[] = {
    {"BEGIN GENERATED man-synopsis", man_synopsis},
    {"BEGIN GENERATED man-commands", man_commands},
    {"BEGIN GENERATED man-options", man_options},
    {"BEGIN GENERATED markdown-commands", markdown_commands},
    {"BEGIN GENERATED markdown-options", markdown_options},
    {"BEGIN GENERATED bash-table", bash_table},
    {"BEGIN GENERATED zsh-commands", zsh_commands},
    {"BEGIN GENERATED zsh-options", zsh_options},
    {"BEGIN GENERATED fish-table", fish_table},
};

static bool write_section(const char *line)
{
    for (size_t i = 0; i < sizeof sections / sizeof sections[0]; i++) {
        if (strstr(line, sections[i].marker)) {
            sections[i].write();
            return true;
        }
    }
    fprintf(stderr, "generate: there is no such section: %s", line);
    return false;
}

static bool fill_template(void)
{
    char line[4096];
    bool is_in_section = false;
    while (fgets(line, sizeof line, stdin)) {
        if (strstr(line, "END GENERATED"))
            is_in_section = false;
        if (is_in_section)
            continue;
        fputs(line, stdout);
        is_in_section = strstr(line, "BEGIN GENERATED");
        if (is_in_section && !write_section(line))
            return false;
    }
    if (is_in_section)
        fputs("generate: a section has no END GENERATED\n", stderr);
    return !is_in_section;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: generate TEMPLATE OUTPUT\n", stderr);
        return EXIT_FAILURE;
    }
    if (!freopen(argv[1], "r", stdin) || !freopen(argv[2], "w", stdout)) {
        perror("generate");
        return EXIT_FAILURE;
    }
    bool is_whole = fill_template() && !ferror(stdin) && fflush(stdout) == 0 && !ferror(stdout);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
