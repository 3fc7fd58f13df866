/* Character encodings and line ends. */
#ifndef CKPTCHECK_SYNTAX_ENCODING_H
#define CKPTCHECK_SYNTAX_ENCODING_H

#include "base/fault.h"

/* Returns the text without a BOM, converted from UTF-16 or UTF-32 if need be, with LF line ends and no NUL. */
char *decode_text(Arena *arena, const uint8_t *bytes, size_t length, Fault *fault);

bool require_utf8(const char *text, size_t length, Fault *fault);

/* The text as UTF-8. If it is not, it is taken as Excel saves a CSV in the West. NULL on a fault. */
const char *utf8_or_windows_1252(Arena *arena, const char *text, Fault *fault);

/* The number of the line that holds `text[offset]`. */
uint32_t line_at(const char *text, size_t offset);

#endif
