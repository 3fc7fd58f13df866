/* One request and its reply, through libcurl: no redirect, no retry, and no opinion of the status. */
#ifndef CKPTCHECK_NET_EXCHANGE_H
#define CKPTCHECK_NET_EXCHANGE_H

#include <stdint.h>

#include "net/network.h"
#include "net/url.h"

typedef struct Exchange Exchange;

struct Exchange {
    Network *network;
    Arena *arena;
    Url url;
    bool is_head;
    Strings request_headers;
    const char *ca_file; /* or NULL */

    /* Takes the next part of the body, once the headers are in. Returns false to hang up. */
    bool (*take)(Exchange *exchange, const uint8_t *data, size_t length);
    void *context;

    unsigned status;
    bool is_http_1;
    Strings headers;
    size_t header_bytes;
};

/* Returns libcurl's code. */
int exchange_perform(Exchange *exchange);

#endif
