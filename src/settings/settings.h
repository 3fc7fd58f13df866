/* A settings file: the options that it gives, and which of them count beside those of the command line. */
#ifndef CKPTCHECK_SETTINGS_SETTINGS_H
#define CKPTCHECK_SETTINGS_SETTINGS_H

#include "base/fault.h"
#include "model/options.h"

typedef struct {
    Setting setting;     /* its value is NULL for `false`, and for an empty list */
    const char *command; /* the section that it is in, or NULL */
    uint32_t line;
} FileSetting;

typedef VEC(FileSetting) FileSettings;

/*
 * Checks the keys, the types and what the option table says of the values, in every section (reader.c). Paths that are
 * to be read start at `folder`.
 */
bool settings_read(Arena *arena, const uint8_t *bytes, size_t length, const char *folder, FileSettings *settings,
                   Fault *fault);

/* What the file gives to `command` and is not outranked, followed by `given`. No value is NULL (precedence.c). */
Settings settings_in_effect(Arena *arena, const FileSettings *file, const char *command, const Settings *given);

/* Whether the two options answer one question in different ways, so that only one of them can count. */
bool settings_are_alternatives(const char *a, const char *b);

/* The row of that name which the command takes, or with no command the first; or NULL (rows.c). */
const ckptcheck_option_info *option_named(const char *command, const char *name);

/* Whether the value, or its part before "=", is among the row's choices, if it has any. */
bool option_offers(const ckptcheck_option_info *option, const char *value);

#endif
