/* Rules of thumb for an architecture that the table lacks. They may confirm a config, and never accuse one. */
#ifndef CKPTCHECK_ARCHITECTURE_GENERAL_H
#define CKPTCHECK_ARCHITECTURE_GENERAL_H

#include "architecture/name_tree.h"
#include "model/doc.h"

/* Whether the width, the depth and any vocabulary that the config states all show in the tensors. */
bool general_confirms(const Doc *config, const NameNode *names);

/* The one tensor that has a usual name for an input embedding, or NULL. */
const Tensor *general_embedding(const NameNode *names);

#endif
