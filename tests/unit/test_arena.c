#include "base/arena.h"
#include "support/unit.h"

TEST(allocations_are_zeroed_aligned_and_apart)
{
    enum { COUNT = 300 };
    static const uint8_t zeros[COUNT * 41];
    uint8_t *blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        blocks[i] = arena_alloc(test_arena, i, 41);
        assert_int_equal((uintptr_t)blocks[i] % sizeof(uint64_t), 0);
        assert_memory_equal(blocks[i], zeros, i * 41);
        memset(blocks[i], (uint8_t)i, i * 41);
    }
    for (size_t i = 1; i < COUNT; i++)
        assert_true(blocks[i][0] == (uint8_t)i && blocks[i][i * 41 - 1] == (uint8_t)i);
}

TEST(failure_is_sticky_and_passed_on)
{
    Arena arena = {0};
    Arena owner = {0};
    Strings strings = {0};
    assert_null(arena_alloc(&arena, SIZE_MAX / 2 + 2, 2));
    assert_null(arena_alloc(&arena, 1, 1));
    bool pushed = PUSH(&arena, &strings, "a");
    assert_false(pushed);
    assert_int_equal(strings.count, 0);
    assert_string_equal(text_format(&arena, "%d", 1), "");
    arena_discard(&arena, &owner);
    assert_false(arena.failed);
    assert_true(owner.failed);
    arena_adopt(&arena, &owner);
    assert_true(arena.failed);
}

TEST(adopted_memory_outlives_its_first_arena)
{
    Arena first = {0};
    const char *text = text_clone(&first, "kept");
    arena_adopt(test_arena, &first);
    arena_free(&first);
    assert_string_equal(text, "kept");
}

TEST(arrays_keep_their_items_as_they_grow)
{
    VEC(size_t) squares = {0};
    for (size_t i = 0; i < 1000; i++)
        assert_true(PUSH(test_arena, &squares, i * i));
    size_t seen = 0;
    EACH (const size_t, square, &squares) {
        assert_int_equal(*square, seen * seen);
        seen++;
    }
    assert_int_equal(seen, 1000);
}

TEST(releasing_one_allocation_leaves_the_others)
{
    Arena arena = {0};
    char *first = arena_copy(&arena, "first", sizeof "first", 1);
    const char *second = arena_copy(&arena, "second", sizeof "second", 1);
    const char *large = arena_alloc(&arena, 16 << 20, 1);
    const char *last = arena_copy(&arena, "last", sizeof "last", 1);
    arena_release(&arena, large);
    arena_release(&arena, first);
    arena_release(&arena, NULL);
    assert_string_equal(second, "second");
    assert_string_equal(last, "last");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(allocations_are_zeroed_aligned_and_apart), CASE(failure_is_sticky_and_passed_on),
        CASE(adopted_memory_outlives_its_first_arena),  CASE(releasing_one_allocation_leaves_the_others),
        CASE(arrays_keep_their_items_as_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
