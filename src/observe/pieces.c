#include "observe/pieces.h"

#include "base/limit.h"

enum { SMALLEST_FILE_WITH_PIECES = 64 << 20, SMALLEST_PIECE = 8 << 20, MOST_PIECES = 256 };

/* Other writers may record smaller pieces, or more. Neighbours then share a section of the pass. */
enum { SMALLEST_SECTION = 4096, MOST_SECTIONS = 1024 };

/* A section keeps its own requests in flight, so it must be long enough for many. */
enum { SMALLEST_REMOTE_SECTION = 64 << 20 };

static uint64_t count_pieces(uint64_t file_bytes, uint64_t piece_bytes)
{
    return file_bytes ? (file_bytes - 1) / piece_bytes + 1 : 1;
}

bool pieces_fit(const Pieces *pieces, uint64_t file_bytes)
{
    return pieces->bytes && pieces->bytes % SHA256_BLOCK_BYTES == 0 &&
           pieces->count == count_pieces(file_bytes, pieces->bytes) - 1;
}

PieceChain chain_to_check(Arena *arena, const Pieces *pieces, uint64_t file_bytes)
{
    PieceChain chain = {pieces->bytes, file_bytes, pieces->count + 1, .claimed = pieces->states};
    chain.is_broken = NEW_ARRAY(arena, bool, chain.count);
    return chain.is_broken ? chain : (PieceChain){0};
}

PieceChain chain_to_record(Arena *arena, uint64_t file_bytes)
{
    if (file_bytes < SMALLEST_FILE_WITH_PIECES)
        return (PieceChain){0};
    PieceChain chain = {.piece_bytes = SMALLEST_PIECE, .file_bytes = file_bytes};
    while (count_pieces(file_bytes, chain.piece_bytes) > MOST_PIECES)
        chain.piece_bytes *= 2;
    chain.count = (size_t)count_pieces(file_bytes, chain.piece_bytes);
    chain.recorded = arena_alloc(arena, chain.count - 1, DIGEST_BYTES);
    return chain.recorded ? chain : (PieceChain){0};
}

uint64_t section_bytes(uint64_t piece_bytes, uint64_t file_bytes, bool is_remote)
{
    uint64_t least = max_u64(is_remote ? SMALLEST_REMOTE_SECTION : SMALLEST_SECTION, file_bytes / MOST_SECTIONS);
    return count_pieces(least, piece_bytes) * piece_bytes;
}

uint64_t chain_stride(const PieceChain *chain, bool is_remote)
{
    return chain->is_broken ? section_bytes(chain->piece_bytes, chain->file_bytes, is_remote) : UINT64_MAX;
}

/* Of the state between two pieces, in a row of states. */
static size_t state_offset(const PieceChain *chain, uint64_t offset)
{
    return (size_t)(offset / chain->piece_bytes - 1) * DIGEST_BYTES;
}

void chain_enter(const PieceChain *chain, uint64_t offset, Sha256 *hash)
{
    if (offset)
        sha256_resume(hash, chain->claimed + state_offset(chain, offset), offset);
    else
        sha256_start(hash);
}

uint64_t chain_bytes_to_link(const PieceChain *chain, uint64_t offset)
{
    return chain->count ? chain->piece_bytes - offset % chain->piece_bytes : UINT64_MAX;
}

void chain_link(const PieceChain *chain, Sha256 *hash)
{
    if (!chain->count || hash->length % chain->piece_bytes || hash->length == chain->file_bytes)
        return;
    size_t at = state_offset(chain, hash->length);
    if (chain->recorded) {
        sha256_save(hash, chain->recorded + at);
        return;
    }
    uint8_t reached[DIGEST_BYTES];
    sha256_save(hash, reached);
    chain->is_broken[at / DIGEST_BYTES] = memcmp(reached, chain->claimed + at, DIGEST_BYTES) != 0;
    chain_enter(chain, hash->length, hash);
}

bool chain_close(const PieceChain *chain, const Digest *found, const Digest *declared)
{
    if (!chain->is_broken)
        return false;
    chain->is_broken[chain->count - 1] = !digest_equal(found, declared);
    return memchr(chain->is_broken, true, chain->count) != NULL;
}

static bool overlaps_any(const ByteRanges *sorted, ByteRange range)
{
    size_t low = 0;
    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (range_end(sorted->items[middle]) <= range.offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < sorted->count && sorted->items[low].offset < range_end(range);
}

void chain_locate_damage(Arena *arena, const PieceChain *chain, const PassPlan *plan, PieceFacts *facts)
{
    for (size_t i = 0; i < chain->count; i++) {
        uint64_t offset = i * chain->piece_bytes;
        if (chain->is_broken[i])
            PUSH(arena, &facts->broken, (ByteRange){offset, min_u64(chain->piece_bytes, chain->file_bytes - offset)});
    }
    Map seen = {0};
    EACH (const View, view, &plan->views)
        if (overlaps_any(&facts->broken, (ByteRange){view->offset, view->length}) &&
            map_add(arena, &seen, view->tensor->name))
            PUSH(arena, &facts->tensors, view->tensor->name);
    for (size_t i = 0; i < plan->spans.count; i++) {
        const Span *span = plan->spans.items[i];
        if (!overlaps_any(&facts->broken, (ByteRange){span->offset, span->length}))
            continue;
        EACH (const View, view, &span->views)
            if (map_add(arena, &seen, view->tensor->name))
                PUSH(arena, &facts->tensors, view->tensor->name);
    }
}
