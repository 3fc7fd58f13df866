#include "store/local_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

NodeKind local_kind(unsigned mode)
{
    if (S_ISREG(mode))
        return NODE_FILE;
    if (S_ISDIR(mode))
        return NODE_FOLDER;
    return S_ISLNK(mode) ? NODE_LINK : NODE_SPECIAL;
}

int local_look(const char *path, LastLink last, LocalStatus *status)
{
    struct stat found;
    *status = (LocalStatus){.kind = NODE_SPECIAL};
    if ((last == FOLLOW_LINK ? stat(path, &found) : lstat(path, &found)) != 0)
        return errno;
    *status = (LocalStatus){local_kind(found.st_mode), S_ISFIFO(found.st_mode), (uint64_t)found.st_size,
                            (uint64_t)found.st_dev, (uint64_t)found.st_ino};
    return 0;
}

int local_real_path(const char *path, char real[PATH_MAX])
{
    return realpath(path, real) ? 0 : errno;
}

static bool fail_to_read(Fault *fault)
{
    return fail(fault, FAULT_IO, "cannot read it: %s", show_errno(errno).text);
}

/* A pipe has no size, so `size` is only where the buffer starts. */
static uint8_t *read_to_end(Arena *arena, int fd, uint64_t size, Limit limit, size_t *length, Fault *fault)
{
    size_t capacity = (size_t)size + 1;
    uint8_t *bytes = within_limit(fault, limit, size) ? arena_alloc(arena, capacity, 1) : NULL;
    while (bytes && !fault->kind && !arena->failed) {
        ssize_t got = read(fd, bytes + *length, capacity - *length);
        if (got == 0)
            return bytes;
        if (got < 0 && errno != EINTR)
            fail_to_read(fault);
        *length += got > 0 ? (size_t)got : 0;
        if (within_limit(fault, limit, *length))
            bytes = vec_reserve(arena, bytes, *length, &capacity, 1);
    }
    return NULL;
}

uint8_t *local_read_all(Arena *arena, const char *path, LastLink last, Limit limit, size_t *length, Fault *fault)
{
    *length = 0;
    uint8_t *bytes = NULL;
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (last == KEEP_LINK ? O_NOFOLLOW : 0));
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail_to_read(fault);
    } else if (S_ISREG(status.st_mode) || (S_ISFIFO(status.st_mode) && last == FOLLOW_LINK)) {
        fcntl(fd, F_SETFL, 0);
        bytes = read_to_end(arena, fd, (uint64_t)status.st_size, limit, length, fault);
    } else {
        fail(fault, FAULT_IO, "cannot read it: it is not a regular file");
    }
    if (fd >= 0)
        close(fd);
    return bytes;
}
