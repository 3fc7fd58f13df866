/* The two requests that we make of a bucket, and what its refusals mean. Failures are recorded in the network. */
#ifndef CKPTCHECK_STORE_S3_BUCKET_H
#define CKPTCHECK_STORE_S3_BUCKET_H

#include "net/http.h"
#include "store/s3/replies.h"
#include "store/s3/settings.h"

/* It points into itself, so it stays where it was opened. */
typedef struct {
    Network *network;
    const char *name;
    S3Settings settings;
    Url url;
    HttpCredentials credentials;
    bool is_region_settled;
} S3Bucket;

bool s3_bucket_open(Network *network, const char *name, S3Bucket *bucket);

typedef struct {
    const char *prefix;
    const char *token; /* of the page before, or NULL */
    bool wants_one;    /* the first key is enough */
} S3Query;

/* The first call also finds the bucket's region. Only for the command's own thread. */
bool s3_bucket_list(S3Bucket *bucket, Arena *arena, const S3Query *query, S3Page *page);

/* Reads a range, which is not empty, of the version that was listed. Any thread may call it. */
bool s3_bucket_read(const S3Bucket *bucket, Arena *arena, const S3Object *object, ByteRange range, uint8_t *buffer);

#endif
