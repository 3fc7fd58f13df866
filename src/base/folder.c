#include "base/folder.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 230

/* fdopendir makes three more system calls, which is much for a folder of two files. */
int folder_each_name(int fd, NameVisitor visit, void *context)
{
    _Alignas(struct dirent64) char records[32 << 10];
    int error = 0;
    bool is_at_end = false;
    for (ssize_t length; !error && !is_at_end && (length = getdents64(fd, records, sizeof records)) != 0;) {
        error = length < 0 ? errno : 0;
        for (ssize_t at = 0; !error && at < length;) {
            const struct dirent64 *record = (const void *)(records + at);
            error = visit(context, record->d_name, record->d_type);
            at += record->d_reclen;
            /* ext4 gives its last record the last offset there is, which saves asking again. */
            is_at_end = record->d_off == INT64_MAX;
        }
    }
    close(fd);
    return error;
}

#else

int folder_each_name(int fd, NameVisitor visit, void *context)
{
    DIR *stream = fdopendir(fd);
    int error = stream ? 0 : errno;
    while (stream && !error) {
        errno = 0;
        const struct dirent *record = readdir(stream);
        error = record ? visit(context, record->d_name, record->d_type) : errno;
        if (!record)
            break;
    }
    if (stream)
        closedir(stream);
    else
        close(fd);
    return error;
}

#endif
