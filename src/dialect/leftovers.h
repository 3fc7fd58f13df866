/* What a manifest holds beyond its claims. */
#ifndef CKPTCHECK_DIALECT_LEFTOVERS_H
#define CKPTCHECK_DIALECT_LEFTOVERS_H

#include "dialect/dialect.h"

/* Records the digests that will not be checked, and why. `whole` is NULL for a manifest that is no document. */
void record_leftovers(Loader *loader, const Doc *whole);

/* Of those, only the ones that gave way to a stronger digest of the same file. */
void record_weaker_digests(Loader *loader);

#endif
