/* TensorFlow's index, its table and Snappy, on seeded inputs. */
#include "support/table.h"
#include "support/unit.h"
#include "syntax/snappy.h"

enum { STORED, SNAPPY, MOST_BLOCKS = 4 };

static void put_header(Bytes *block, uint8_t oldest_reader)
{
    Bytes value = new_bytes();
    put(&value, (const uint8_t[]){0x08, 2, 0x1a, 4, 0x08, 1, 0x10, oldest_reader}, 8);
    put_row(block, "", 0, &value);
}

/* A vector of float32. */
static void put_entry(Bytes *block, const char *name, uint8_t elements, uint8_t shard, uint64_t length)
{
    Bytes value = new_bytes();
    put(&value, (const uint8_t[]){0x08, 1, 0x12, 4, 0x12, 2, 0x08, elements, 0x18, shard, 0x28}, 11);
    put_varint(&value, length);
    put_row(block, name, strlen(name), &value);
}

static void put_new_bytes(Bytes *packed, const uint8_t *bytes, size_t length)
{
    put_number(packed, length <= 60 ? (length - 1) << 2 : 61 << 2, 1);
    put_number(packed, length - 1, length <= 60 ? 0 : 2);
    put(packed, bytes, length);
}

static Bytes index_of(Bytes *blocks, size_t count, uint8_t compression)
{
    for (size_t i = 0; i < count; i++) {
        put_restarts(&blocks[i]);
        if (compression != SNAPPY)
            continue;
        Bytes packed = new_bytes();
        put_varint(&packed, blocks[i].length);
        put_new_bytes(&packed, blocks[i].data, blocks[i].length);
        blocks[i] = packed;
    }
    Bytes file = new_bytes();
    put_table(&file, blocks, count, compression);
    return file;
}

TEST(every_row_of_a_seeded_index_is_read)
{
    for (uint64_t round = 0, seed = 3; round < 100; round++) {
        Bytes blocks[MOST_BLOCKS] = {new_bytes(), new_bytes(), new_bytes(), new_bytes()};
        size_t count = 1 + (size_t)(random_next(&seed) % MOST_BLOCKS);
        uint64_t elements = 0;
        size_t tensors = 0;
        put_header(&blocks[0], 0);
        for (size_t i = 0; i < count; i++) {
            for (uint64_t rows = 1 + random_next(&seed) % 20; rows; rows--) {
                uint8_t size = (uint8_t)(1 + random_next(&seed) % 100);
                put_entry(&blocks[i], text_format(test_arena, "w%03zu", tensors++), size, size % 2, 4U * size);
                elements += size;
            }
        }
        const Inventory *inventory = assert_sound("net.index", index_of(blocks, count, round % 2 ? SNAPPY : STORED));
        assert_int_equal(inventory->elements, elements);
        size_t spans = 0;
        EACH (const Reference, reference, &inventory->references) {
            assert_true(word_in(reference->path, "net.data-00000-of-00002 net.data-00001-of-00002"));
            spans += reference->spans.count;
        }
        assert_int_equal(spans, tensors);
    }
}

TEST(no_changed_byte_of_a_block_goes_unnoticed)
{
    enum { FOOTER_BYTES = 48 };
    Bytes file = new_bytes();
    put_file(&file, FIXTURES "/frameworks/tensorflow/keras3.index");
    for (size_t at = 0; at < file.length - FOOTER_BYTES; at++) {
        file.data[at] ^= 0x10;
        Examined examined = examine(test_arena, (Approach){.path = "net.index"}, file.data, file.length);
        assert_true(!examined.inventory || examined.fault.kind == FAULT_CRC);
        file.data[at] ^= 0x10;
    }
}

static Bytes index_of_one(uint8_t oldest_reader, uint8_t shard, uint64_t length, uint8_t compression)
{
    Bytes block = new_bytes();
    put_header(&block, oldest_reader);
    put_entry(&block, "w", 2, shard, length);
    return index_of(&block, 1, compression);
}

TEST(an_entry_must_fit_its_shape_and_name_a_data_file)
{
    assert_damaged("net.index", index_of_one(0, 0, 9, STORED), FAULT_MALFORMED, "described wrongly");
    assert_damaged("net.index", index_of_one(0, 2, 8, STORED), FAULT_MALFORMED, "described wrongly");
}

TEST(what_is_not_known_is_not_checked)
{
    assert_non_null(strstr(assert_sound("net.index", index_of_one(2, 0, 8, STORED))->unread, "version 2"));
    assert_non_null(strstr(assert_sound("net.index", index_of_one(0, 0, 8, 7))->unread, "compressed"));
    assert_non_null(strstr(assert_sound("renamed", index_of_one(0, 0, 8, STORED))->unread, "PREFIX.index"));
}

static bool expands(Bytes packed, uint8_t *out, size_t length)
{
    MemorySource memory = memory_source(packed.data, packed.length);
    Fault fault = {0};
    Stream stream = stream_over(&memory.source, test_arena, &fault);
    return snappy_expand(&stream, out, length);
}

static void put_copy(Bytes *packed, Bytes *plain, uint64_t kind, uint64_t *seed)
{
    uint64_t distance = 1 + random_next(seed) % min_u64(plain->length, 2047);
    uint64_t length = kind == 1 ? 4 + random_next(seed) % 8 : 1 + random_next(seed) % 64;
    put_number(packed, kind == 1 ? distance >> 8 << 5 | (length - 4) << 2 | 1 : (length - 1) << 2 | kind, 1);
    put_number(packed, distance, kind == 3 ? 4 : (size_t)kind);
    for (uint64_t i = 0; i < length; i++)
        put_number(plain, plain->data[plain->length - distance], 1);
}

TEST(seeded_runs_of_snappy_expand_to_exactly_their_length)
{
    for (uint64_t round = 0, seed = 5; round < 100; round++) {
        Bytes packed = new_bytes();
        Bytes plain = new_bytes();
        for (size_t run = 0; run < 30; run++) {
            uint64_t kind = run ? random_next(&seed) % 4 : 0;
            size_t start = plain.length;
            for (uint64_t left = kind ? 0 : 1 + random_next(&seed) % 300; left; left--)
                put_number(&plain, random_next(&seed), 1);
            if (kind)
                put_copy(&packed, &plain, kind, &seed);
            else
                put_new_bytes(&packed, plain.data + start, plain.length - start);
        }
        uint8_t *out = arena_alloc(test_arena, plain.length + 1, 1);
        assert_true(expands(packed, out, plain.length));
        assert_memory_equal(out, plain.data, plain.length);
        assert_false(expands(packed, out, plain.length - 1) || expands(packed, out, plain.length + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_row_of_a_seeded_index_is_read),
        CASE(no_changed_byte_of_a_block_goes_unnoticed),
        CASE(an_entry_must_fit_its_shape_and_name_a_data_file),
        CASE(what_is_not_known_is_not_checked),
        CASE(seeded_runs_of_snappy_expand_to_exactly_their_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
