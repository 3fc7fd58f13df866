#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/path.h"

#define TEMPORARY_PREFIX ".ckptcheck-"

enum { TEMPORARY_NAME_ATTEMPTS = 100 };

int flush_stream(FILE *stream)
{
    if (fflush(stream) == 0 && !ferror(stream))
        return 0;
    return errno ? errno : EIO;
}

bool is_own_temporary_name(const char *name)
{
    uint64_t number;
    if (!starts_with(name, TEMPORARY_PREFIX))
        return false;
    name += strlen(TEMPORARY_PREFIX);
    return parse_digits(&name, &number) && *name++ == '-' && parse_digits(&name, &number) && text_is(name, ".tmp");
}

static int create_beside(const char *path, char temporary[PATH_MAX])
{
    int folder_length = (int)(path_basename(path) - path);
    for (int attempt = 0; attempt < TEMPORARY_NAME_ATTEMPTS; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s" TEMPORARY_PREFIX "%ld-%d.tmp", folder_length, path, (long)getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            break;
        }
        int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
    return -1;
}

static int fill_and_close(int fd, WriteContent write_content, const void *context)
{
    FILE *stream = fdopen(fd, "w");
    if (!stream) {
        int error = errno;
        close(fd);
        return error;
    }
    write_content(stream, context);
    int error = flush_stream(stream);
    if (!error && fsync(fd) != 0)
        error = errno;
    if (fclose(stream) != 0 && !error)
        error = errno;
    return error;
}

static int publish(const char *temporary, const char *path, bool replace)
{
    /* link() refuses to replace; where a file system has no hard links, a look has to do. */
    if (!replace && link(temporary, path) == 0) {
        unlink(temporary);
        return 0;
    }
    struct stat existing;
    if (!replace && lstat(path, &existing) == 0)
        return EEXIST;
    if (!replace && errno != ENOENT)
        return errno;
    return rename(temporary, path) == 0 ? 0 : errno;
}

/* Makes the rename durable where the file system can. The file is whole either way. */
static void sync_folder_of(const char *path)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(path_basename(path) - path), path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static int write_through_temporary(const char *path, bool replace, WriteContent write_content, const void *context)
{
    char temporary[PATH_MAX];
    int fd = create_beside(path, temporary);
    if (fd < 0)
        return errno;
    struct stat old;
    if (stat(path, &old) == 0)
        fchmod(fd, old.st_mode & 0777);
    int error = fill_and_close(fd, write_content, context);
    if (!error)
        error = publish(temporary, path, replace);
    if (error)
        unlink(temporary);
    else
        sync_folder_of(path);
    return error;
}

int write_atomically(const char *path, bool replace, WriteContent write_content, const void *context)
{
    /* Ctrl-C waits a moment, so that it leaves no temporary file behind. */
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    int error = write_through_temporary(path, replace, write_content, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
