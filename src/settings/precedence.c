/* The command line outranks the command's section of the file, and that outranks the file's top level. */
#include "settings/settings.h"

/*
 * Each word of one side is an alternative to each other word of the other. A required signature is no alternative to
 * --quick or --only: it must not lapse because someone wanted a faster run.
 */
static const char *const alternatives[][2] = {
    {"quick lfs-pointers manifest-only", "quick lfs-pointers manifest-only"},
    {"complete", "only manifest-only"},
    {"no-manifest", "complete ignore-missing lfs-pointers manifest-only root blob shard"},
    {"recursive", "no-manifest root blob signature shard revisions"},
    {"public-key", "ca identity"},
    {"quiet", "verbose"},
    {"color", "no-color"},
};

bool settings_are_alternatives(const char *a, const char *b)
{
    for (size_t i = 0; i < COUNT_OF(alternatives) && !text_is(a, b); i++) {
        const char *const *sides = alternatives[i];
        if ((word_in(a, sides[0]) && word_in(b, sides[1])) || (word_in(b, sides[0]) && word_in(a, sides[1])))
            return true;
    }
    return false;
}

/* Side by side, --allow outranks --deny and --exclude outranks --include. From above, it is the other way round. */
static bool reverses(const Setting *upper, const Setting *lower)
{
    if (text_is(upper->name, "deny") && text_is(lower->name, "allow"))
        return starts_with(lower->value, upper->value) && span_until(lower->value, ':') == strlen(upper->value);
    return text_is(upper->name, "include") && text_is(lower->name, "exclude") && text_is(upper->value, lower->value);
}

static bool is_outranked(const Setting *lower, const Settings *above)
{
    bool accumulates = option_named(NULL, lower->name)->accumulates;
    EACH (const Setting, upper, above) {
        if (text_is(upper->name, lower->name) && (!upper->value || !accumulates))
            return true;
        if (upper->value && (settings_are_alternatives(upper->name, lower->name) || reverses(upper, lower)))
            return true;
    }
    return false;
}

static Settings overlay(Arena *arena, const Settings *lower, const Settings *upper)
{
    Settings both = {0};
    EACH (const Setting, setting, lower)
        if (setting->value && !is_outranked(setting, upper))
            PUSH(arena, &both, *setting);
    EACH (const Setting, setting, upper)
        if (setting->value)
            PUSH(arena, &both, *setting);
    return both;
}

Settings settings_in_effect(Arena *arena, const FileSettings *file, const char *command, const Settings *given)
{
    Settings top = {0};
    Settings section = {0};
    EACH (const FileSetting, item, file) {
        const Setting *setting = &item->setting;
        const ckptcheck_option_info *option = option_named(command, setting->name);
        if (!option || (setting->value && !option_offers(option, setting->value)))
            continue;
        if (!item->command)
            PUSH(arena, &top, *setting);
        else if (text_is(item->command, command))
            PUSH(arena, &section, *setting);
    }
    Settings from_file = overlay(arena, &top, &section);
    return overlay(arena, &from_file, given);
}
