#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

#ifdef CKPTCHECK_SANITIZED
/* One block an allocation, so that sanitizers see every overrun and fault injection reaches every call. */
enum { ALIGNMENT = 1, SMALLEST_BLOCK = 0, LARGEST_BLOCK = 0 };
static const size_t smallest_mapped = SIZE_MAX;
#else
enum { ALIGNMENT = 8, SMALLEST_BLOCK = 4 << 10, LARGEST_BLOCK = 2 * HUGE_PAGE };
static const size_t smallest_mapped = HUGE_PAGE / 3;
#endif

enum { LARGE_ARENA = 16 << 20 };

struct ArenaBlock {
    ArenaBlock *next;
    size_t size; /* with this header */
    bool is_one_allocation;
    uint64_t data[];
};

static unsigned char *add_block(Arena *arena, size_t size, bool is_one_allocation)
{
    size += sizeof(ArenaBlock);
    ArenaBlock *block = size >= smallest_mapped ? pages_map(size) : calloc(1, size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    *block = (ArenaBlock){arena->blocks, size, is_one_allocation};
    arena->blocks = block;
    return (unsigned char *)block->data;
}

static void free_block(ArenaBlock *block)
{
    if (block->size >= smallest_mapped)
        pages_unmap(block, block->size);
    else
        free(block);
}

/*
 * Each block doubles the arena, up to a limit. One that is mapped fills its pages. A huge page counts whole from its
 * first byte on, and each thread has arenas of its own, so only one that is or will be large takes them.
 */
static size_t next_block_size(size_t used, size_t expected)
{
    if (LARGEST_BLOCK > 0 && expected >= used + HUGE_PAGE / 2)
        return HUGE_PAGE - sizeof(ArenaBlock);
    size_t largest = used < LARGE_ARENA ? LARGEST_BLOCK / 16 : LARGEST_BLOCK;
    size_t size = used + SMALLEST_BLOCK < largest ? used + SMALLEST_BLOCK : largest;
    return size < smallest_mapped ? size : (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE - sizeof(ArenaBlock);
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (arena->failed || __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        arena->failed = true;
        return NULL;
    }
    bytes = ((bytes ? bytes : 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    arena->used += bytes;
    if (bytes > arena->left) {
        size_t block = next_block_size(arena->used - bytes, arena->expected);
        if (bytes > block / 4)
            return add_block(arena, bytes, true);
        arena->next = add_block(arena, block, false);
        if (!arena->next)
            return NULL;
        arena->left = block;
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

void arena_expect(Arena *arena, size_t bytes)
{
    arena->expected = arena->used + bytes;
}

void arena_fail(Arena *arena, const char *reason)
{
    if (!arena->failed)
        arena->reason = reason;
    arena->failed = true;
}

void arena_release(Arena *arena, const void *memory)
{
    for (ArenaBlock **link = &arena->blocks; *link; link = &(*link)->next) {
        ArenaBlock *block = *link;
        if (block->is_one_allocation && (const void *)block->data == memory) {
            *link = block->next;
            free_block(block);
            return;
        }
    }
}

void arena_adopt(Arena *arena, Arena *from)
{
    ArenaBlock **tail = &from->blocks;
    while (*tail)
        tail = &(*tail)->next;
    *tail = arena->blocks;
    arena->blocks = from->blocks;
    arena->used += from->used;
    if (from->failed)
        arena_fail(arena, from->reason);
    *from = (Arena){0};
}

void arena_discard(Arena *scratch, Arena *owner)
{
    if (scratch->failed)
        arena_fail(owner, scratch->reason);
    arena_free(scratch);
}

void arena_free(Arena *arena)
{
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free_block(block);
    }
    *arena = (Arena){0};
}

void *vec_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    size_t wanted = count ? count * 2 : 1;
    void *larger = arena_alloc(arena, wanted, size);
    if (!larger)
        return items;
    if (count)
        memcpy(larger, items, count * size);
    *capacity = wanted;
    return larger;
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
