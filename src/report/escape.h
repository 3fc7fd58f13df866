/* Names and values come from strangers. In every format they stay text. */
#ifndef CKPTCHECK_REPORT_ESCAPE_H
#define CKPTCHECK_REPORT_ESCAPE_H

#include <stdio.h>

typedef enum {
    ESCAPE_TERMINAL,
    ESCAPE_MARKUP, /* XML and HTML, in text and in attributes */
    ESCAPE_MARKDOWN,
    ESCAPE_SARIF,        /* a message, within the quotes of a JSON string */
    ESCAPE_COMMAND_TEXT, /* GitHub workflow commands */
    ESCAPE_COMMAND_PROPERTY,
} Escape;

/*
 * Whatever the format, control and invisible characters, broken UTF-8, and what a CI runner would take for a command
 * are first made visible, as \x1b or \u202e.
 */
void put_escaped(FILE *out, Escape escape, const char *text);

/* The same for a terminal, of `length` bytes that end on a whole character. */
void put_visible(FILE *out, const char *text, size_t length);

/* The columns that put_visible would fill. */
size_t visible_width(const char *text, size_t length);

/* A quoted JSON string. Broken UTF-8 becomes U+FFFD. */
void put_json_string(FILE *out, const char *text);

#endif
