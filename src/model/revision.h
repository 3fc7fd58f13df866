/* A branch or a tag, and the commit that it stood for during a run. */
#ifndef CKPTCHECK_MODEL_REVISION_H
#define CKPTCHECK_MODEL_REVISION_H

#include "base/arena.h"

typedef struct {
    const char *name, *commit;
} Revision;

typedef VEC(Revision) Revisions;

#endif
