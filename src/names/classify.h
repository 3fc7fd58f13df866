/* From a path to what its name suggests, through one table. */
#ifndef CKPTCHECK_NAMES_CLASSIFY_H
#define CKPTCHECK_NAMES_CLASSIFY_H

#include "model/name_class.h"

NameClass classify(const char *path);
/* Whether trainers write their logs to a folder of this name. */
bool is_log_folder(const char *name);

#endif
