/* The options of the public API: setting them by name, and copying them for a command. */
#include <stdlib.h>

#include "engine/engine.h"

static const ckptcheck_option_info *find_option(const char *name)
{
    const ckptcheck_option_info *option = option_named(NULL, name);
    return option && !option->is_for_program ? option : NULL;
}

/* Callbacks have no row, so each is copied by name. */
static Options with_callbacks_of(const Options *values)
{
    return (Options){.progress = values->progress,
                     .progress_context = values->progress_context,
                     .ask_passphrase = values->ask_passphrase,
                     .passphrase_context = values->passphrase_context};
}

/* --no-NAME: it drops the values given so far too, so that the last word counts. */
static const char *unset_option(ckptcheck_options *options, const char *name)
{
    if (text_is(name, "settings"))
        return "there is no option 'no-settings': a settings file is read only where it is named";
    Arena *arena = &options->arena;
    Settings *settings = &options->settings;
    size_t kept = 0;
    options->values = with_callbacks_of(&options->values);
    EACH (const Setting, setting, settings) {
        if (text_is(setting->name, name))
            continue;
        if (setting->value)
            call_setter(arena, setting, &options->values);
        settings->items[kept++] = *setting;
    }
    settings->count = kept;
    PUSH(arena, settings, (Setting){name, NULL});
    return NULL;
}

static const char *set_option(ckptcheck_options *options, const char *name, const char *value)
{
    Arena *arena = &options->arena;
    const ckptcheck_option_info *option = find_option(name);
    const ckptcheck_option_info *negated = !option && starts_with(name, "no-") ? find_option(name + 3) : NULL;
    if (negated)
        return value ? text_format(arena, "--%s takes no value", name) : unset_option(options, negated->name);
    if (!option)
        return text_format(arena, "there is no option '%s'", name);
    if (option->value && (!value || !*value))
        return text_format(arena, "--%s needs a value", name);
    if (!option->value && value)
        return text_format(arena, "--%s takes no value", name);
    Setting setting = {option->name, text_clone(arena, value ? value : "")};
    const char *complaint = text_is(name, "settings") ? load_settings_file(options, setting.value) : NULL;
    if (!complaint)
        complaint = call_setter(arena, &setting, &options->values);
    if (!complaint)
        PUSH(arena, &options->settings, setting);
    return complaint;
}

const char *ckptcheck_options_set(ckptcheck_options *options, const char *name, const char *value)
{
    const char *complaint = options ? set_option(options, name, value) : NULL;
    return !options || options->arena.failed ? "out of memory" : complaint;
}

Options options_copy(Arena *arena, const ckptcheck_options *options, const char *command)
{
    if (!options)
        return (Options){0};
    Options copy = with_callbacks_of(&options->values);
    copy.cancelled = &options->cancelled;
    Settings in_effect = settings_in_effect(arena, &options->from_file, command, &options->settings);
    EACH (const Setting, given, &in_effect) {
        Setting setting = {given->name, text_clone(arena, given->value)};
        call_setter(arena, &setting, &copy);
        PUSH(arena, &copy.settings, setting);
    }
    arena->failed |= options->arena.failed;
    return copy;
}

void ckptcheck_options_set_passphrase(ckptcheck_options *options, ckptcheck_passphrase_fn ask, void *context)
{
    if (options) {
        options->values.ask_passphrase = ask;
        options->values.passphrase_context = context;
    }
}

void ckptcheck_options_set_progress(ckptcheck_options *options, ckptcheck_progress_fn progress, void *context)
{
    if (options) {
        options->values.progress = progress;
        options->values.progress_context = context;
    }
}

void ckptcheck_options_set_environment(ckptcheck_options *options, ckptcheck_environment_fn environment, void *context)
{
    if (options) {
        options->environment = environment;
        options->environment_context = context;
    }
}

void ckptcheck_cancel(ckptcheck_options *options)
{
    if (options)
        options->cancelled = true;
}

ckptcheck_options *ckptcheck_options_new(void)
{
    return calloc(1, sizeof(ckptcheck_options));
}

void ckptcheck_options_free(ckptcheck_options *options)
{
    if (options)
        arena_free(&options->arena);
    free(options);
}
