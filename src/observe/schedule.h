/* Shares the sections of large files among the workers so that the last one ends as early as it can. */
#ifndef CKPTCHECK_OBSERVE_SCHEDULE_H
#define CKPTCHECK_OBSERVE_SCHEDULE_H

#include "observe/job.h"
#include "observe/tree.h"

/* Reads and closes every file. */
void schedule_files(Tree *tree, OpenJob *files, size_t count);

#endif
