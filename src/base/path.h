/* Paths as text. Nothing here touches the file system. */
#ifndef CKPTCHECK_BASE_PATH_H
#define CKPTCHECK_BASE_PATH_H

#include "base/arena.h"

const char *path_basename(const char *path);

/* What follows the last dot of the last name, without the dot; "" if there is none. */
const char *path_extension(const char *path);

/* The last name without its extension. */
const char *path_stem(Arena *arena, const char *path);

/* "" for a bare name. */
const char *path_dirname(Arena *arena, const char *path);

/* A folder of "" or "." adds nothing. */
const char *path_join(Arena *arena, const char *folder, const char *name);

/* Drops `.` and empty names. With `windows`, a backslash separates names too. */
const char *path_normalise(Arena *arena, const char *path, bool windows);

/* Whether a normalised path is absolute, names a drive, or climbs out of where it starts. */
bool path_escapes(const char *path);

/* What follows `folder/` in the path, or NULL. */
const char *path_beneath(const char *path, const char *folder);

/* Whether the path lies directly in that folder. */
bool path_is_in(const char *path, const char *folder);

/* A glob matches the whole path or a folder on it; one without a slash also matches any single name on it. */
bool path_matches(const char *path, const char *glob);

#endif
