/* On a store that keeps each read waiting, reads are few and overlap, and the facts are the same. */
#include <errno.h>
#include <unistd.h>

#include "digest/sha256.h"
#include "names/classify.h"
#include "observe/read_files.h"
#include "store/memory.h"
#include "support/release.h"

enum { WAIT_IN_MICROSECONDS = 5000 };

static StoreType slow_type;
static int (*read_at_once)(const StoreFile *file, ByteRange range, uint8_t *buffer);
static atomic_size_t reads, in_flight, overlapped;
static _Atomic uint64_t bytes_read;
static uint64_t bad_offset;

static int read_slowly(const StoreFile *file, ByteRange range, uint8_t *buffer)
{
    reads++;
    bytes_read += range.length;
    overlapped += in_flight++ > 0;
    usleep(WAIT_IN_MICROSECONDS);
    in_flight--;
    return bad_offset && range.offset <= bad_offset && bad_offset < range_end(range)
               ? EIO
               : read_at_once(file, range, buffer);
}

static Job *read_all(const MemoryFile *files, size_t count, Options options)
{
    MemoryStore memory = memory_store(files, count);
    slow_type = *memory.store.type;
    read_at_once = slow_type.read;
    slow_type.read = read_slowly;
    memory.store.type = &slow_type;
    reads = overlapped = bytes_read = 0;

    Tree tree;
    tree_open_store(&tree, test_arena, &options, &memory.store);
    Job *jobs = NEW_ARRAY(test_arena, Job, count);
    Job **list = NEW_ARRAY(test_arena, Job *, count);
    for (size_t i = 0; i < count; i++) {
        jobs[i].file = (File){.path = files[i].path, .name = classify(files[i].path)};
        jobs[i].node = tree_resolve(&tree, files[i].path, false).node;
        list[i] = &jobs[i];
    }
    read_files(&tree, list, count);
    tree_close(&tree);
    assert_false(test_arena->failed);
    return jobs;
}

/* What a zip member's local header and its line in the directory have in common. */
static void put_member_fields(Bytes *zip, const char *name, Bytes data, uint32_t crc)
{
    put_number(zip, 20, 2);
    put_zeros(zip, 8);
    put_number(zip, crc, 4);
    put_number(zip, data.length, 4);
    put_number(zip, data.length, 4);
    put_number(zip, strlen(name), 4);
}

/* Each array has a header of its own to read, as well as the zip's. Each ends in a NaN. */
static MemoryFile make_npz(size_t arrays, size_t elements)
{
    Bytes array = new_bytes();
    put(&array, LITERAL("\x93NUMPY\1\0\x76\0"));
    put_text(&array,
             FORMAT("%-117s\n", FORMAT("{'descr': '<f4', 'fortran_order': False, 'shape': (%zu,), }", elements)));
    put_zeros(&array, 4 * elements - 4);
    put_number(&array, UINT32_MAX, 4);
    uint32_t crc = (uint32_t)crc32(0, array.data, (uInt)array.length);

    Bytes zip = new_bytes();
    Bytes directory = new_bytes();
    for (size_t i = 0; i < arrays; i++) {
        const char *name = FORMAT("layers.%zu.weight.npy", i);
        put(&directory, LITERAL("PK\1\2\x14\0"));
        put_member_fields(&directory, name, array, crc);
        put_zeros(&directory, 10);
        put_number(&directory, zip.length, 4);
        put_text(&directory, name);
        put_text(&zip, "PK\3\4");
        put_member_fields(&zip, name, array, crc);
        put_text(&zip, name);
        put(&zip, array.data, array.length);
    }
    size_t directory_offset = zip.length;
    put(&zip, directory.data, directory.length);
    put(&zip, LITERAL("PK\5\6\0\0\0\0"));
    put_number(&zip, arrays << 16 | arrays, 4);
    put_number(&zip, directory.length, 4);
    put_number(&zip, directory_offset, 6);
    return (MemoryFile){"model.npz", zip.data, zip.length, NULL};
}

static void assert_read_rightly(const Job *job, const MemoryFile *file, size_t tensors, Mode mode)
{
    assert_int_equal(job->file.presence, PRESENCE_READ);
    assert_null(job->file.damage);
    assert_int_equal(job->file.inventory->tensors.count, tensors);
    if (mode == MODE_QUICK)
        return;
    Digest digest = sha256_of(file->bytes, file->size);
    assert_true(digest_equal(&job->file.found.sha256, &digest));
    for (size_t i = 0; i < tensors; i++)
        assert_tally(job->file.inventory->tensors.items[i]->tally, 1, 0, true);
}

TEST(a_thousand_tensors_in_65_megabytes_take_few_round_trips)
{
    MemoryFile file = make_npz(1000, 16250);
    for (Mode mode = MODE_FULL; mode <= MODE_QUICK; mode++) {
        assert_read_rightly(read_all(&file, 1, (Options){.mode = mode, .jobs = 2}), &file, 1000, mode);
        print_message("%zu reads, %zu of them beside another\n", (size_t)reads, (size_t)overlapped);
        assert_in_range(reads, 1, 150);
        assert_true(overlapped > 0);
    }
}

TEST(headers_that_lie_far_apart_are_read_together_and_without_what_is_between)
{
    MemoryFile file = make_npz(24, 250000);
    assert_read_rightly(read_all(&file, 1, (Options){.mode = MODE_QUICK, .jobs = 1}), &file, 24, MODE_QUICK);
    assert_true(overlapped > 0 && reads < 40 && bytes_read < file.size / 20);
}

TEST(an_error_in_a_read_ahead_or_a_batch_is_the_file_s)
{
    MemoryFile file = make_npz(200, 16250);
    for (Mode mode = MODE_FULL; mode <= MODE_QUICK; mode++) {
        /* The header of the last array but one is in a batch, and the bytes before it are only read ahead. */
        const uint8_t *header = memmem(file.bytes, file.size, LITERAL("layers.198.weight"));
        bad_offset = (uint64_t)(header - file.bytes) - (mode == MODE_FULL ? 6000000 : 0);
        assert_int_equal(read_all(&file, 1, (Options){.mode = mode, .jobs = 2})->file.presence, PRESENCE_UNREADABLE);
    }
    bad_offset = 0;
}

TEST(small_files_wait_side_by_side)
{
    MemoryFile files[100];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        files[i] = make_npz(2, 10 + i);
        files[i].path = FORMAT("%03zu.npz", i);
    }
    const Job *jobs = read_all(files, COUNT_OF(files), (Options){0});
    assert_true(reads == COUNT_OF(files) && overlapped > 0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_read_rightly(&jobs[i], &files[i], 2, MODE_FULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_thousand_tensors_in_65_megabytes_take_few_round_trips),
        CASE(headers_that_lie_far_apart_are_read_together_and_without_what_is_between),
        CASE(an_error_in_a_read_ahead_or_a_batch_is_the_file_s),
        CASE(small_files_wait_side_by_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
