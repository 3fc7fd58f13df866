/* The search for digests and their files, which serves tables too. */
#ifndef CKPTCHECK_DIALECT_HOME_MADE_H
#define CKPTCHECK_DIALECT_HOME_MADE_H

#include "dialect/dialect.h"

/* Adds an entry for each file that the document plainly lists. */
bool pair_digests_with_files(Loader *loader, const Doc *doc);

#endif
