/*
 * Where S3 is and who is asking, from the caller's environment and the shared files, in the order of AWS's own tools.
 * Nothing here runs a program or opens a connection, so credentials that must be fetched are not had.
 */
#ifndef CKPTCHECK_STORE_S3_SETTINGS_H
#define CKPTCHECK_STORE_S3_SETTINGS_H

#include "net/network.h"
#include "store/s3/sigv4.h"

typedef struct {
    AwsKeys keys;            /* no id for requests that go unsigned */
    const char *keys_source; /* for messages: where they were found, or why there are none */
    const char *region;
    const char *ca_file; /* or NULL */
    Url endpoint;        /* no host for AWS itself; its path has no final slash */
    const char *addressing_style;
} S3Settings;

/* Returns false with trouble recorded. */
bool s3_read_settings(Network *network, S3Settings *settings);

/* Its path has no final slash, and so may be empty. */
Url s3_bucket_url(Arena *arena, const S3Settings *settings, const char *bucket);

#endif
