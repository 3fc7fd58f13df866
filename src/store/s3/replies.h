/* The XML that S3 answers with: a page of ListObjectsV2, and a refusal. */
#ifndef CKPTCHECK_STORE_S3_REPLIES_H
#define CKPTCHECK_STORE_S3_REPLIES_H

#include "base/fault.h"
#include "base/number.h"

typedef struct {
    const char *key;
    const char *tag; /* the ETag without its quotes, or "". It names a version, and is never taken for a digest */
    Count size;      /* known */
} S3Object;

typedef struct {
    VEC(S3Object) objects;
    const char *next_token; /* NULL on the last page */
} S3Page;

bool s3_read_page(Arena *arena, const char *text, size_t length, S3Page *page, Fault *fault);

/* Each is a plain word, or "". The server's message is left out, because it may quote the credentials. */
typedef struct {
    const char *code, *region;
} S3Refusal;

S3Refusal s3_read_refusal(Arena *arena, const char *text, size_t length);

/* Whether the text is short and has only letters, digits, `-` and `_`, so that it is safe in a host's name. */
bool s3_is_plain_word(const char *text);

/* An ETag without its quotes. */
const char *s3_bare_tag(Arena *arena, const char *tag);

#endif
