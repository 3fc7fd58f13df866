/* Stands between the product and the C library, by the linker's --wrap, and asks a hook before each call. */
#ifndef CKPTCHECK_TESTS_INTERCEPT_H
#define CKPTCHECK_TESTS_INTERCEPT_H

#include "support/outcome.h"

typedef enum {
    CALL_CALLOC,
    CALL_ALIGNED_ALLOC,
    CALL_MEMSTREAM,
    CALL_CJSON,
    CALL_YAML,
    CALL_UTF8PROC,
    CALL_PTHREAD_CREATE,
    CALL_OPEN,
    CALL_OPENAT,
    CALL_FOPEN,
    CALL_GETDENTS,
    CALL_STAT,
    CALL_LSTAT,
    CALL_FSTAT,
    CALL_FSTATAT,
    CALL_REALPATH,
    CALL_READLINKAT,
    CALL_READ,
    CALL_PREAD,
    CALL_FDOPEN,
    CALL_WRITE,
    CALL_FSYNC,
    CALL_FCLOSE,
    CALL_LINK,
    CALL_RENAME,
    CALL_COUNT
} CallKind;

/* The kinds before this one can only fail for want of memory. */
enum { FIRST_SYSTEM_CALL = CALL_PTHREAD_CREATE };

const char *call_name(CallKind kind);

typedef struct {
    CallKind kind;
    int fd;           /* the file, or the folder that `path` starts from */
    const char *path; /* or NULL */
    int flags;
    bool refuses_links; /* anywhere in `path`, as open_beneath does */
    uint64_t offset;
    size_t length;
} Call;

/* In place of an errno: the read gives half of what it was asked for. */
enum { SHORT_READ = -1 };

/* What fstat shows. */
typedef enum {
    TIMES_TRUE,
    TIMES_FROZEN,
    TIMES_CHANGE_TIME_RUNS, /* it is later at each look */
    TIMES_BOTH_RUN,
    TIMES_WAVER, /* long past, and a nanosecond later at each look */
} Times;

typedef struct {
    /* Returns 0 to let the call through, or an errno. Runs under a lock; its own calls are not intercepted. */
    int (*hook)(const Call *call, void *context);
    void *context;
    Times times;
    bool lacks_open_beneath;
    bool hides_types; /* a listing does not tell files from folders, as on some network file systems */
} Interception;

void intercept_start(Interception interception);
void intercept_stop(void);

/* Intercepts the command alone, and asserts that it leaves no descriptor open. */
Outcome run_intercepted(Interception interception, Command command, const char *path, const char *options);

#endif
