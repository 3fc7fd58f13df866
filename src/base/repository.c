#include "base/repository.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"

/* These are called while a report is written, and errno may hold the reason why that has failed. */
static bool find_real_path(const char *path, PathText *real)
{
    int before = errno;
    bool is_found = realpath(path, real->text) != NULL;
    errno = before;
    return is_found;
}

static bool holds_git(const char *folder)
{
    char path[PATH_MAX];
    return (size_t)snprintf(path, sizeof path, "%s/.git", folder) < sizeof path &&
           find_real_path(path, &(PathText){""});
}

PathText repository_top(void)
{
    PathText current;
    if (!find_real_path(".", &current))
        return (PathText){""};
    for (PathText top = current; strlen(top.text) > 1; *strrchr(top.text, '/') = '\0')
        if (holds_git(top.text))
            return top;
    return current;
}

/* Resolves the longest start of the path that exists, and that ends at or before `length`. */
static PathText resolve(const char *path, size_t length)
{
    PathText start;
    PathText real;
    for (length = length < PATH_MAX ? length : PATH_MAX - 1;; length--) {
        if (length && path[length] && path[length] != '/')
            continue;
        snprintf(start.text, sizeof start.text, "%.*s", (int)length, path);
        if (find_real_path(length ? start.text : *path == '/' ? "/" : ".", &real))
            break;
        if (!length) {
            snprintf(real.text, sizeof real.text, "%s", path);
            return real;
        }
    }
    const char *rest = path + length + (path[length] == '/');
    size_t used = strlen(real.text);
    if (*rest)
        snprintf(real.text + used, sizeof real.text - used, "%s%s", used > 1 ? "/" : "", rest);
    return real;
}

static const char *from_top(const PathText *top, const char *real)
{
    if (!*top->text)
        return NULL;
    if (text_is(real, top->text))
        return ".";
    return text_is(top->text, "/") && *real == '/' ? real + 1 : path_beneath(real, top->text);
}

PathText repository_path(const PathText *top, const char *path)
{
    PathText real = resolve(path, strlen(path));
    /* The repository has a link to a file outside it, as to a cache's blob, and not that file. */
    if (!from_top(top, real.text) && *path)
        real = resolve(path, strlen(path) - 1);
    const char *inside = from_top(top, real.text);
    if (inside)
        memmove(real.text, inside, strlen(inside) + 1);
    return real;
}
