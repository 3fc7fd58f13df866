/* Text files as people save them. Every manifest, config and shard index is read through here. */
#ifndef CKPTCHECK_SYNTAX_TEXT_FILE_H
#define CKPTCHECK_SYNTAX_TEXT_FILE_H

#include "base/fault.h"
#include "model/doc.h"

typedef struct {
    const char *text;     /* UTF-8 with LF line ends, and blanks where a wrapping was, so lines keep their numbers */
    const char *wrapping; /* what was removed around it, or NULL */
    const char *title;    /* the first line of it, or NULL */
    Secret secret;        /* the first access token that was hidden in it */
    bool is_signed;       /* in OpenPGP's clear text form, whose armour is blanked too */
    bool must_be_json;
    bool may_be_json;
} TextFile;

/* Decodes and unwraps, or names what the file is instead: empty, a web page, a pointer, binary, a merge conflict. */
bool text_file_read(Arena *arena, const char *name, const uint8_t *bytes, size_t length, TextFile *file, Fault *fault);

/* Parses it as JSON or YAML. With `names_files`, a NUL in a string is refused rather than replaced. */
const Doc *text_file_parse(Arena *arena, const TextFile *file, bool names_files, Fault *fault);

#endif
