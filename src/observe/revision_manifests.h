/* The manifests inside the revisions of a repository, as entries of the one manifest that covers them all. */
#ifndef CKPTCHECK_OBSERVE_REVISION_MANIFESTS_H
#define CKPTCHECK_OBSERVE_REVISION_MANIFESTS_H

#include "dialect/dialect.h"
#include "observe/tree.h"

/* `tree` holds each revision in a folder of its name. A manifest that cannot be used is the loader's fault. */
void add_revision_manifests(Loader *loader, Tree *tree, const Revisions *revisions);

#endif
