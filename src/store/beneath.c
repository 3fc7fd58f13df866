#include "store/beneath.h"

#include <errno.h>

#if defined(__linux__) && __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#if defined(SYS_openat2) && defined(RESOLVE_BENEATH)

int open_beneath(int folder, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
    /* Containers answer EPERM to calls that they do not know. */
    if (fd < 0 && (errno == EPERM || errno == EINVAL || errno == E2BIG || errno == EXDEV))
        errno = ENOSYS;
    return fd;
}

#else

int open_beneath(int folder, const char *path, int flags)
{
    (void)folder, (void)path, (void)flags;
    errno = ENOSYS;
    return -1;
}

#endif
