#include "model/options.h"

#include <limits.h>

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

static bool matches_within(const char *folder, const char *path, const char *glob)
{
    char joined[PATH_MAX];
    if (text_is(folder, "."))
        return path && path_matches(path, glob);
    if (!path)
        return path_matches(folder, glob);
    return (size_t)snprintf(joined, sizeof joined, "%s/%s", folder, path) < sizeof joined && path_matches(joined, glob);
}

bool place_matches(const RegistryPlace *place, const char *path, const char *glob)
{
    /* A bare name would match any folder on the way to the registry. */
    const char *slash = strchr(glob, '/');
    return (place->from_top && matches_within(place->from_top, path, glob)) ||
           (slash && slash[1] && matches_within(place->path, path, glob));
}

Allowances allowances_at(Arena *arena, const Allowances *allowances, const RegistryPlace *place)
{
    Allowances placed = {0};
    EACH (const Allowance, allowance, allowances)
        PUSH(arena, &placed, (Allowance){allowance->rule, allowance->glob, place});
    return placed;
}

static bool matches_in_release(const RegistryPlace *place, const char *path, const char *glob)
{
    return (path && path_matches(path, glob)) || (place && place_matches(place, path, glob));
}

bool allowance_covers(const Allowance *allowance, RuleId rule, const char *path, const char *entry)
{
    const char *glob = allowance->glob;
    return allowance->rule == rule && (!glob || matches_in_release(allowance->place, path, glob) ||
                                       matches_in_release(allowance->place, entry, glob));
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
        if (matches_in_release(options->place, path, options->exclude.items[i]))
            return true;
    return false;
}
