#include "support/intercept.h"

#include <cJSON.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utf8proc.h>
#include <yaml.h>

/* Declares real_NAME, and begins wrap_NAME. CMakeLists.txt finds the symbols to wrap by this macro's name. */
#define WRAP(symbol, Result, ...)                                 \
    Result real_##symbol(__VA_ARGS__) __asm__("__real_" #symbol); \
    Result wrap_##symbol(__VA_ARGS__) __asm__("__wrap_" #symbol); \
    Result wrap_##symbol(__VA_ARGS__)

/* Small, so that a report takes many writes and can fail in its middle. */
enum { STREAM_BUFFER_BYTES = 256 };

static Interception current;
static pthread_mutex_t hook_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool is_in_hook;

const char *call_name(CallKind kind)
{
    static const char *const names[CALL_COUNT] = {"calloc",   "aligned_alloc",  "open_memstream", "cJSON",  "libyaml",
                                                  "utf8proc", "pthread_create", "open",           "openat", "fopen",
                                                  "getdents", "stat",           "lstat",          "fstat",  "fstatat",
                                                  "realpath", "readlinkat",     "read",           "pread",  "fdopen",
                                                  "write",    "fsync",          "fclose",         "link",   "rename"};
    return names[kind];
}

static int ask(Call call)
{
    if (!current.hook || is_in_hook)
        return 0;
    int before = errno;
    pthread_mutex_lock(&hook_lock);
    is_in_hook = true;
    int error = current.hook(&call, current.context);
    is_in_hook = false;
    pthread_mutex_unlock(&hook_lock);
    errno = error > 0 ? error : before;
    return error;
}

#define FAILS(...) (ask((Call){.kind = __VA_ARGS__}) > 0)

static void *allocate_for_cjson(size_t size)
{
    return FAILS(CALL_CJSON) ? NULL : malloc(size);
}

void intercept_start(Interception interception)
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate_for_cjson, free});
    current = interception;
}

void intercept_stop(void)
{
    current = (Interception){0};
}

Outcome run_intercepted(Interception interception, Command command, const char *path, const char *options)
{
    ckptcheck_options *parsed = options_from(options);
    size_t descriptors = count_descriptors();
    intercept_start(interception);
    ckptcheck_result *result = command(path, parsed);
    intercept_stop();
    ckptcheck_options_free(parsed);
    Outcome outcome = outcome_of(result);
    assert_int_equal(count_descriptors(), descriptors);
    return outcome;
}

/* ---- Memory and threads. The linker cannot reach inside a shared library, so those fail at their doors. ---- */

WRAP(calloc, void *, size_t count, size_t size)
{
    return FAILS(CALL_CALLOC) ? NULL : real_calloc(count, size);
}

WRAP(aligned_alloc, void *, size_t alignment, size_t size)
{
    return FAILS(CALL_ALIGNED_ALLOC) ? NULL : real_aligned_alloc(alignment, size);
}

WRAP(open_memstream, FILE *, char **text, size_t *length)
{
    return FAILS(CALL_MEMSTREAM) ? NULL : real_open_memstream(text, length);
}

WRAP(yaml_parser_initialize, int, yaml_parser_t *parser)
{
    return FAILS(CALL_YAML) ? 0 : real_yaml_parser_initialize(parser);
}

WRAP(yaml_parser_parse, int, yaml_parser_t *parser, yaml_event_t *event)
{
    if (!FAILS(CALL_YAML))
        return real_yaml_parser_parse(parser, event);
    memset(event, 0, sizeof *event);
    parser->error = YAML_MEMORY_ERROR;
    return 0;
}

WRAP(utf8proc_map, utf8proc_ssize_t, const uint8_t *text, utf8proc_ssize_t length, uint8_t **out, utf8proc_option_t how)
{
    return FAILS(CALL_UTF8PROC) ? UTF8PROC_ERROR_NOMEM : real_utf8proc_map(text, length, out, how);
}

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument)
{
    return FAILS(CALL_PTHREAD_CREATE) ? EAGAIN : real_pthread_create(thread, attributes, start, argument);
}

/* ---- Opening and looking ---- */

WRAP(open64, int, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return FAILS(CALL_OPEN, .fd = AT_FDCWD, .path = path, .flags = flags) ? -1 : real_open64(path, flags, mode);
}

WRAP(openat64, int, int folder, const char *path, int flags, ...)
{
    return FAILS(CALL_OPENAT, .fd = folder, .path = path, .flags = flags) ? -1 : real_openat64(folder, path, flags, 0);
}

WRAP(open_beneath, int, int folder, const char *path, int flags)
{
    if (current.lacks_open_beneath) {
        errno = ENOSYS;
        return -1;
    }
    bool fails = FAILS(CALL_OPENAT, .fd = folder, .path = path, .flags = flags, .refuses_links = true);
    return fails ? -1 : real_open_beneath(folder, path, flags);
}

WRAP(fopen64, FILE *, const char *path, const char *mode)
{
    return FAILS(CALL_FOPEN, .fd = AT_FDCWD, .path = path) ? NULL : real_fopen64(path, mode);
}

WRAP(getdents64, ssize_t, int fd, void *records, size_t size)
{
    ssize_t length = FAILS(CALL_GETDENTS, .fd = fd) ? -1 : real_getdents64(fd, records, size);
    for (ssize_t at = 0; current.hides_types && at < length;) {
        struct dirent64 *record = (void *)((char *)records + at);
        record->d_type = DT_UNKNOWN;
        at += record->d_reclen;
    }
    return length;
}

