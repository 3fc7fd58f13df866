/* A stack machine for every opcode of pickle protocols 0 to 5. */
#ifndef CKPTCHECK_SYNTAX_PICKLE_H
#define CKPTCHECK_SYNTAX_PICKLE_H

#include "base/map.h"
#include "syntax/pickle_value.h"
#include "syntax/stream.h"

/* Stand-ins for the module of an import that the pickle does not spell out. */
#define COMPUTED_MODULE "<computed>"
#define EXTENSION_MODULE "<copyreg extension>"

typedef VEC(Py *) PyValues;

/* What the limits on pickles count. */
typedef struct {
    uint64_t operations, bytes, memory;
} PickleCost;

/* What pickles that belong together have in common. Start with all zeros. */
typedef struct {
    PyValues globals; /* each spelling once, in order of first use */
    Map globals_by_spelling;
    PyValues persistent;
    PyValues calls;               /* each one that has arguments, whether or not the result holds it */
    bool stopped_at_joblib_array; /* raw array data follows, which only joblib can step over */
    bool holds_saved_object;      /* as bytes, which are not followed */
    PickleCost cost;
} Pickles;

/* Follows one pickle to its STOP. Returns NULL on a fault or a joblib array; the imports seen so far are kept. */
Py *pickle_load(Stream *stream, Pickles *pickles);

#endif
