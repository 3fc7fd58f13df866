#include "model/options.h"

#include "base/path.h"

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

bool options_allow(const Options *options, RuleId rule, const char *path, const char *entry)
{
    EACH (const Allowance, allowance, &options->allowed) {
        const char *glob = allowance->glob;
        if (allowance->rule == rule &&
            (!glob || (path && path_matches(path, glob)) || (entry && path_matches(entry, glob))))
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
