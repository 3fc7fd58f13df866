/* The one HTTP client of the remote stores: redirects, ranges, bounded replies, and retries that resume. */
#ifndef CKPTCHECK_NET_HTTP_H
#define CKPTCHECK_NET_HTTP_H

#include "net/headers.h"
#include "net/network.h"
#include "net/url.h"

/* Credentials, and the only place that they go to. */
typedef struct {
    Url origin;
    /* Adds lines to `headers`, which holds the request's own. Called for every attempt, on any thread. */
    void (*sign)(const void *context, Arena *arena, const char *method, const Url *url, Strings *headers);
    const void *context;
} HttpCredentials;

typedef struct {
    Url url;
    const char *subject;                /* what messages call it, such as "s3://bucket/key" */
    const HttpCredentials *credentials; /* or NULL */
    const char *header;                 /* one more, such as "If-Match: ...", or NULL */
    const char *ca_file;                /* instead of the usual one, or NULL */
    bool is_head;
    bool stops_at_redirect;   /* a redirect is then an answer */
    bool stops_at_other_host; /* the same, for one to another origin */

    /* With a buffer, it asks for that range, which is not empty, of a file that must have that size, if known. */
    uint8_t *buffer;
    ByteRange range;
    Count size;
    const char *version_header, *version; /* where a reply has that header, it must have that value; or NULL */
} HttpRequest;

typedef struct {
    unsigned status; /* 206 if the buffer was filled, and never another 2xx for a range */
    Url url;         /* that answered; or that a redirect leads to, if it has a Location */
    Strings headers;
    const char *body; /* ends in a NUL; of a range, only a refusal's */
    size_t length;
    Count size; /* of the whole file, if a range was asked for */
} HttpReply;

/*
 * Returns false with trouble recorded in the network. Otherwise the server has given an answer that trying again would
 * not change, such as 200 or 404, and the reply lives in the arena. Any thread may call it with an arena of its own.
 */
bool http_send(Network *network, Arena *arena, const HttpRequest *request, HttpReply *reply);

/* Records trouble for a status that the store has nothing better to say about, and returns false. */
bool http_fail_status(Network *network, const HttpRequest *request, const HttpReply *reply);

#endif
