#include "support/unit.h"
#include "syntax/zip.h"

enum { CRC_AT = 16, STORED_LENGTH_AT = 20, LENGTH_AT = 24, OFFSET_AT = 42, CENTRAL_BYTES = 46, END_BYTES = 22 };

static const Member pair[] = {{"a", LITERAL("first"), false}, {"b", LITERAL("second second second"), true}};

static Bytes zip_of(const Member *members, size_t count, bool zip64)
{
    Bytes bytes = new_bytes();
    put_zip(&bytes, members, count, zip64);
    return bytes;
}

static uint8_t *find_record(Bytes bytes, const char *signature)
{
    uint8_t *record = memmem(bytes.data, bytes.length, signature, 4);
    REQUIRE(record);
    return record;
}

static void assert_refused(Bytes bytes, FaultKind kind, const char *words)
{
    Fault fault = {0};
    MemorySource memory = memory_source(bytes.data, bytes.length);
    Stream stream = stream_over(&memory.source, test_arena, &fault);
    Zip zip = {0};
    assert_false(zip_read_directory(&stream, &zip) && zip_locate_members(&stream, &zip));
    assert_fault(&fault, kind, words);
}

TEST(members_are_read_back_with_and_without_zip64)
{
    for (int zip64 = 0; zip64 < 2; zip64++) {
        Bytes bytes = zip_of(pair, 2, zip64);
        bytes.data[bytes.length - 2] = 7;
        put_text(&bytes, "comment");
        MemorySource memory = memory_source(bytes.data, bytes.length);
        Stream stream = stream_over(&memory.source, test_arena, &(Fault){0});
        Zip zip = {0};
        assert_true(zip_read_directory(&stream, &zip) && zip_locate_members(&stream, &zip));
        for (size_t i = 0; i < 2; i++) {
            const ZipMember *member = zip_find(&zip, test_arena, i ? "B" : "a");
            assert_true(stream_enter(&stream, member->data));
            assert_string_equal(stream_text(&stream, test_arena, member->data.length), (const char *)pair[i].data);
        }
        assert_null(zip_find(&zip, test_arena, "c"));
    }
}

/* A file with a hole of zeros, so that offsets pass 4 GiB without the bytes being there. */
typedef struct {
    Source source;
    Bytes bytes;
    uint64_t hole_at, hole_length;
} Sparse;

static bool read_sparse(Source *source, uint64_t offset, void *buffer, size_t length, Fault *fault)
{
    (void)fault;
    const Sparse *sparse = (const Sparse *)source;
    for (uint8_t *out = buffer; length--; offset++) {
        bool is_after = offset >= sparse->hole_at + sparse->hole_length;
        *out++ = is_after                   ? sparse->bytes.data[offset - sparse->hole_length]
                 : offset < sparse->hole_at ? sparse->bytes.data[offset]
                                            : 0;
    }
    return true;
}

TEST(sizes_and_offsets_past_4_gib)
{
    const uint64_t hole = UINT64_C(5) << 32;
    Bytes bytes = zip_of(pair, 2, true);
    uint8_t *first = find_record(bytes, "PK\1\2") + CENTRAL_BYTES + 1 + 4;
    uint8_t *second = first + 24;
    /* The hole lengthens the first member, and moves all that follows it. */
    first[4] = first[12] = 5;
    find_record(bytes, "PK\6\6")[48 + 4] = find_record(bytes, "PK\6\7")[8 + 4] = 5;
    /* Of the second only the offset overflows, so it comes first in its field. */
    uint8_t *field = second + CENTRAL_BYTES + 1 + 4;
    memcpy(second + LENGTH_AT, field, 4);
    memcpy(second + STORED_LENGTH_AT, field + 8, 4);
    memcpy(field, field + 16, 8);
    field[4] = 5;

    Sparse sparse = {{bytes.length + hole, read_sparse, NULL}, bytes, 38, hole};
    Stream stream = stream_over(&sparse.source, test_arena, &(Fault){0});
    Zip zip = {0};
    assert_true(zip_read_directory(&stream, &zip) && zip_locate_members(&stream, &zip));
    assert_int_equal(zip_find(&zip, test_arena, "a")->data.length, hole + 5);
    Region data = zip_find(&zip, test_arena, "b")->data;
    assert_int_equal(data.offset, hole + 36 + 5 + 36);
    assert_true(stream_enter(&stream, data));
    assert_string_equal(stream_text(&stream, test_arena, data.length), "second second second");
}

TEST(duplicates_are_refused_in_any_case)
{
    const Member members[] = {{"x/data.pkl", LITERAL("N."), false}, {"x/DATA.PKL", LITERAL("N."), false}};
    assert_refused(zip_of(members, 2, false), FAULT_MALFORMED, "twice");
}

