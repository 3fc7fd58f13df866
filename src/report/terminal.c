#include "report/terminal.h"

#include "report/overview.h"

enum { DETAIL_INDENT = 12 };

Ink severity_ink(Severity severity)
{
    static const Ink inks[] = {INK_BLUE, INK_YELLOW, INK_RED};
    return inks[severity];
}

static void start_ink(FILE *out, Style style, Ink ink)
{
    static const char *const codes[] = {"", "1", "2", "1;31", "1;33", "32", "1;34"};
    if (style.color && ink != INK_PLAIN)
        fprintf(out, "\033[%sm", codes[ink]);
}

static void end_ink(FILE *out, Style style, Ink ink)
{
    if (style.color && ink != INK_PLAIN)
        fputs("\033[0m", out);
}

void put_inked(FILE *out, Style style, Ink ink, const char *text)
{
    start_ink(out, style, ink);
    fputs(text, out);
    end_ink(out, style, ink);
}

void put_inked_text(FILE *out, Style style, Ink ink, const char *text)
{
    start_ink(out, style, ink);
    put_escaped(out, ESCAPE_TERMINAL, text);
    end_ink(out, style, ink);
}

void put_wrapped(FILE *out, const char *text, size_t column, size_t indent)
{
    for (const char *word = text; *word;) {
        size_t length = strcspn(word, " ");
        size_t width = visible_width(word, length);
        if (word > text && column + 1 + width > TERMINAL_WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word > text) {
            putc(' ', out);
            column++;
        }
        put_visible(out, word, length);
        column += width;
        word += length + (word[length] == ' ');
    }
    putc('\n', out);
}

void put_first_column(FILE *out, const char *text, size_t width)
{
    size_t used = visible_width(text, strlen(text));
    put_escaped(out, ESCAPE_TERMINAL, text);
    if (used > width)
        putc('\n', out);
    fprintf(out, "%*s", (int)(used > width ? width : width - used), "");
}

static void put_detail(FILE *out, Style style, const char *name, const char *text)
{
    if (!text)
        return;
    fprintf(out, "%*s", (int)(DETAIL_INDENT - 1 - strlen(name)), "");
    put_inked(out, style, INK_DIM, name);
    putc(' ', out);
    put_wrapped(out, text, DETAIL_INDENT, DETAIL_INDENT);
}

void put_finding(FILE *out, Style style, const Finding *finding)
{
    char heading[64];
    int length = snprintf(heading, sizeof heading, "%s[%s]%s:", severity_name(finding->severity),
                          rule_info(finding->rule)->id, finding->allowed ? " (allowed)" : "");
    put_inked(out, style, severity_ink(finding->severity), heading);
    putc(' ', out);
    put_wrapped(out, finding->message, (size_t)length + 1, 2);
    if (finding->file && finding->line) {
        put_inked(out, style, INK_DIM, "        --> ");
        put_location(out, ESCAPE_TERMINAL, finding);
        putc('\n', out);
    }
    put_detail(out, style, "expected:", finding->expected);
    put_detail(out, style, "found:", finding->found);
    put_detail(out, style, "help:", finding->allowed ? NULL : finding->hint);
}
