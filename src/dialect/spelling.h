/* Digests and their algorithms, as people and tools spell them. */
#ifndef CKPTCHECK_DIALECT_SPELLING_H
#define CKPTCHECK_DIALECT_SPELLING_H

#include "model/digest.h"

typedef struct {
    const char *name;
    const char *spellings; /* in lower case, without separators, and all with one first letter */
    size_t bytes;          /* 0 where it varies */
    bool is_computed;
    DigestAlgorithm algorithm; /* if it is */
} HashKind;

const HashKind *hash_kind(DigestAlgorithm algorithm);

/* Stands for one whose name is not known. */
const HashKind *hash_kind_unknown(void);

/* The algorithm whose name opens the text, as in `SHA2-256(` or `md5sums`, or NULL. Moves `text` past the name. */
const HashKind *hash_named_at(const char **text);

/* The last algorithm that a word of the text names, or NULL. */
const HashKind *hash_named_in(const char *text);

typedef struct {
    const HashKind *hash; /* as a prefix names it, or else as stated, or else as the length suggests; or NULL */
    bool has_prefix;
    const char *digits; /* what follows the prefix */
    bool is_whole;
    Digest digest; /* known if it is whole, and of an algorithm that is computed */
} SpeltDigest;

/* Reads hexadecimal, base64 or a multihash, after any `sha256:`, `sha256-` or `0x`. `stated` may be NULL. */
SpeltDigest digest_spelt(const char *text, const HashKind *stated);

#endif
