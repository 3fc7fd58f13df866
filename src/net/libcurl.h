/*
 * libcurl, loaded on first use: a local run neither needs it nor pays for the thirty libraries behind it. The part of
 * its ABI that we use is declared here, so building needs none of it either.
 */
#ifndef CKPTCHECK_NET_LIBCURL_H
#define CKPTCHECK_NET_LIBCURL_H

#include <stddef.h>
#include <time.h>

typedef struct CurlHandle CurlHandle;

typedef struct CurlList {
    const char *data;
    struct CurlList *next;
} CurlList;

typedef enum {
    CURLOPT_LOW_SPEED_LIMIT = 19,
    CURLOPT_LOW_SPEED_TIME = 20,
    CURLOPT_NOPROGRESS = 43,
    CURLOPT_NOBODY = 44,
    CURLOPT_SSL_VERIFYPEER = 64,
    CURLOPT_MAXCONNECTS = 71,
    CURLOPT_CONNECTTIMEOUT = 78,
    CURLOPT_SSL_VERIFYHOST = 81,
    CURLOPT_BUFFERSIZE = 98,
    CURLOPT_NOSIGNAL = 99,
    CURLOPT_PATH_AS_IS = 234,
    CURLOPT_SUPPRESS_CONNECT_HEADERS = 265,
    CURLOPT_WRITEDATA = 10001,
    CURLOPT_URL = 10002,
    CURLOPT_PROXY = 10004,
    CURLOPT_USERAGENT = 10018,
    CURLOPT_HTTPHEADER = 10023,
    CURLOPT_HEADERDATA = 10029,
    CURLOPT_XFERINFODATA = 10057,
    CURLOPT_CAINFO = 10065,
    CURLOPT_NOPROXY = 10177,
    CURLOPT_WRITEFUNCTION = 20011,
    CURLOPT_HEADERFUNCTION = 20079,
    CURLOPT_XFERINFOFUNCTION = 20219,
} CurlOption;

enum {
    CURLE_OK = 0,
    CURLE_UNSUPPORTED_PROTOCOL = 1,
    CURLE_URL_MALFORMAT = 3,
    CURLE_COULDNT_RESOLVE_PROXY = 5,
    CURLE_COULDNT_RESOLVE_HOST = 6,
    CURLE_COULDNT_CONNECT = 7,
    CURLE_PARTIAL_FILE = 18,
    CURLE_OUT_OF_MEMORY = 27,
    CURLE_OPERATION_TIMEDOUT = 28,
    CURLE_PEER_FAILED_VERIFICATION = 60,
    CURLE_SSL_CACERT_BADFILE = 77,
};

typedef struct {
    CurlHandle *(*easy_init)(void);
    int (*easy_setopt)(CurlHandle *handle, CurlOption option, ...);
    int (*easy_perform)(CurlHandle *handle);
    void (*easy_reset)(CurlHandle *handle);
    void (*easy_cleanup)(CurlHandle *handle);
    const char *(*easy_strerror)(int code);
    time_t (*getdate)(const char *text, const time_t *unused); /* -1 if it is no date */
} Libcurl;

/* NULL if it is not installed. Any thread may ask. */
const Libcurl *libcurl(void);

#endif
