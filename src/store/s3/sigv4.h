/* Signature Version 4 for S3 requests with no body. libcurl has a signer, whose escaping differs between versions. */
#ifndef CKPTCHECK_STORE_S3_SIGV4_H
#define CKPTCHECK_STORE_S3_SIGV4_H

#include <time.h>

#include "net/url.h"

typedef struct {
    const char *id, *secret;
    const char *session_token; /* or NULL */
} AwsKeys;

typedef struct {
    const char *method;
    const Url *url; /* already canonical: escaped by url_escape, with its parameters in order */
    const char *region;
    time_t time;
} AwsRequest;

/* Adds the headers that sign the request. Those that are there already stay unsigned, as S3 allows. */
void sigv4_sign(Arena *arena, const AwsKeys *keys, const AwsRequest *request, Strings *headers);

#endif
