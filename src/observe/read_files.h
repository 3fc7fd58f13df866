/* Reads a set of files on all workers. */
#ifndef CKPTCHECK_OBSERVE_READ_FILES_H
#define CKPTCHECK_OBSERVE_READ_FILES_H

#include "observe/job.h"
#include "observe/tree.h"

/* Small files are finished as they are met, in batches; the large ones then go to the scheduler. */
void read_files(Tree *tree, Job *const *jobs, size_t count);

#endif
