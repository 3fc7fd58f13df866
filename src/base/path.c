#include "base/path.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/text.h"

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *name = path_basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot + 1 : "";
}

const char *path_stem(Arena *arena, const char *path)
{
    const char *name = path_basename(path);
    const char *extension = path_extension(name);
    return *extension ? text_copy(arena, name, (size_t)(extension - name) - 1) : name;
}

const char *path_dirname(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return "";
    return slash == path ? "/" : text_copy(arena, path, (size_t)(slash - path));
}

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (!*folder || text_is(folder, "."))
        return name;
    size_t folder_length = strlen(folder) - ends_with_nocase(folder, "/");
    size_t name_size = strlen(name) + 1;
    char *path = arena_alloc(arena, folder_length + 1 + name_size, 1);
    if (!path)
        return "";
    memcpy(path, folder, folder_length + 1);
    path[folder_length] = '/';
    memcpy(path + folder_length + 1, name, name_size);
    return path;
}

const char *path_normalise(Arena *arena, const char *path, bool windows)
{
    char *normal = arena_copy(arena, path, strlen(path) + 1, 1);
    if (!normal)
        return "";
    for (char *at = normal; windows && (at = strchr(at, '\\'));)
        *at = '/';
    char *out = normal + (*normal == '/');
    for (const char *name = out; *name;) {
        size_t length = span_until(name, '/');
        const char *next = name + length + (name[length] == '/');
        if (length > 1 || (length && *name != '.')) {
            if (out > normal && out[-1] != '/')
                *out++ = '/';
            memmove(out, name, length);
            out += length;
        }
        name = next;
    }
    *out = '\0';
    return normal;
}

bool path_escapes(const char *path)
{
    if (*path == '/' || (is_ascii_letter(path[0]) && path[1] == ':' && path[2] == '/'))
        return true;
    for (long depth = 0; *path;) {
        size_t length = span_until(path, '/');
        depth += length == 2 && starts_with(path, "..") ? -1 : 1;
        if (depth < 0)
            return true;
        path += length + (path[length] == '/');
    }
    return false;
}

const char *path_beneath(const char *path, const char *folder)
{
    size_t length = text_is(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool path_is_in(const char *path, const char *folder)
{
    const char *rest = *folder ? path_beneath(path, folder) : NULL;
    return rest && !strchr(rest, '/');
}

bool path_matches(const char *path, const char *glob)
{
    char pattern[PATH_MAX];
    char prefix[PATH_MAX];
    bool anchored = starts_with(glob, "./");
    glob += anchored ? 2 : 0;
    size_t glob_length = strlen(glob) - ends_with_nocase(glob, "/");
    size_t length = strlen(path);
    if (glob_length >= sizeof pattern || length >= sizeof prefix)
        return false;
    memcpy(pattern, glob, glob_length);
    pattern[glob_length] = '\0';
    memcpy(prefix, path, length + 1);
    anchored |= strchr(pattern, '/') != NULL;

    for (;;) {
        if (fnmatch(pattern, prefix, 0) == 0 || (!anchored && fnmatch(pattern, path_basename(prefix), 0) == 0) ||
            (starts_with(pattern, "**/") && fnmatch(pattern + 3, prefix, 0) == 0))
            return true;
        char *slash = strrchr(prefix, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
}
