/* http and https URLs as text. Nothing here touches the network. */
#ifndef CKPTCHECK_NET_URL_H
#define CKPTCHECK_NET_URL_H

#include "base/text.h"

typedef struct {
    bool is_secure;
    const char *host;  /* in lower case, with its port unless that is the scheme's own */
    const char *path;  /* still escaped; starts with a slash */
    const char *query; /* as given, without the "?"; "" if there is none */
} Url;

/* Refuses other schemes, a user name or password, and control characters. Escapes spaces and what is not ASCII. */
bool url_parse(Arena *arena, const char *text, Url *url);

/* Where a Location or a link leads from `base`. */
bool url_resolve(Arena *arena, const Url *base, const char *reference, Url *url);

const char *url_text(Arena *arena, const Url *url);

/* Scheme and host: all that a message may say of a URL that a server gave. */
const char *url_origin(Arena *arena, const Url *url);
bool url_same_origin(const Url *a, const Url *b);

/* Escapes all but letters, digits, `-._~` and the characters of `kept`, in upper-case hex. */
const char *url_escape(Arena *arena, const char *text, const char *kept);

/* A "%" that two hex digits do not follow stays, as does "%00". */
const char *url_unescape(Arena *arena, const char *text);

#endif
