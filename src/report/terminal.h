/* Text for an 80-column terminal. */
#ifndef CKPTCHECK_REPORT_TERMINAL_H
#define CKPTCHECK_REPORT_TERMINAL_H

#include "report/report.h"

enum { TERMINAL_WIDTH = 80 };

typedef enum { INK_PLAIN, INK_BOLD, INK_DIM, INK_RED, INK_YELLOW, INK_GREEN, INK_BLUE } Ink;

Ink severity_ink(Severity severity);

/* Writes the project's own words, unescaped. */
void put_inked(FILE *out, Style style, Ink ink, const char *text);

/* The same for untrusted text. */
void put_inked_text(FILE *out, Style style, Ink ink, const char *text);

/* Writes untrusted text from `column`, wrapping between words at the indent, and ends the line. */
void put_wrapped(FILE *out, const char *text, size_t column, size_t indent);

/* Writes untrusted text and pads it to `width`. Longer text takes its own line, and the next starts at `width`. */
void put_first_column(FILE *out, const char *text, size_t width);

/* As a compiler would write it. */
void put_finding(FILE *out, Style style, const Finding *finding);

#endif
