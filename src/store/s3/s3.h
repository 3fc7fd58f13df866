/* The objects beneath a prefix in S3, or in a store that speaks its protocol. */
#ifndef CKPTCHECK_STORE_S3_S3_H
#define CKPTCHECK_STORE_S3_S3_H

#include "store/remote.h"

/* s3://BUCKET[/KEY], with nothing escaped. It names a folder if any key starts with KEY/, and otherwise a file. */
bool s3_open(Network *network, const char *location, RemotePlace *place);

#endif
