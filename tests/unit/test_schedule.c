#include "base/limit.h"
#include "observe/load.h"
#include "support/unit.h"

TEST(a_file_dominates_when_the_others_would_finish_first)
{
    Load load = {.workers = 2, .pair_gain = 1, .bytes_left = 1000};
    assert_true(load_is_dominated_by(&load, 500));
    assert_false(load_is_dominated_by(&load, 499));
    load.pair_gain = 2;
    assert_true(load_is_dominated_by(&load, 334));
    assert_false(load_is_dominated_by(&load, 333));
    load.workers = 3;
    assert_true(load_is_dominated_by(&load, 200));
    assert_false(load_is_dominated_by(&load, 199));
    load.workers = 1;
    assert_false(load_is_dominated_by(&load, 1000));
}

TEST(files_are_paired_only_when_they_outnumber_the_cores)
{
    Load load = {.workers = 2, .pair_gain = 1.9, .bytes_left = 800, .sections_waiting = 7, .free_workers = 1};
    assert_true(load_wants_pairing(&load, 100));
    assert_false(load_wants_pairing(&load, 600));
    load.sections_waiting = 1;
    assert_false(load_wants_pairing(&load, 100));
    load.free_workers = 0;
    assert_true(load_wants_pairing(&load, 100));
    load.pair_gain = 1;
    assert_false(load_wants_pairing(&load, 100));
}

TEST(a_file_is_put_aside_only_for_one_that_would_end_last)
{
    Load load = {.workers = 2, .pair_gain = 1, .bytes_left = 1000 * MIB, .sections_waiting = 1};
    assert_true(load_wants_swap(&load, 100 * MIB, 500 * MIB));
    assert_false(load_wants_swap(&load, 100 * MIB, 400 * MIB));
    assert_false(load_wants_swap(&load, 499 * MIB, 500 * MIB));
    load.free_workers = 1;
    assert_false(load_wants_swap(&load, 100 * MIB, 500 * MIB));
}

TEST(a_large_file_among_small_ones_reads_furthest_ahead)
{
    ReadAheadBudget budget = {.bytes = 64 * MIB, .sections = 4, .longest = 130 * MIB, .together = 160 * MIB};
    assert_int_equal(load_read_ahead_share(&budget, 130 * MIB), 34 * MIB);
    assert_int_equal(load_read_ahead_share(&budget, 10 * MIB), 10 * MIB);
    /* A file whose pieces fail starts again as one section. */
    assert_int_equal(load_read_ahead_share(&budget, 1000 * MIB), 34 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_file_dominates_when_the_others_would_finish_first),
        CASE(files_are_paired_only_when_they_outnumber_the_cores),
        CASE(a_file_is_put_aside_only_for_one_that_would_end_last),
        CASE(a_large_file_among_small_ones_reads_furthest_ahead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
