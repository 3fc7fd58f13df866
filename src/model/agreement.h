/* Whether a file has the digest that is claimed for it, whatever the algorithm. */
#ifndef CKPTCHECK_MODEL_AGREEMENT_H
#define CKPTCHECK_MODEL_AGREEMENT_H

#include "model/facts.h"

/* The file's digest in the claim's algorithm. Unknown if it was not computed, or a pointer does not give it. */
static inline const Digest *digest_for_claim(const FileClaim *claim, const File *file, bool accept_pointers)
{
    static const Digest unknown;
    if (!accept_pointers || !file->pointee)
        return file_digest(file, claim->digest.algorithm);
    return claim->digest.algorithm == DIGEST_SHA256 ? &file->pointee->sha256 : &unknown;
}

static inline bool has_claimed_digest(const FileClaim *claim, const File *file, bool accept_pointers)
{
    bool is_same_text = claim->ignores_line_ends && file->line_ends == LINE_ENDS_CRLF && file->line_ends_are_proven;
    return is_same_text || digest_equal(&claim->digest, digest_for_claim(claim, file, accept_pointers));
}

/* Not the opposite: one that was not computed does neither. */
static inline bool lacks_claimed_digest(const FileClaim *claim, const File *file, bool accept_pointers)
{
    return claim->digest.known && digest_for_claim(claim, file, accept_pointers)->known &&
           !has_claimed_digest(claim, file, accept_pointers);
}

static inline const char *claimed_algorithm(const FileClaim *claim)
{
    return digest_algorithm_name(claim->digest.algorithm);
}

#endif
