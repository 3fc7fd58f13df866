/* A URL's user name, password and query may be secrets, so a message shows "..." in their place. */
#ifndef CKPTCHECK_BASE_URL_SECRETS_H
#define CKPTCHECK_BASE_URL_SECRETS_H

#include "base/arena.h"

/* The text itself if it has none; "" when out of memory. The URLs need not be valid ones. */
const char *url_secrets_hidden(Arena *arena, const char *text);

#endif
