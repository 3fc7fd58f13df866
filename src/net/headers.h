/* The headers of a reply, as lines of "Name: value". Every function takes NULL for a header that is absent. */
#ifndef CKPTCHECK_NET_HEADERS_H
#define CKPTCHECK_NET_HEADERS_H

#include "base/number.h"
#include "base/text.h"

/* The value of the first header of that name, or NULL. */
const char *header_value(const Strings *headers, const char *name);

/* A value that is one whole number. */
Count header_count(const char *value);

/* Reads "bytes FIRST-LAST/SIZE". The range lies within the size. */
bool header_content_range(const char *value, ByteRange *range, uint64_t *size);

/* The target of the Link with rel="next", or NULL. Fails for a Link that cannot be read, which might have been it. */
bool header_next_link(Arena *arena, const Strings *headers, const char **next);

/* The seconds that a spent RateLimit or a Retry-After asks us to wait. */
Count header_wait(const Strings *headers);

#endif
