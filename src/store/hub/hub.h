/* A repository on the Hugging Face Hub. A revision is pinned to one commit, which the store's own URL then names. */
#ifndef CKPTCHECK_STORE_HUB_HUB_H
#define CKPTCHECK_STORE_HUB_HUB_H

#include "store/remote.h"

bool hub_open(Network *network, const char *location, RemotePlace *place);

/* One store with a folder for each branch or tag that matches one of the globs. */
bool hub_open_revisions(Network *network, const char *location, const Strings *globs, RemotePlace *place);

#endif
