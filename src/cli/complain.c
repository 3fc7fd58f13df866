#include <stdarg.h>

#include "cli.h"

int complain(const char *first, ...)
{
    va_list parts;
    va_start(parts, first);
    fputs("ckptcheck: ", stderr);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        ckptcheck_write_escaped(part, stderr);
    fputc('\n', stderr);
    va_end(parts);
    return CKPTCHECK_ERROR;
}
