#include <stdarg.h>
#include <stdlib.h>

#include "cli.h"

static void write_start(const char *text, size_t length)
{
    char *start = strndup(text, length);
    ckptcheck_write_escaped(start ? start : "...", stderr);
    free(start);
}

/* Takes what follows "://", and returns what follows the URL. Its user info and its query may be secrets. */
static const char *write_rest_of_url(const char *text)
{
    size_t user_length = strcspn(text, "/? ");
    while (user_length && text[user_length - 1] != '@')
        user_length--;
    if (user_length)
        fputs("...@", stderr);
    text += user_length;
    size_t length = strcspn(text, "? ");
    write_start(text, length);
    text += length;
    if (*text != '?')
        return text;
    fputs("?...", stderr);
    length = strcspn(text, " ");
    while (length > 1 && strchr("':;,", text[length - 1]))
        length--;
    return text + length;
}

static void write_part(const char *text)
{
    for (const char *mark = strstr(text, "://"); mark; mark = strstr(text, "://")) {
        const char *rest = mark + strlen("://");
        write_start(text, (size_t)(rest - text));
        text = write_rest_of_url(rest);
    }
    ckptcheck_write_escaped(text, stderr);
}

int complain(const char *first, ...)
{
    va_list parts;
    va_start(parts, first);
    fputs("ckptcheck: ", stderr);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        write_part(part);
    fputc('\n', stderr);
    va_end(parts);
    return CKPTCHECK_ERROR;
}
