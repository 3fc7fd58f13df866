/* A digest of any algorithm through OpenSSL's EVP, for a stream that is hashed alone from start to end. */
#ifndef CKPTCHECK_DIGEST_HASHER_H
#define CKPTCHECK_DIGEST_HASHER_H

#include "model/digest.h"

/* All zeros is one that has not started. */
typedef struct {
    struct evp_md_ctx_st *context;
    DigestAlgorithm algorithm;
} Hasher;

/* Fails when out of memory, and where OpenSSL forbids the algorithm, as it does MD5 in FIPS mode. */
bool hasher_start(Hasher *hasher, DigestAlgorithm algorithm);

/* Git's hash covers the size, so this must come before the first byte. Other algorithms ignore it. */
void hasher_announce_size(Hasher *hasher, uint64_t size);
void hasher_feed(Hasher *hasher, const uint8_t *data, size_t length);

/* Frees what the hasher holds. The digest is unknown if any step failed. */
Digest hasher_finish(Hasher *hasher);

#endif
