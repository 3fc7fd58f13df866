/* The series that a name belongs to: what is left of it without its step. */
#ifndef CKPTCHECK_NAMES_SERIES_H
#define CKPTCHECK_NAMES_SERIES_H

#include "base/arena.h"
#include "base/number.h"

/* For `14m/step100/actor`, the pattern is `14m/step*` and the rest `actor`. */
typedef struct {
    const char *pattern; /* NULL if the name does not hold the step */
    const char *rest;
} SeriesName;

SeriesName series_in_name(Arena *arena, const char *name, uint64_t step);

/* The rank of the last word that is a usual scale, as in `pythia-14m`. Counts rank above words such as `large`. */
Real size_in_name(const char *name);

/* Whether a name calls its model the final, best or last one, and gives no step. */
bool names_a_tag(const char *name);

#endif
