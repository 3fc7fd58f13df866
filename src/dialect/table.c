/* CSV and TSV, as spreadsheets save them. Each row becomes a record, and is paired like one of a home-made manifest. */
#include "base/path.h"
#include "dialect/home_made.h"
#include "dialect/sizes.h"
#include "names/classify.h"
#include "syntax/delimited.h"
#include "syntax/encoding.h"

enum { MOST_TITLE_ROWS = 32 };

typedef struct {
    RowReader rows; /* at the first row of data */
    Strings keys;   /* normalised, by column; "" for one that means nothing */
    bool has_header;
} TableShape;

static bool has_table_ending(const char *path)
{
    return word_in_nocase(path_extension(path), "csv tsv");
}

/* Spreadsheets are kept from taking a digest for a number by ="..." or an apostrophe. */
static const char *without_text_marks(Arena *arena, const char *cell)
{
    size_t length = strlen(cell);
    if (length > 2 && starts_with(cell, "=\"") && cell[length - 1] == '"')
        return text_copy(arena, cell + 2, length - 3);
    return *cell == '\'' && digest_spelt(cell + 1, NULL).is_whole ? cell + 1 : cell;
}

static bool is_digest_cell(Arena *arena, const char *cell)
{
    return digest_spelt(without_text_marks(arena, cell), NULL).is_whole;
}

static bool is_file_key(const char *key)
{
    return word_in(key, "file filename file_name");
}

static bool read_header(Arena *arena, const DelimitedRow *row, Strings *keys)
{
    bool has_digests = false;
    bool has_sizes = false;
    bool has_files = false;
    size_t path_column = row->cells.count;
    for (size_t i = 0; i < row->cells.count; i++) {
        const char *cell = row->cells.items[i];
        Key key = key_normalised(cell + (*cell == '#'));
        Key subject;
        if (is_digest_cell(arena, cell))
            return false;
        has_digests |= guess_digest_key(key.text).is_digest && !strchr(cell, '.');
        has_sizes |= is_size_key(key.text, &subject);
        has_files |= is_file_key(key.text);
        path_column = word_in(key.text, "path relative_path file_path filepath") ? i : path_column;
        PUSH(arena, keys, text_clone(arena, key.text));
    }
    /* In a table of files, a path needs no extension to be one. */
    bool has_paths = path_column < keys->count;
    if (has_paths && !has_files)
        keys->items[path_column] = "file";
    return keys->count > 1 && (has_digests || (has_sizes && (has_files || has_paths)));
}

/* With no header, or one in other words, a row of one file and its digests shows which column is which. */
static bool infer_header(Arena *arena, const DelimitedRow *row, Strings *keys)
{
    size_t files = 0;
    size_t digests = 0;
    for (size_t i = 0; i < row->cells.count; i++) {
        bool is_digest = is_digest_cell(arena, row->cells.items[i]);
        bool is_file = !is_digest && file_likeness(row->cells.items[i]) >= LOOKS_LIKE_A_FILE;
        digests += is_digest;
        files += is_file;
        PUSH(arena, keys, is_digest ? "checksum" : is_file ? "file" : "");
    }
    return digests && files == 1;
}

/* A title may pass for a header ("Digests, SHA-256"), so it is the last one above the first digest. */
static bool find_shape_with(Arena *arena, RowReader rows, size_t most_titles, TableShape *shape)
{
    *shape = (TableShape){0};
    DelimitedRow row;
    for (size_t count = 0; count <= most_titles; count++) {
        RowReader before = rows;
        Strings keys = {0};
        if (!read_row(arena, &rows, &row, &(Fault){0}))
            break;
        if (read_header(arena, &row, &keys)) {
            *shape = (TableShape){rows, keys, true};
            continue;
        }
        keys = (Strings){0};
        if (!infer_header(arena, &row, &keys))
            continue;
        if (!shape->has_header)
            *shape = (TableShape){before, keys, false};
        break;
    }
    return shape->keys.count > 0;
}

static bool find_shape(Arena *arena, const char *path, const char *text, TableShape *shape)
{
    bool is_named = has_table_ending(path);
    for (const char *delimiter = is_named ? "\t;,|" : "\t;,"; *delimiter; delimiter++)
        if (find_shape_with(arena, (RowReader){.text = text, .delimiter = *delimiter}, is_named ? MOST_TITLE_ROWS : 0,
                            shape))
            return true;
    return false;
}

static bool bid_on_text(const char *path, const TextFile *file)
{
    if (has_table_ending(path))
        return !file->may_be_json;
    if (file->may_be_json || file->wrapping || *file->text == '#' || name_has(classify(path), NAME_CONFIG_ENDING) ||
        (*path_extension(path) && !word_in_nocase(path_extension(path), "txt tab")))
        return false;
    Arena scratch = {0};
    TableShape shape;
    /* Without memory to tell, the load fails for the same lack. */
    bool is_table = find_shape(&scratch, path, file->text, &shape) || scratch.failed;
    arena_free(&scratch);
    return is_table;
}

