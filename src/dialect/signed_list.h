/* A signature's list of files as a manifest, for a release that has no other. */
#ifndef CKPTCHECK_DIALECT_SIGNED_LIST_H
#define CKPTCHECK_DIALECT_SIGNED_LIST_H

#include "model/signature.h"

/* One entry a file; none for a NULL list. NULL on a fault. */
Manifest *manifest_of_signed_list(Arena *arena, const char *path, const SignedList *list, Fault *fault);
/* Once the files are read: one whose shards all match has the digest that was found, though none was declared. */
void credit_matching_shards(const Manifest *manifest, const Signature *signature);

#endif