WRAP(stat64, int, const char *path, struct stat *status)
{
    return FAILS(CALL_STAT, .path = path) ? -1 : real_stat64(path, status);
}

WRAP(lstat64, int, const char *path, struct stat *status)
{
    return FAILS(CALL_LSTAT, .path = path) ? -1 : real_lstat64(path, status);
}

WRAP(fstat64, int, int fd, struct stat *status)
{
    int result = FAILS(CALL_FSTAT, .fd = fd) ? -1 : real_fstat64(fd, status);
    static atomic_long looks;
    if (current.times == TIMES_FROZEN)
        status->st_ctim = (struct timespec){0};
    else if (current.times)
        status->st_ctim = (struct timespec){current.times == TIMES_WAVER ? 0 : time(NULL), ++looks};
    if (current.times && current.times != TIMES_CHANGE_TIME_RUNS)
        status->st_mtim = status->st_ctim;
    return result;
}

WRAP(fstatat64, int, int folder, const char *path, struct stat *status, int flags)
{
    return FAILS(CALL_FSTATAT, .fd = folder, .path = path) ? -1 : real_fstatat64(folder, path, status, flags);
}

WRAP(realpath, char *, const char *path, char *real)
{
    return FAILS(CALL_REALPATH, .path = path) ? NULL : real_realpath(path, real);
}

WRAP(readlinkat, ssize_t, int folder, const char *path, char *target, size_t size)
{
    return FAILS(CALL_READLINKAT, .fd = folder, .path = path) ? -1 : real_readlinkat(folder, path, target, size);
}

/* ---- Reading ---- */

WRAP(read, ssize_t, int fd, void *buffer, size_t length)
{
    int error = ask((Call){.kind = CALL_READ, .fd = fd, .length = length});
    return error > 0 ? -1 : real_read(fd, buffer, error ? (length + 1) / 2 : length);
}

WRAP(pread64, ssize_t, int fd, void *buffer, size_t length, off_t offset)
{
    int error = ask((Call){.kind = CALL_PREAD, .fd = fd, .offset = (uint64_t)offset, .length = length});
    return error > 0 ? -1 : real_pread64(fd, buffer, error ? (length + 1) / 2 : length, offset);
}

/* ---- The names that _FORTIFY_SOURCE may give the calls above ---- */

WRAP(__read_chk, ssize_t, int fd, void *buffer, size_t length, size_t room)
{
    return length > room ? real___read_chk(fd, buffer, length, room) : wrap_read(fd, buffer, length);
}

WRAP(__pread64_chk, ssize_t, int fd, void *buffer, size_t length, off_t offset, size_t room)
{
    return length > room ? real___pread64_chk(fd, buffer, length, offset, room)
                         : wrap_pread64(fd, buffer, length, offset);
}

WRAP(__readlinkat_chk, ssize_t, int folder, const char *path, char *target, size_t size, size_t room)
{
    return FAILS(CALL_READLINKAT, .fd = folder, .path = path) ? -1
                                                              : real___readlinkat_chk(folder, path, target, size, room);
}

WRAP(__realpath_chk, char *, const char *path, char *real, size_t room)
{
    return FAILS(CALL_REALPATH, .path = path) ? NULL : real___realpath_chk(path, real, room);
}

/* ---- Writing. stdio's own writes are inside the C library, so the stream is replaced by one that asks. ---- */

typedef struct {
    int fd;
    char buffer[STREAM_BUFFER_BYTES];
} Sink;

static ssize_t write_to_sink(void *cookie, const char *data, size_t length)
{
    const Sink *sink = cookie;
    ssize_t written = FAILS(CALL_WRITE, .fd = sink->fd, .length = length) ? 0 : write(sink->fd, data, length);
    return written < 0 ? 0 : written;
}

static int close_sink(void *cookie)
{
    int fd = ((Sink *)cookie)->fd;
    free(cookie);
    close(fd);
    return FAILS(CALL_FCLOSE) ? -1 : 0;
}

WRAP(fdopen, FILE *, int fd, const char *mode)
{
    if (!current.hook)
        return real_fdopen(fd, mode);
    if (FAILS(CALL_FDOPEN, .fd = fd))
        return NULL;
    Sink *sink = malloc(sizeof *sink);
    FILE *stream = fopencookie(sink, mode, (cookie_io_functions_t){.write = write_to_sink, .close = close_sink});
    if (!sink || !stream)
        abort();
    sink->fd = fd;
    setvbuf(stream, sink->buffer, _IOFBF, sizeof sink->buffer);
    return stream;
}

/* No test can see a real sync, and thousands of them are slow. */
WRAP(fsync, int, int fd)
{
    return FAILS(CALL_FSYNC, .fd = fd) ? -1 : 0;
}

WRAP(link, int, const char *from, const char *to)
{
    return FAILS(CALL_LINK, .path = to) ? -1 : real_link(from, to);
}

WRAP(rename, int, const char *from, const char *to)
{
    return FAILS(CALL_RENAME, .path = to) ? -1 : real_rename(from, to);
}

WRAP(__openat64_2, int, int folder, const char *path, int flags)
{
    return wrap_openat64(folder, path, flags);
}