/* The length of a mark between groups of digits: 1,234 1.234 1'234 and 1 234 with any kind of space. */
static size_t group_mark_at(const char *text)
{
    static const char *const marks[] = {",",           ".", "'", " ", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89",
                                        "\xe2\x80\x99"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (starts_with(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

/* The digits of a whole number as a locale writes it, or NULL: 1.23457E+11 has lost some. */
static const char *plain_digits(Arena *arena, const char *cell)
{
    char *digits = arena_alloc(arena, strlen(cell) + 1, 1);
    size_t length = 0;
    for (size_t mark = 0; digits; mark = group_mark_at(cell)) {
        size_t run = strspn(cell + mark, "0123456789");
        /* India groups by two, except for the last three. */
        bool is_group = run == 3 || (run == 2 && cell[mark + run] == *cell);
        if (!run || (length && !is_group))
            break;
        memcpy(digits + length, cell + mark, run);
        length += run;
        cell += mark + run;
    }
    if (*cell == '.' || *cell == ',')
        cell += 1 + strspn(cell + 1, "0");
    cell += strspn(cell, " ");
    return length && (!*cell || word_in_nocase(cell, "b byte bytes")) ? digits : NULL;
}

typedef struct {
    Loader *loader;
    TableShape shape;
    DocItems records;
    size_t inexact_sizes;
} TableLoad;

static bool add_record(TableLoad *load, Arena *scratch, const DelimitedRow *row)
{
    Arena *arena = load->loader->arena;
    const Strings *keys = &load->shape.keys;
    DocItems items = {0};
    bool is_about_a_file = false;
    size_t inexact_sizes = 0;
    for (size_t i = 0; i < row->cells.count || i < keys->count; i++) {
        const char *key = i < keys->count ? keys->items[i] : "";
        const char *cell = i < row->cells.count ? without_text_marks(scratch, row->cells.items[i]) : "";
        bool is_digest = is_digest_cell(scratch, cell);
        if (is_digest && i >= keys->count)
            return fail_at(load->loader->fault, row->line,
                           "a digest lies beyond the last column; quote a name that holds the delimiter");
        Key subject;
        if (*cell && is_size_key(key, &subject)) {
            cell = plain_digits(scratch, cell);
            inexact_sizes += !cell;
        }
        is_about_a_file |= is_digest || file_likeness(cell) >= LOOKS_LIKE_A_FILE;
        if (cell && (*key || is_digest))
            PUSH(scratch, &items, (DocItem){key, doc_scalar(arena, DOC_TEXT, text_clone(arena, cell), row->line)});
    }
    /* Totals, notes and repeated headers are not. */
    if (!is_about_a_file || *row->cells.items[0] == '#')
        return true;
    load->inexact_sizes += inexact_sizes;
    const Doc *record = arena->failed ? NULL : doc_container(arena, DOC_MAP, items.items, items.count, row->line);
    return record && PUSH(arena, &load->records, (DocItem){NULL, record});
}

static bool read_records(TableLoad *load)
{
    Loader *loader = load->loader;
    for (bool has_row = true; has_row;) {
        Arena scratch = {0};
        DelimitedRow row;
        has_row = read_row(&scratch, &load->shape.rows, &row, loader->fault) && add_record(load, &scratch, &row);
        /* A short row is filled up, which is work too. */
        load->shape.rows.cells_read += load->shape.keys.count - min_u64(load->shape.keys.count, row.cells.count);
        arena_discard(&scratch, loader->arena);
    }
    if (!loader->fault->kind)
        loader->doc = doc_container(loader->arena, DOC_LIST, load->records.items, load->records.count, 1);
    return loader->doc != NULL;
}

static bool load(Loader *loader)
{
    TableLoad load = {.loader = loader};
    const char *text = utf8_or_windows_1252(loader->arena, loader->file->text, loader->fault);
    if (!text)
        return false;
    if (!find_shape(loader->arena, loader->manifest->path, text, &load.shape))
        return loader_lacks_digests(loader,
                                    "the table has no columns of files and their digests, such as file and sha256");
    if (!read_records(&load) || !pair_digests_with_files(loader, loader->doc))
        return false;
    if (load.inexact_sizes)
        loader_leave_unchecked(
            loader,
            text_format(loader->arena, "%s size%s", show_grouped(load.inexact_sizes).text, plural(load.inexact_sizes)),
            "rounded, or not a number of bytes", 0);
    return loader->manifest->entries.count ||
           loader_lacks_digests(loader, "no row of the table pairs a digest with a file's name");
}

static const ManifestName names[] = {
    {"*manifest.csv *manifest.tsv *checksums.csv *checksums.tsv *hashes.csv *hashes.tsv *sha256.csv *sha256.tsv "
     "*sha256sums.csv *sha256sums.tsv",
     RANK_TABLE},
    {"files.csv files.tsv models.csv models.tsv checkpoints.csv checkpoints.tsv *inventory.csv *inventory.tsv",
     RANK_POSSIBLE},
    {0},
};

const Dialect dialect_table = {
    .name = "table",
    .traits = {.root_rule = ROOT_MAYBE_ABOVE},
    .found_as = names,
    .bid_on_text = bid_on_text,
    .load = load,
};
