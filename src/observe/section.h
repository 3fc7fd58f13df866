/* Reading and hashing one section of a file's pass. The two may run on different threads, a chunk or more apart. */
#ifndef CKPTCHECK_OBSERVE_SECTION_H
#define CKPTCHECK_OBSERVE_SECTION_H

#include "digest/hasher.h"
#include "observe/reading.h"

typedef struct {
    Reading *reading;
    PassSection *pass;
    StoreCursor cursor;
    size_t next_parsed; /* the first of the probe's spans that does not lie behind the cursor */
    Sha256 hash;
    Hasher hasher; /* takes the place of `hash` once started */
    bool uses_hasher;
} Section;

typedef struct {
    size_t read_ahead_bytes; /* for a slow store */
    bool are_never_paired;   /* so that OpenSSL can hash them */
} SectionTerms;

void section_start(Section *section, Reading *reading, size_t index, SectionTerms terms);

/* Reads the next chunk, into `buffer` of CHUNK_BYTES if it needs one. The chunk is empty on failure. */
bool section_read(Section *section, uint8_t *buffer, Chunk *chunk);

/* Each chunk goes once to the consumers and once to the hash, in either order. */
void section_consume(Section *section, Chunk chunk);
void section_hash(Section *section, Chunk chunk);
void section_hash_pair(Section *a, Chunk of_a, Section *b, Chunk of_b);

/* After its last chunk is hashed, or a read has failed. */
void section_finish(Section *section);

#endif
