#include "dialect/dialect.h"
#include "support/unit.h"

/* In the YAML, `$1` stands for a digest of 64 `a`, `$2` for one of `b`, and so on. */
static const Manifest *load(const char *yaml)
{
    Bytes text = new_bytes();
    for (const char *at = yaml; *at; at++) {
        if (*at == '$')
            put_times(&text, (char[]){(char)('a' + *++at - '1'), '\0'}, DIGEST_DIGITS);
        else
            put_text(&text, (char[]){*at, '\0'});
    }
    return manifest_load(test_arena, "manifest.yaml", text.data, text.length, &(Fault){0});
}

/* Such as "a.pt=1 [folder]b.pt=2", or "" where nothing is paired. */
static const char *pairs(const char *yaml)
{
    const Manifest *manifest = load(yaml);
    const char *shown = "";
    for (size_t i = 0; manifest && i < manifest->entries.count; i++) {
        const Entry *entry = manifest->entries.items[i];
        for (size_t j = 0; j < entry->files.count; j++) {
            const FileClaim *claim = &entry->files.items[j];
            const char *folder = claim->folder ? text_format(test_arena, "[%s]", claim->folder) : "";
            shown = text_format(test_arena, "%s%s%s%s=%d", shown, *shown ? " " : "", folder, claim->path,
                                show_digest(&claim->digest).text[0] - 'a' + 1);
        }
    }
    return shown;
}

#define assert_pairs(yaml, expected) assert_string_equal(pairs(yaml), expected)
#define assert_unpaired(yaml) assert_pairs(yaml, "")

TEST(a_digest_pairs_with_the_file_beside_or_above_it)
{
    assert_pairs("[{fileName: a.pt, SHA-256: $1}, {name: plot.png, hash: $2}]", "a.pt=1 plot.png=2");
    assert_pairs("{a.pt: $1, b.pt: {sha256: $2}}", "a.pt=1 b.pt=2");
    assert_pairs("{model: a.onnx, vocab: words.txt, sha256: $1}", "a.onnx=1");
    assert_unpaired("{encoder: a.onnx, decoder: b.onnx, sha256: $1}");
}

TEST(a_subject_finds_the_file_of_its_kind)
{
    assert_pairs("{head_artifact: a.pt, head_sha256: $1}", "a.pt=1");
    assert_pairs("{file: a.tar.gz, archive_sha256: $1}", "a.tar.gz=1");
    assert_pairs("{weights: a.pt, scaler: b.pkl, model_sha256: $1}", "a.pt=1");
    assert_unpaired("{onnx_file: a.onnx, checkpoint_sha256: $1}");
    assert_unpaired("{source: a.pt, source_sha256: $1}");
}

TEST(what_goes_with_a_model_does_not_take_its_digest)
{
    assert_pairs("{scaler: a.pkl, model_sha256: $1, b.txt: $2}", "b.txt=2");
    assert_unpaired("{path: models/tagger, vocab_path: words.txt, sha256: $1}");
    assert_unpaired("{name: tagger, training_data: rows.csv, sha256: $1}");
}

TEST(a_pin_belongs_to_the_record_around_it)
{
    const char *yaml = "{file: a.pt, pinned: {sha256: $1, bytes: 12}}";
    assert_pairs(yaml, "a.pt=1");
    assert_int_equal(load(yaml)->entries.items[0]->files.items[0].bytes.value, 12);
    assert_pairs("{file: a.pt, sha256: $1, pinned: {sha256: $2}}", "a.pt=1");
    assert_unpaired("{file: a.pt, dataset: {sha256: $1}}");
}

TEST(a_checksum_record_keeps_the_file_that_it_names)
{
    assert_pairs("{file: a.pt, checksum: {sha256: $1}}", "a.pt=1");
    assert_pairs("{file: a.pt, checksum: {file: b.pt, sha256: $1}}", "b.pt=1");
    assert_pairs("{file: a.pt, checksum: {name: sha256, algorithm: sha256, value: $1}}", "a.pt=1");
}

TEST(tables_are_joined_by_their_labels)
{
    assert_pairs("{files: {net: a.pt, words: b.txt}, sha256: {words: $2, net: $1}}", "b.txt=2 a.pt=1");
    assert_pairs("{served_paths: {net: a.pt}, served_file_sha256: {net: $1}}", "a.pt=1");
    assert_pairs("{net_path: a.pt, checksums: {net: $1}}", "a.pt=1");
    assert_unpaired("{files: {net: a.pt}, tensor_hashes: {net: $1}}");
    assert_unpaired("{files: {net: a.pt}, source_file_sha256: {net: $1}}");
    assert_unpaired("{config_files: {net: a.yaml}, sha256: {net: $1}}");
    assert_unpaired("{torch_files: {net: a.pt}, onnx_files: {net: a.onnx}, sha256: {net: $1}}");
    assert_unpaired("{algorithm: blake3, files: {net: a.pt}, hashes: {net: $1}}");
}

TEST(a_lone_digest_may_be_that_of_the_archive)
{
    assert_unpaired("{file: a.onnx, url: 'https://example.org/a.zip?raw=1', sha256: $1}");
    assert_pairs("{file: a.zip, url: 'https://example.org/a.zip', sha256: $1}", "a.zip=1");
    assert_pairs("{file: a.onnx, archive: a.zip, sha256: $1, archive_sha256: $2}", "a.onnx=1 a.zip=2");
}

TEST(folders_and_variants_are_not_files)
{
    assert_unpaired("{path: a.mlpackage, sha256: $1}");
    assert_unpaired("{path: runs/net.best, type: directory, sha256: $1}");
    assert_unpaired("{small.en: {sha256: $1}, net.v2: {sha256: $2}, net.q4_0: $3, net.fp16: $4}");
}

TEST(a_folder_is_suggested_by_the_record_around)
{
    assert_pairs("{weights_dir: out, files: [{name: a.pt, sha256: $1}]}", "[out]a.pt=1");
    assert_pairs("{weights_dir: ../out, files: [{name: a.pt, sha256: $1}]}", "a.pt=1");
}

TEST(namesakes_are_told_apart_by_their_labels)
{
    assert_pairs("{s: {files: {a.pt: $1}}, m: {files: {a.pt: $2}}, l: {files: {a.pt: $1}}}",
                 "[s]a.pt=1 [m]a.pt=2 [l]a.pt=1");
    assert_pairs("runs: [{id: x, file: a.pt, sha256: $1}, {id: y, file: a.pt, sha256: $2}]", "[x]a.pt=1 [y]a.pt=2");
    assert_pairs("{best: {file: a.pt, sha256: $1}, last: {file: a.pt, sha256: $1}}", "a.pt=1");
    assert_pairs("[{file: a.pt, sha256: $1}, {file: a.pt, sha256: $2}]", "a.pt=1 a.pt=2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_digest_pairs_with_the_file_beside_or_above_it), CASE(a_subject_finds_the_file_of_its_kind),
        CASE(what_goes_with_a_model_does_not_take_its_digest), CASE(a_pin_belongs_to_the_record_around_it),
        CASE(a_checksum_record_keeps_the_file_that_it_names),  CASE(tables_are_joined_by_their_labels),
        CASE(a_lone_digest_may_be_that_of_the_archive),        CASE(folders_and_variants_are_not_files),
        CASE(a_folder_is_suggested_by_the_record_around),      CASE(namesakes_are_told_apart_by_their_labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
