/* What is signed: an in-toto statement that lists each file, or each shard of one, with its digest. */
#ifndef CKPTCHECK_SIGNING_PAYLOAD_H
#define CKPTCHECK_SIGNING_PAYLOAD_H

#include "model/signature.h"
#include "signing/bundle.h"

/* NULL on a fault, which is FAULT_UNSUPPORTED for a sound payload with a hash or a method that is not offered. */
SignedList *payload_parse(Arena *arena, Blob text, Fault *fault);
/* For a list of whole files, in order of their paths' bytes. NULL when out of memory. */
const Doc *payload_document(Arena *arena, const char *release_name, const SignedList *list);

#endif
