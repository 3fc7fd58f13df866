/* The scheduler's policy, apart from its threads. Sizes are bytes left to hash. */
#ifndef CKPTCHECK_OBSERVE_LOAD_H
#define CKPTCHECK_OBSERVE_LOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t workers;
    double pair_gain;        /* 1 where sections are not paired */
    uint64_t bytes_left;     /* in all files */
    size_t sections_waiting; /* that no worker has; a file that has not been probed counts as one */
    size_t free_workers;     /* that have no section */
} Load;

/* The memory for reading ahead of a slow store, and the sections that can be in progress at once. */
typedef struct {
    size_t bytes;
    size_t sections;
    uint64_t longest, together; /* the largest size of one of them, and of all */
} ReadAheadBudget;

/* Half is shared evenly and half by size, so that a large file among small ones has most of the connections. */
size_t load_read_ahead_share(const ReadAheadBudget *budget, uint64_t size);

/* A section that will outlast all other work: its worker does nothing but hash it, and the others read for it. */
bool load_is_dominated_by(const Load *load, uint64_t size);

/* Whether a worker with one section should take a second. */
bool load_wants_pairing(const Load *load, uint64_t own_size);

/* Whether a worker should put its section aside for a waiting one that would otherwise end last. */
bool load_wants_swap(const Load *load, uint64_t own_size, uint64_t waiting_size);

#endif
