/* From a model's tensors to the keys and fingerprints by which it is compared with others. */
#ifndef CKPTCHECK_CHECK_WEIGHTS_KEYS_H
#define CKPTCHECK_CHECK_WEIGHTS_KEYS_H

#include "model/model.h"
#include "model/report.h"

/* 0 for a digest that is not known. */
uint64_t key_of_digest(const Digest *digest);

/* The same in any container or sharding. 0 unless every tensor has a fingerprint. */
uint64_t key_of_tensors(const Model *model);

/* Fills in the structure, the fingerprints and the shards. A structure that is new becomes one of the report's. */
void list_tensors(Arena *arena, Report *report, const Model *model, Weights *weights);

/* That of its shards rather than its index; NULL if no tensor was found. */
const Format *format_of_weights(const Model *model);

/* Masks and tables that libraries once saved, and now compute. */
bool is_old_buffer(const Tensor *tensor);

#endif
