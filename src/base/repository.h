/* Naming a file as the Git repository around the current folder does. */
#ifndef CKPTCHECK_BASE_REPOSITORY_H
#define CKPTCHECK_BASE_REPOSITORY_H

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} PathText;

/* The nearest folder at or above the current one that holds `.git`, or else the current one; "" if that is unknown. */
PathText repository_top(void);

/* The path from `top`, with links resolved; an absolute one for what lies outside. The file need not exist. */
PathText repository_path(const PathText *top, const char *path);

#endif
