/* Locations that are URLs. The scheme picks a store from the table in remote.c. */
#ifndef CKPTCHECK_STORE_REMOTE_H
#define CKPTCHECK_STORE_REMOTE_H

#include <errno.h>

#include "net/network.h"
#include "store/store.h"

/* What a URL names. It lives in the network's arena, so a store has no `close`. */
typedef struct {
    Store *store;     /* of the folder that the URL names, or of the one that holds the file */
    const char *file; /* its name in that folder; NULL if the URL names the folder */
    const char *url;  /* as reports show it; it opens the same place */
} RemotePlace;

/* What a store's operation returns once it has recorded trouble in the network. */
#define REMOTE_TROUBLE ECANCELED

/* Whether it starts with SCHEME://, known or not. */
bool is_url(const char *location);

/*
 * NULL with trouble recorded. A location is opened once in a command, however often it is asked for. Only for the
 * command's own thread, and only for a location that the user gave.
 */
const RemotePlace *remote_open(Network *network, const char *location);

/* The same for a URL that must name a folder, with or without a final slash. */
const RemotePlace *remote_open_folder(Network *network, const char *location);

/* A folder that holds, each under its name, the revisions of a repository that match one of the globs. */
const RemotePlace *remote_open_revisions(Network *network, const char *location, const Strings *globs);

/* The common part of a remote store. `folder_url` is shown in reports: no query, no credential, no final slash. */
static inline Store remote_store(const StoreType *type, const char *folder_url)
{
    /* Until reads have shown better, a server is taken to be 20 ms away. */
    return (Store){.type = type, .real_root = folder_url, .spare_handles = SIZE_MAX, .wait = 20000, .is_remote = true};
}

#endif
