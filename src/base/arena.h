/*
 * Memory that is freed all at once, and growable arrays on top of it.
 *
 * Running out of memory is sticky: the allocation returns NULL and the arena stays `failed`. Callers only have to
 * stop; the engine tests the flag after each stage, so a result built on a failed allocation is never believed.
 */
#ifndef CKPTCHECK_BASE_ARENA_H
#define CKPTCHECK_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

/* All zeros is an empty arena. */
typedef struct {
    ArenaBlock *blocks;
    unsigned char *next;
    size_t left;
    size_t used, expected;
    bool failed;
    const char *reason; /* why it failed, if not for want of memory */
} Arena;

/* Returns zeroed memory for `count` items, aligned for pointers and 64-bit values. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);

/* Says that at least so many more bytes will follow, which lets the arena take larger blocks sooner. */
void arena_expect(Arena *arena, size_t bytes);

/* Fails the arena as if memory had run out, for other trouble that ends a run. `reason` is static. */
void arena_fail(Arena *arena, const char *reason);

/* Frees one large allocation early. A small one shares its block, and stays until the arena goes. */
void arena_release(Arena *arena, const void *memory);

/* Moves everything that `from` holds, and its failure, into `arena`. */
void arena_adopt(Arena *arena, Arena *from);

/* Frees a temporary arena, passing on its failure to `owner`. */
void arena_discard(Arena *scratch, Arena *owner);
void arena_free(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define VEC(Type)               \
    struct {                    \
        Type *items;            \
        size_t count, capacity; \
    }

/* Appends a value and yields whether there was memory for it. Pointers into the array do not survive it. */
#define PUSH(arena, vec, ...)                                                                               \
    ((vec)->items = vec_reserve(arena, (vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items), \
     (vec)->count < (vec)->capacity ? ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true) : false)

/* Gives an empty array room for that many items, so that filling it leaves no outgrown copies in the arena. */
#define RESERVE(arena, vec, wanted) \
    ((vec)->items = arena_alloc(arena, wanted, sizeof *(vec)->items), (vec)->capacity = (vec)->items ? (wanted) : 0)

#define LAST(vec) (&(vec)->items[(vec)->count - 1])
#define EACH(Type, item, vec) for (Type *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
#define SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

void *vec_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

typedef VEC(const char *) Strings;

#endif
