/* Files on a plain HTTP server. It has no listing: a file is there if the server answers for its name. */
#ifndef CKPTCHECK_STORE_WEB_H
#define CKPTCHECK_STORE_WEB_H

#include "store/remote.h"

/* A URL that ends in a slash names a folder, and any other a file. */
bool web_open(Network *network, const char *location, RemotePlace *place);

#endif
