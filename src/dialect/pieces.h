/* A file's pieces in a manifest: {"bytes": N, "states": BASE64}. */
#ifndef CKPTCHECK_DIALECT_PIECES_H
#define CKPTCHECK_DIALECT_PIECES_H

#include "model/doc.h"
#include "model/pieces.h"

/* NULL if the value is absent. Pieces only save time, so any other shape is no fault: it gives pieces that fit no file.
 */
const Pieces *pieces_from_doc(Arena *arena, const Doc *value);

/* NULL for a file that has none recorded. `facts` may be NULL. */
const Doc *pieces_to_doc(Arena *arena, const PieceFacts *facts);

#endif