TEST(a_damaged_directory_record)
{
    static const struct {
        size_t at;
        uint8_t value;
        const char *words;
    } cases[] = {
        {3, 0, "directory is damaged"},
        {8, 1, "encrypted"},
        {10, 12, "another method"},
        {LENGTH_AT, 6, "impossible size"},
        {OFFSET_AT, 1, "no header"},
        {CENTRAL_BYTES, 0, "NUL"},
        {CENTRAL_BYTES + 1 + OFFSET_AT, 40, "overlaps"},
        {CENTRAL_BYTES + 1 + STORED_LENGTH_AT, 99, "impossible size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bytes bytes = zip_of(pair, 2, false);
        find_record(bytes, "PK\1\2")[cases[i].at] = cases[i].value;
        assert_refused(bytes, FAULT_MALFORMED, cases[i].words);
    }
}

TEST(a_damaged_end)
{
    Bytes bytes = zip_of(pair, 2, false);
    put_text(&bytes, "x");
    assert_refused(bytes, FAULT_TRAILING, "1 more byte");
    bytes.length -= 2;
    assert_refused(bytes, FAULT_TRUNCATED, "no end record");
    bytes.length++;
    find_record(bytes, "PK\5\6")[10] = 3;
    assert_refused(bytes, FAULT_MALFORMED, "does not fit");
    find_record(bytes, "PK\5\6")[10] = 1;
    assert_refused(bytes, FAULT_MALFORMED, "longer than its count");
    bytes = zip_of(pair, 2, true);
    find_record(bytes, "PK\6\7")[8]--;
    assert_refused(bytes, FAULT_MALFORMED, "zip64 end record");
}

TEST(an_archive_appended_to_itself)
{
    for (int zip64 = 0; zip64 < 2; zip64++) {
        Bytes once = zip_of(pair, 2, zip64);
        Bytes twice = zip_of(pair, 2, zip64);
        put(&twice, once.data, once.length);
        assert_refused(twice, FAULT_TRAILING, "were two files joined?");
    }
}

TEST(python_tells_cases_apart_and_knows_more_methods)
{
    const Member members[] = {{"x", LITERAL("1"), false}, {"X", LITERAL("22"), false}};
    Bytes bytes = zip_of(members, 2, false);
    Fault fault = {0};
    MemorySource memory = memory_source(bytes.data, bytes.length);
    Stream stream = stream_over(&memory.source, test_arena, &fault);
    Zip zip = {.rules = ZIP_FOR_PYTHON};
    assert_true(zip_read_directory(&stream, &zip) && zip_locate_members(&stream, &zip));
    assert_int_equal(zip_find(&zip, test_arena, "x")->data.length, 1);
    assert_int_equal(zip_find(&zip, test_arena, "X")->data.length, 2);
    find_record(bytes, "PK\1\2")[10] = 12;
    zip = (Zip){.rules = ZIP_FOR_PYTHON};
    assert_false(zip_read_directory(&stream, &zip) && zip_locate_members(&stream, &zip));
    assert_fault(&fault, FAULT_UNSUPPORTED, "another method");
}

TEST(a_member_that_claims_to_inflate_without_end)
{
    Bytes bytes = zip_of(pair + 1, 1, false);
    find_record(bytes, "PK\1\2")[LENGTH_AT + 3] = 0x41;
    assert_refused(bytes, FAULT_LIMIT, "inflated size");
}

TEST(too_many_members_are_refused_before_any_is_read)
{
    Bytes bytes = zip_of(pair, 0, true);
    /* 2^21 members, in a directory of 2^27 bytes. */
    bytes.data[32 + 2] = 0x20;
    bytes.data[40 + 3] = find_record(bytes, "PK\6\7")[8 + 3] = 8;
    Sparse sparse = {{bytes.length + (1 << 27), read_sparse, NULL}, bytes, 0, 1 << 27};
    Fault fault = {0};
    Stream stream = stream_over(&sparse.source, test_arena, &fault);
    assert_false(zip_read_directory(&stream, &(Zip){0}));
    assert_fault(&fault, FAULT_LIMIT, "zip member count");
}

TEST(the_pass_checks_crcs_and_deflate_streams)
{
    const Member members[] = {{"a/data.pkl", LITERAL("\x80\2}."), false},
                              {"a/version", LITERAL("3"), false},
                              {"a/notes", LITERAL("some notes"), true}};
    Bytes bytes = zip_of(members, 3, false);
    assert_false(assert_sound("a.pt", bytes)->lacks_crc);
    uint8_t *crc = find_record(bytes, "PK\1\2") + CRC_AT;
    crc[0] ^= 1;
    assert_damaged("a.pt", bytes, FAULT_CRC, "a/data.pkl");
    memset(crc, 0, 4);
    assert_true(assert_sound("a.pt", bytes)->lacks_crc);
    uint8_t *last = bytes.data + bytes.length - END_BYTES - strlen("a/notes") - CENTRAL_BYTES;
    last[LENGTH_AT]++;
    assert_damaged("a.pt", bytes, FAULT_MALFORMED, "compressed data of a/notes");
    last[LENGTH_AT] -= 2;
    assert_damaged("a.pt", bytes, FAULT_MALFORMED, "compressed data of a/notes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(members_are_read_back_with_and_without_zip64),
        CASE(sizes_and_offsets_past_4_gib),
        CASE(duplicates_are_refused_in_any_case),
        CASE(a_damaged_directory_record),
        CASE(a_damaged_end),
        CASE(an_archive_appended_to_itself),
        CASE(python_tells_cases_apart_and_knows_more_methods),
        CASE(a_member_that_claims_to_inflate_without_end),
        CASE(too_many_members_are_refused_before_any_is_read),
        CASE(the_pass_checks_crcs_and_deflate_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
