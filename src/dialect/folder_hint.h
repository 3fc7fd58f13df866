/* Where a home-made manifest suggests that a file lies, beyond what its path says. */
#ifndef CKPTCHECK_DIALECT_FOLDER_HINT_H
#define CKPTCHECK_DIALECT_FOLDER_HINT_H

#include "dialect/record.h"

/* A `path` or `dir` around the pairing that is no file may be the folder that holds it. NULL if there is none. */
const char *folder_around(Arena *arena, const MapRecord *record);

/* What the nearest model around the pairing is called, if a folder could be; or NULL. */
const char *label_around(Arena *arena, const MapRecord *record);

#endif
