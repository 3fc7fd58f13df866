#include "model/options.h"

#include "base/path.h"
#include "base/text.h"

Options options_for_reading(const Options *options)
{
    return (Options){.follow_symlinks = options->follow_symlinks,
                     .jobs = options->jobs,
                     .no_pairing = options->no_pairing,
                     .progress = options->progress,
                     .progress_context = options->progress_context,
                     .cancelled = options->cancelled,
                     .network = options->network};
}

const char *mode_name(Mode mode)
{
    static const char *const names[] = {"full", "quick", "lfs-pointers", "manifest-only"};
    return names[mode];
}

bool is_dotted_name(const char *text)
{
    for (const char *at = text; *at; at++) {
        bool is_letter = is_ascii_letter(*at) || is_ascii_digit(*at) || *at == '_' || (unsigned char)*at >= 0x80;
        bool is_separator = *at == '.' && at > text && at[1] && at[1] != '.';
        if (!is_letter && !is_separator)
            return false;
    }
    return *text != '\0';
}

bool allowance_covers(const Allowance *allowance, RuleId rule, const char *path, const char *entry)
{
    const char *glob = allowance->glob;
    return allowance->rule == rule &&
           (!glob || (path && path_matches(path, glob)) || (entry && path_matches(entry, glob)));
}

bool options_allow(const Options *options, RuleId rule, const char *path, const char *entry)
{
    EACH (const Allowance, allowance, &options->allowed)
        if (allowance_covers(allowance, rule, path, entry))
            return true;
    return false;
}

bool options_trust_import(const Options *options, const char *name)
{
    for (size_t i = 0; i < options->trusted_imports.count; i++) {
        const char *trusted = options->trusted_imports.items[i];
        size_t length = strlen(trusted);
        if (starts_with(name, trusted) && (name[length] == '.' || name[length] == '\0'))
            return true;
    }
    return false;
}

bool options_exclude(const Options *options, const char *path)
{
    for (size_t i = 0; i < options->exclude.count; i++)
        if (path_matches(path, options->exclude.items[i]))
            return true;
    return false;
}
