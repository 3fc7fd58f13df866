/* The readers against what PyTorch, NumPy and the others say that the fixtures hold. */
#include "format/format.h"
#include "model/statement.h"
#include "support/unit.h"
#include "syntax/json.h"

static Bytes fixture(const char *path)
{
    Bytes bytes = new_bytes();
    put_file(&bytes, text_format(test_arena, "%s/checkpoints/%s", FIXTURES, path));
    return bytes;
}

static void assert_same(const char *path, const Doc *found, const Doc *truth)
{
    if (!found || found->kind != truth->kind || found->count != truth->count ||
        (!text_is(found->text, truth->text) && !statements_agree(TOPIC_STEP, found, truth)))
        fail_msg("%s: %s is not %s", path, show_doc(found), show_doc(truth));
    for (size_t i = 0; found && i < truth->count; i++) {
        const DocItem *item = &truth->items[i];
        assert_same(path, item->key ? doc_get(found, item->key) : found->items[i].value, item->value);
    }
}

static void assert_tensor(const char *path, const Tensor *tensor, const Doc *truth)
{
    const Doc *shape = doc_get(truth, "shape");
    assert_int_equal(tensor->rank, shape->count);
    for (size_t i = 0; i < shape->count; i++)
        assert_same(path, doc_from_count(test_arena, tensor->shape[i]), shape->items[i].value);
    /* That file's data lies in another. */
    if (text_is(path, "onnx/external.onnx") && !tensor->scanned)
        return;
    assert_true(tensor->scanned || tensor->has_no_data);
    assert_same(path, doc_from_count(test_arena, tensor->tally.nan), doc_get(truth, "nan"));
    assert_same(path, doc_from_count(test_arena, tensor->tally.inf), doc_get(truth, "inf"));
    assert_string_equal(tensor_is_all_zero(tensor) ? "true" : "false", doc_get(truth, "all_zero")->text);
}

static void assert_file(const char *path, const Doc *truth)
{
    const Inventory *inventory = assert_sound(path, fixture(path));
    assert_string_equal(inventory->format_name, doc_get(truth, "format")->text);
    if (format_has(inventory->format, FORMAT_NAMES_SHARDS))
        return;
    assert_same(path, doc_from_count(test_arena, inventory->elements), doc_get(truth, "total_elements"));
    assert_same(path, doc_from_count(test_arena, inventory->tensors.count), doc_get(truth, "tensor_count"));
    EACH_ITEM (item, doc_get(truth, "tensors"))
        assert_tensor(path, tensor_named(inventory, item->key), item->value);
    EACH_ITEM (item, doc_get(truth, "metadata"))
        assert_same(path, doc_get(inventory->metadata, item->key), item->value);
    if (!doc_is_absent(doc_get(truth, "config")))
        assert_same(path, inventory->config, doc_get(truth, "config"));

    Strings imports = {0};
    EACH (const Import, import, &inventory->imports) {
        PUSH(test_arena, &imports, import->name);
        assert_true(import->risk == IMPORT_ALLOWED || strstr(path, "foreign_global"));
    }
    EACH_ITEM (item, doc_get(truth, "pickle_globals"))
        assert_true(strings_contain(&imports, item->value->text));
}

TEST(every_fixture_reads_as_its_own_library_reads_it)
{
    Bytes text = fixture("truth.json");
    const Doc *truth = json_parse(test_arena, (const char *)text.data, text.length, true, &(Fault){0});
    size_t checked = 0;
    EACH_ITEM (file, doc_get(truth, "files")) {
        if (doc_get(file->value, "tensor_count")) {
            assert_file(file->key, file->value);
            checked++;
        }
    }
    assert_true(checked >= 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_fixture_reads_as_its_own_library_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
