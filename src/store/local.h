/* A folder on a file system. What lies beneath it is opened one name at a time, and no link is followed. */
#ifndef CKPTCHECK_STORE_LOCAL_H
#define CKPTCHECK_STORE_LOCAL_H

#include "store/store.h"

/* Returns 0 or an errno. */
int local_store_open(Arena *arena, const char *folder, Store **store);

#endif
