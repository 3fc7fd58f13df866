#include "dialect/dialect.h"
#include "support/unit.h"
#include "syntax/delimited.h"

enum { ROUNDS = 500, MOST_ROWS = 6, MOST_COLUMNS = 5, MOST_PIECES = 6 };

/* It neither starts nor ends with a blank, which a reader drops. */
static const char *random_cell(uint64_t *seed)
{
    static const char *const pieces[] = {"a", "7", ",", ";", "\t", "\"", "\n", " ", "\xc3\xa0", "'"};
    Bytes cell = new_bytes();
    put_text(&cell, random_next(seed) % 4 ? "x" : "\"");
    for (uint64_t count = random_next(seed) % MOST_PIECES; count; count--)
        put_text(&cell, pieces[random_next(seed) % COUNT_OF(pieces)]);
    put_text(&cell, random_next(seed) % 4 ? "y" : "\xc3\xa0");
    return (const char *)cell.data;
}

static void put_cell(Bytes *text, const char *cell, char delimiter, bool always_quotes)
{
    bool is_quoted = always_quotes || strpbrk(cell, "\"\n") || strchr(cell, delimiter);
    put_text(text, is_quoted ? "\"" : "");
    for (const char *at = cell; *at; at++)
        put_times(text, (char[]){*at, '\0'}, *at == '"' ? 2 : 1);
    put_text(text, is_quoted ? "\"" : "");
}

static uint32_t count_lines(const Bytes *text)
{
    uint32_t lines = 1;
    for (size_t i = 0; i < text->length; i++)
        lines += text->data[i] == '\n';
    return lines;
}

TEST(what_is_written_is_read_back)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        char delimiter = ",;\t"[random_next(&seed) % 3];
        size_t rows = 1 + random_next(&seed) % MOST_ROWS;
        size_t columns = 1 + random_next(&seed) % MOST_COLUMNS;
        const char *cells[MOST_ROWS][MOST_COLUMNS] = {{0}};
        uint32_t lines[MOST_ROWS] = {0};
        Bytes text = new_bytes();
        for (size_t row = 0; row < rows; row++) {
            put_times(&text, "\n", (row > 0) + random_next(&seed) % 2);
            lines[row] = count_lines(&text);
            for (size_t column = 0; column < columns; column++) {
                cells[row][column] = random_cell(&seed);
                put_times(&text, (char[]){delimiter, '\0'}, column > 0);
                put_cell(&text, cells[row][column], delimiter, random_next(&seed) % 2);
            }
        }
        RowReader reader = {.text = (const char *)text.data, .delimiter = delimiter};
        Fault fault = {0};
        DelimitedRow read;
        for (size_t row = 0; row < rows; row++) {
            assert_true(read_row(test_arena, &reader, &read, &fault));
            assert_int_equal(read.line, lines[row]);
            assert_int_equal(read.cells.count, columns);
            for (size_t column = 0; column < columns; column++)
                assert_string_equal(read.cells.items[column], cells[row][column]);
        }
        assert_false(read_row(test_arena, &reader, &read, &fault));
        assert_int_equal(fault.kind, FAULT_NONE);
    }
}

static void put_row(Bytes *text, const char *const cells[4], size_t first, char delimiter, uint64_t *seed)
{
    for (size_t i = 0; i < 4; i++) {
        put_cell(text, cells[(first + i) % 4], delimiter, random_next(seed) % 2);
        put_text(text, i < 3 ? (char[]){delimiter, '\0'} : "\r\n");
    }
}

TEST(no_order_of_columns_and_no_note_changes_the_claims)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t seed = round;
        char delimiter = ",;\t"[random_next(&seed) % 3];
        size_t first = random_next(&seed) % 4;
        size_t rows = 1 + random_next(&seed) % MOST_ROWS;
        Bytes text = new_bytes();
        put_row(&text, (const char *const[]){"Path", "Note", "SHA-256", "Bytes"}, first, delimiter, &seed);
        for (size_t row = 1; row <= rows; row++) {
            const char *cells[] = {text_format(test_arena, "a, b; %zu.pt", row), random_cell(&seed),
                                   text_format(test_arena, "%062d%02zx", 0, row),
                                   text_clone(test_arena, show_grouped(row * 1001).text)};
            put_row(&text, cells, first, delimiter, &seed);
        }
        const Manifest *manifest = manifest_load(test_arena, "manifest.csv", text.data, text.length, &(Fault){0});
        assert_int_equal(manifest ? manifest->entries.count : 0, rows);
        for (size_t row = 1; manifest && row <= rows; row++) {
            const FileClaim *claim = manifest->entries.items[row - 1]->files.items;
            assert_string_equal(claim->path, text_format(test_arena, "a, b; %zu.pt", row));
            assert_int_equal(claim->digest.bytes[DIGEST_BYTES - 1], row);
            assert_int_equal(claim->bytes.value, row * 1001);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(what_is_written_is_read_back),
        CASE(no_order_of_columns_and_no_note_changes_the_claims),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
