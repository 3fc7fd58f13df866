/* --settings: loading the file into the options. */
#include "base/path.h"
#include "engine/engine.h"
#include "store/local_path.h"

/* A pipe lies in no folder, and neither does /dev/stdin where it leads to a file. */
static const char *folder_of(Arena *arena, const char *path, const LocalStatus *status)
{
    bool is_stream = status->is_pipe || starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/");
    return is_stream ? "" : path_dirname(arena, path);
}

/* Those of other commands too, so that a mistake shows in the first run after it was made. */
static bool check_values(Arena *arena, const FileSettings *settings, Fault *fault)
{
    EACH (const FileSetting, item, settings) {
        const char *complaint = item->setting.value ? call_setter(arena, &item->setting, &(Options){0}) : NULL;
        if (complaint)
            return fail_at(fault, item->line, "%s", complaint + strspn(complaint, "-"));
    }
    return true;
}

static bool read_file(Arena *arena, const char *path, FileSettings *settings, Fault *fault)
{
    size_t length = 0;
    LocalStatus status = {0};
    const uint8_t *bytes = local_read_all(arena, path, FOLLOW_LINK, LIMIT_SETTINGS_BYTES, &length, fault);
    if (!bytes)
        return false;
    int error = local_look(path, FOLLOW_LINK, &status);
    if (error)
        return fail(fault, FAULT_IO, "cannot read it: %s", show_errno(error).text);
    /* That is what a failed `git show` leaves, and the shell does not report one in <(...). */
    if (!length)
        return fail(fault, FAULT_IO, "it is empty; write {} if no setting is meant");
    return settings_read(arena, bytes, length, folder_of(arena, path, &status), settings, fault) &&
           check_values(arena, settings, fault);
}

const char *load_settings_file(ckptcheck_options *options, const char *path)
{
    Arena *arena = &options->arena;
    if (options->values.settings_path)
        return "--settings can be given only once";
    Fault fault = {0};
    FileSettings settings = {0};
    if (read_file(arena, path, &settings, &fault)) {
        options->from_file = settings;
        return NULL;
    }
    if (fault.line)
        return text_format(arena, "%s:%u: %s", path, fault.line, fault.text);
    return text_format(arena, "%s: %s", path, fault.text);
}

bool ckptcheck_options_each_for_program(const ckptcheck_options *options, const char *command,
                                        ckptcheck_setting_fn take, void *context)
{
    if (!options)
        return true;
    Arena arena = {0};
    Settings settings = settings_in_effect(&arena, &options->from_file, command, &(Settings){0});
    bool is_whole = !arena.failed;
    for (size_t i = 0; is_whole && i < settings.count; i++) {
        const ckptcheck_option_info *option = option_named(command, settings.items[i].name);
        if (option->is_for_program)
            take(option, option->value ? settings.items[i].value : NULL, context);
    }
    arena_free(&arena);
    return is_whole;
}
