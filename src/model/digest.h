/* A digest as a value, tagged with its algorithm, and its spellings. */
#ifndef CKPTCHECK_MODEL_DIGEST_H
#define CKPTCHECK_MODEL_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    DIGEST_SHA256,
    DIGEST_MD5,
    DIGEST_SHA1,
    DIGEST_SHA512,
    DIGEST_GIT, /* the SHA-1 of "blob SIZE", a NUL, and the bytes */
    DIGEST_ALGORITHM_COUNT,
} DigestAlgorithm;

/* The first two are those of SHA-256. */
enum { DIGEST_BYTES = 32, DIGEST_DIGITS = 64, LARGEST_DIGEST_BYTES = 64 };

/* All zeros is an unknown SHA-256. */
typedef struct {
    bool known;
    uint8_t algorithm; /* a DigestAlgorithm */
    uint8_t bytes[LARGEST_DIGEST_BYTES];
} Digest;

typedef struct {
    char text[2 * LARGEST_DIGEST_BYTES + 1];
} DigestText;

/* In bytes. */
size_t digest_size(DigestAlgorithm algorithm);

/* As a report spells it: "SHA-256". */
const char *digest_algorithm_name(DigestAlgorithm algorithm);

/* What is left of a digest's text after blanks and a `sha256:` prefix. */
const char *digest_skip_prefix(const char *text);

/* Reads a SHA-256: 64 digits of either case, with or without that prefix. Unknown for anything else, NULL included. */
Digest digest_parse(const char *text);

/* Reads a git id: exactly 40 digits. Unknown for anything else, NULL included. */
Digest digest_parse_git(const char *text);

/* An unknown digest equals nothing, and neither do digests of two algorithms. */
bool digest_equal(const Digest *a, const Digest *b);

DigestText show_digest(const Digest *digest);

#endif
