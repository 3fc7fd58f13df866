/*
 * The single pass over a file. Whatever wants to see some of its bytes is a consumer of a byte range. The pass may be
 * cut into sections, which are fed at the same time on different threads and joined at the end.
 */
#ifndef CKPTCHECK_OBSERVE_PASS_H
#define CKPTCHECK_OBSERVE_PASS_H

#include "base/fault.h"
#include "base/number.h"
#include "model/dtype.h"

typedef struct Consumer Consumer;

/* A state starts as `state_bytes` of zeros. */
typedef struct {
    size_t state_bytes;

    /* Takes whole units, in order; `offset` counts from the start of the range. It changes nothing but its state. */
    void (*feed)(const Consumer *consumer, void *state, uint64_t offset, const uint8_t *data, size_t length);

    /* Adds the state of the units that come next, if any. Without it, the pass is never cut within the range. */
    void (*join)(void *state, const void *later);

    /* Records the facts, or the damage. Called in order of offset on one thread, and only if every unit was fed. */
    void (*finish)(const Consumer *consumer, void *state, Arena *arena, Fault *damage);

    /* Called in place of `finish` otherwise. Only a state that holds memory of its own needs it. */
    void (*discard)(void *state);
} ConsumerType;

struct Consumer {
    const ConsumerType *type;
    ByteRange range;
    size_t unit_bytes; /* 1 to LARGEST_UNIT_BYTES */
    void *context;
};

/* A consumer at work. */
typedef struct Feeding {
    Consumer consumer;
    void *state;
    uint64_t next; /* the offset in its range of the first unit not yet fed */
    struct Feeding *next_active;
} Feeding;

typedef struct PassSection PassSection;

/* Start with the arena alone. Feeding allocates nothing. */
typedef struct {
    Arena *arena;
    VEC(Feeding *) feedings;
    PassSection *sections;
    size_t section_count;
} Pass;

struct PassSection {
    const Pass *pass;
    ByteRange range;
    uint64_t position;
    size_t next; /* the first of the pass's consumers that has not begun */
    Feeding *active;
    VEC(Feeding) continued; /* its own states of the consumers that began before it */
    VEC(Feeding *) originals;
    /* Its first and last bytes so far: a unit may straddle two chunks, or two sections. */
    uint8_t head[LARGEST_UNIT_BYTES], tail[LARGEST_UNIT_BYTES];
};

void pass_add(Pass *pass, Consumer consumer);

/*
 * Makes the sections, once every consumer is added: cut at multiples of `stride` wherever the consumers allow. A stride
 * is at least LARGEST_UNIT_BYTES. Returns false when out of memory.
 */
bool pass_start(Pass *pass, uint64_t size, uint64_t stride);

/* Takes the section's next bytes. Different sections may be fed at the same time. */
void pass_feed(PassSection *section, const uint8_t *data, size_t length);

/* Either ends the pass. A fault of reading outranks others in `damage`; otherwise the first one stays. */
void pass_finish(Pass *pass, Arena *arena, Fault *damage);
void pass_discard(Pass *pass);

#endif
