/* A file that has been probed, open again. */
#ifndef CKPTCHECK_OBSERVE_REOPEN_H
#define CKPTCHECK_OBSERVE_REOPEN_H

#include "observe/file_source.h"
#include "observe/plan.h"

/* Start with the session alone. It stays open until another file is wanted. */
typedef struct {
    StoreSession *session;
    const char *path;
    FileSource file;
} Reopened;

/* `path` is a placement's. These two fail with FAULT_IO or FAULT_CHANGED. */
bool reopen_file(Reopened *reopened, const Plan *plan, const char *path, Fault *fault);

/* Holds the file to how it was after its first reading, which covers all that was read in between. */
bool recheck_reopened(Plan *plan, const char *path, Fault *fault);

/* If reading has failed, puts the store's own reason in the fault. */
void reopened_explain(Reopened *reopened, Fault *fault);
void reopened_close(Reopened *reopened);

#endif
