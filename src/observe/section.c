#include "observe/section.h"

#include <errno.h>

void section_start(Section *section, Reading *reading, size_t index, SectionTerms terms)
{
    *section = (Section){.reading = reading, .pass = &reading->pass.sections[index]};
    section->cursor = store_cursor(&reading->source.file, section->pass->range, terms.read_ahead_bytes);
    chain_enter(&reading->chain, section->pass->range.offset, &section->hash);
    section->uses_hasher =
        terms.are_never_paired && !reading->chain.count && hasher_start(&section->hasher, DIGEST_SHA256);
}

/* Another process could change a mapped chunk between the hash and the CRC that ties the probe's bytes to it. */
static void copy_if_parsed(Section *section, uint8_t *buffer, Chunk *chunk)
{
    const ParsedRanges *parsed = &section->reading->parsed;
    uint64_t end = section->cursor.position;
    for (; section->next_parsed < parsed->count; section->next_parsed++) {
        const ParsedRange *range = &parsed->items[section->next_parsed];
        if (range->offset + range->length <= end - chunk->length)
            continue;
        if (range->offset < end && chunk->data != buffer)
            chunk->data = memcpy(buffer, chunk->data, chunk->length);
        return;
    }
}

bool section_read(Section *section, uint8_t *buffer, Chunk *chunk)
{
    Reading *reading = section->reading;
    size_t most = (size_t)min_u64(chain_bytes_to_link(&reading->chain, section->cursor.position), CHUNK_BYTES);
    if (file_source_proceed(&reading->source) &&
        file_source_accept(&reading->source, store_read_next(&section->cursor, buffer, most, chunk))) {
        copy_if_parsed(section, buffer, chunk);
        return true;
    }
    *chunk = (Chunk){buffer, 0};
    return false;
}

void section_consume(Section *section, Chunk chunk)
{
    pass_feed(section->pass, chunk.data, chunk.length);
}

static void link_pieces(Section *section, Chunk hashed)
{
    if (hashed.length)
        chain_link(&section->reading->chain, &section->hash);
}

void section_hash(Section *section, Chunk chunk)
{
    if (section->uses_hasher) {
        hasher_feed(&section->hasher, chunk.data, chunk.length);
        return;
    }
    sha256_feed(&section->hash, chunk.data, chunk.length);
    link_pieces(section, chunk);
}

void section_hash_pair(Section *a, Chunk of_a, Section *b, Chunk of_b)
{
    sha256_feed_pair((Sha256Feed){&a->hash, of_a.data, of_a.length}, (Sha256Feed){&b->hash, of_b.data, of_b.length});
    link_pieces(a, of_a);
    link_pieces(b, of_b);
}

void section_finish(Section *section)
{
    Reading *reading = section->reading;
    file_source_accept(&reading->source, store_close_cursor(&section->cursor));
    if (range_end(section->pass->range) != reading->source.file.size)
        return;
    reading->sha256 = section->uses_hasher ? hasher_finish(&section->hasher) : sha256_finish(&section->hash);
    /* OpenSSL fails only for want of memory. */
    file_source_accept(&reading->source, reading->sha256.known ? 0 : ENOMEM);
}
