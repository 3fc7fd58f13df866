#include "engine/engine.h"
#include "harness.h"

/* What a command is left with must be its own options, each with a value, and no two that are alternatives. */
static void require_coherent(Arena *arena, const FileSettings *file, const char *command)
{
    Settings settings = settings_in_effect(arena, file, command, &(Settings){0});
    Options options = {0};
    EACH (const Setting, setting, &settings) {
        REQUIRE(setting->value && option_named(command, setting->name));
        REQUIRE(!settings_are_alternatives(setting->name, settings.items[0].name));
        call_setter(arena, setting, &options);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Fault fault = {0};
    FileSettings file = {0};
    if (settings_read(&arena, data, size, "team", &file, &fault)) {
        for (size_t i = 0; ckptcheck_command(i); i++)
            require_coherent(&arena, &file, ckptcheck_command(i)->name);
    } else {
        REQUIRE(fault.kind && fault.line <= size + 1);
    }
    arena_free(&arena);
    return 0;
}
