/* The readers of Keras, HDF5, TensorFlow, TFLite and Flax, against what those libraries read from the fixtures. */
#include "support/unit.h"
#include "syntax/hdf5/block.h"
#include "syntax/json.h"

static Bytes fixture(const char *path)
{
    Bytes bytes = new_bytes();
    put_file(&bytes, text_format(test_arena, "%s/frameworks/%s", FIXTURES, path));
    return bytes;
}

static const Doc *truth_of_files(void)
{
    Bytes text = fixture("truth.json");
    return doc_get(json_parse(test_arena, (const char *)text.data, text.length, true, &(Fault){0}), "files");
}

static const Tensor *any_tensor_named(const Inventory *inventory, const char *name)
{
    for (size_t i = 0; i < inventory->other_tensors.count; i++)
        if (text_is(inventory->other_tensors.items[i]->name, name))
            return inventory->other_tensors.items[i];
    return tensor_named(inventory, name);
}

static void assert_tensor(const Tensor *tensor, const Doc *truth, bool is_scanned)
{
    const Doc *shape = doc_get(truth, "shape");
    assert_string_equal(tensor->dtype->name, doc_get(truth, "dtype")->text);
    assert_int_equal(tensor->rank, shape->count);
    for (size_t i = 0; i < shape->count; i++)
        assert_int_equal(tensor->shape[i], doc_count(shape->items[i].value).value);
    assert_int_equal(tensor->scanned, is_scanned);
    if (!is_scanned)
        return;
    assert_int_equal(tensor->tally.nan, doc_count(doc_get(truth, "nan")).value);
    assert_int_equal(tensor->tally.inf, doc_count(doc_get(truth, "inf")).value);
    assert_string_equal(tensor_is_all_zero(tensor) ? "true" : "false", doc_get(truth, "all_zero")->text);
}

TEST(every_fixture_reads_as_its_own_library_reads_it)
{
    size_t tensors = 0;
    const Doc *files = truth_of_files();
    EACH_ITEM (file, files) {
        const Inventory *inventory = assert_sound(file->key, fixture(file->key));
        Count parameters = doc_count(doc_get(file->value, "parameters"));
        if (parameters.known)
            assert_int_equal(inventory->elements, parameters.value);
        if (text_is(file->key, "tensorflow/sliced.index"))
            continue;
        EACH_ITEM (item, doc_get(file->value, "tensors")) {
            bool is_chunked = text_is(file->key, "hdf5/chunked.h5") && text_is(item->key, "dense/kernel");
            assert_tensor(any_tensor_named(inventory, item->key), item->value,
                          !is_chunked && !inventory->references.count);
            tensors++;
        }
    }
    assert_true(tensors >= 250);
}

TEST(each_tensor_is_of_its_kind)
{
    static const struct {
        const char *path, *name;
        TensorKind kind;
    } cases[] = {
        {"keras/keras3.keras", "optimizer/vars/2", TENSOR_STATE},
        {"keras/keras2.keras", "metrics/mean/vars/0", TENSOR_RECORD},
        {"keras/keras2.h5", "optimizer_weights/Adam/m/head/kernel:0", TENSOR_STATE},
        {"hdf5/latest.h5", "floats/single", TENSOR_RECORD},
        {"tensorflow/keras3.index", "optimizer/_trainable_variables/0/.ATTRIBUTES/VARIABLE_VALUE", TENSOR_WEIGHT},
        {"tensorflow/keras3.index", "optimizer/_variables/2/.ATTRIBUTES/VARIABLE_VALUE", TENSOR_STATE},
        {"tensorflow/named.ckpt.index", "dense/kernel/Adam_1", TENSOR_STATE},
        {"tensorflow/named.ckpt.index", "global_step", TENSOR_RECORD},
        {"flax/train_state.msgpack", "opt_state/0/mu/dense/kernel", TENSOR_STATE},
        {"flax/train_state.msgpack", "best_loss", TENSOR_RECORD},
        {"tflite/float16.tflite", "arith.constant4", TENSOR_WEIGHT},
        {"tflite/int8.tflite", "tfl.pseudo_qconst1.scale", TENSOR_CONSTANT},
        {"tflite/masked.tflite", "SelectV2/e", TENSOR_RECORD},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(any_tensor_named(assert_sound(cases[i].path, fixture(cases[i].path)), cases[i].name)->kind,
                         cases[i].kind);
}

/* Whatever is taken as sound must keep the promises that `examine` holds it to. */
TEST(seeded_damage_is_survived_and_often_noticed)
{
    uint64_t seed = 12;
    const Doc *files = truth_of_files();
    EACH_ITEM (file, files) {
        Bytes whole = fixture(file->key);
        size_t refused = 0;
        for (size_t round = 0; round < 150; round++) {
            Arena arena = {0};
            uint8_t *copy = arena_copy(&arena, whole.data, whole.length, 1);
            for (uint64_t flips = 1 + random_next(&seed) % 6; flips; flips--)
                copy[random_next(&seed) % whole.length] ^= (uint8_t)(1 + random_next(&seed) % 255);
            refused += examine(&arena, (Approach){.path = file->key}, copy, whole.length).fault.kind != FAULT_NONE;
            arena_free(&arena);
        }
        assert_true(refused > 0);
    }
}

static size_t find(Bytes file, const char *text)
{
    for (size_t at = 0; at + strlen(text) <= file.length; at++)
        if (memcmp(file.data + at, text, strlen(text)) == 0)
            return at;
    fail_msg("%s is not there", text);
    return 0;
}

TEST(hdf5_checksum_is_lookup3)
{
    assert_int_equal(hdf5_checksum(LITERAL("")), 0xdeadbeef);
    assert_int_equal(hdf5_checksum(LITERAL("Four score and seven years ago")), 0x17770551);
}

TEST(each_structure_of_hdf5_is_checked)
{
    static const char *const cases[][2] = {
        {"hdf5/earliest.h5", "TREE"},   {"hdf5/earliest.h5", "HEAP"},   {"hdf5/earliest.h5", "SNOD"},
        {"hdf5/many_links.h5", "OHDR"}, {"hdf5/many_links.h5", "FRHP"}, {"hdf5/many_links.h5", "FHIB"},
        {"hdf5/many_links.h5", "FHDB"}, {"hdf5/many_links.h5", "BTHD"}, {"hdf5/many_links.h5", "BTLF"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Bytes file = fixture(cases[i][0]);
        bool has_checksums = text_is(cases[i][0], "hdf5/many_links.h5");
        file.data[find(file, cases[i][1]) + (has_checksums ? 12 : 0)] ^= 1;
        assert_damaged("model.h5", file, has_checksums ? FAULT_CRC : FAULT_MALFORMED,
                       has_checksums ? "checksum" : "damaged");
    }
}

TEST(hdf5_is_held_to_its_stated_end_and_may_go_on_past_it)
{
    Bytes file = fixture("hdf5/user_block.h5");
    file.length--;
    assert_damaged("model.h5", file, FAULT_TRUNCATED, "bytes that its header describes");
    put_zeros(&file, 100);
    assert_sound("model.h5", file);
}

TEST(hdf5_that_is_still_open_is_refused_as_the_library_refuses_it)
{
    enum { FLAGS_AT = 11, CHECKSUM_AT = 44 };
    Bytes file = fixture("hdf5/latest.h5");
    file.data[FLAGS_AT] = 1;
    uint32_t checksum = hdf5_checksum(file.data, CHECKSUM_AT);
    for (size_t i = 0; i < 4; i++)
        file.data[CHECKSUM_AT + i] = (uint8_t)(checksum >> 8 * i);
    assert_damaged("model.h5", file, FAULT_TRUNCATED, "never closed");
}

TEST(an_unknown_version_is_not_checked)
{
    Bytes file = fixture("keras/keras3.h5");
    file.data[8] = 4;
    const Inventory *inventory = assert_sound("model.h5", file);
    assert_true(inventory->unread && inventory->unchecked && !inventory->weights_at);

    file = fixture("tflite/float32.tflite");
    size_t root = (size_t)load_le(file.data, 4);
    size_t vtable = root - (size_t)load_le(file.data + root, 4);
    file.data[root + load_le(file.data + vtable + 4, 2)] = 4;
    assert_non_null(strstr(assert_sound("model.tflite", file)->unread, "version 4"));
}

TEST(tflite_may_be_followed_by_an_archive_of_labels)
{
    Bytes file = fixture("tflite/float32.tflite");
    put_zip(&file, &(Member){"labels.txt", LITERAL("cat\n"), false}, 1, false);
    assert_int_equal(assert_sound("model.tflite", file)->elements, 37);
}

static Bytes keras_archive(const char *config, const char *weights_name, bool deflated)
{
    Bytes weights = fixture("keras/bfloat16.weights.h5");
    Member members[] = {
        {"metadata.json", LITERAL("{}"), false},
        {"config.json", (const uint8_t *)config, strlen(config), false},
        {weights_name, weights.data, weights.length, deflated},
    };
    Bytes file = new_bytes();
    put_zip(&file, members, weights_name ? 3 : 2, false);
    return file;
}

TEST(a_keras_archive_needs_its_config_and_its_weights)
{
    const Inventory *repacked = assert_sound("model.keras", keras_archive("{}", "model.weights.h5", true));
    assert_tally(tensor_named(repacked, "layers/dense/vars/0")->tally, 1, 1, true);
    assert_non_null(assert_sound("model.keras", keras_archive("{}", "model.weights.npz", false))->unread);
    assert_damaged("model.keras", keras_archive("{", "model.weights.h5", false), FAULT_MALFORMED, "config.json");
    assert_damaged("model.keras", keras_archive("{}", NULL, false), FAULT_MALFORMED, "no model.weights.h5");
}

TEST(a_saved_model_says_what_it_needs_and_its_constants_are_scanned)
{
    const Inventory *inventory = assert_sound("saved_model.pb", fixture("saved_model/saved_model.pb"));
    assert_string_equal(show_doc(doc_get(inventory->metadata, "assets")), "['vocabulary.txt']");
    assert_string_equal(doc_get(inventory->metadata, "has_variables")->text, "true");
    assert_tally(any_tensor_named(inventory, "SelectV2/e")->tally, 1, 0, true);
    assert_int_equal(any_tensor_named(inventory, "SelectV2/e")->kind, TENSOR_RECORD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_fixture_reads_as_its_own_library_reads_it),
        CASE(each_tensor_is_of_its_kind),
        CASE(seeded_damage_is_survived_and_often_noticed),
        CASE(hdf5_checksum_is_lookup3),
        CASE(each_structure_of_hdf5_is_checked),
        CASE(hdf5_is_held_to_its_stated_end_and_may_go_on_past_it),
        CASE(hdf5_that_is_still_open_is_refused_as_the_library_refuses_it),
        CASE(an_unknown_version_is_not_checked),
        CASE(tflite_may_be_followed_by_an_archive_of_labels),
        CASE(a_keras_archive_needs_its_config_and_its_weights),
        CASE(a_saved_model_says_what_it_needs_and_its_constants_are_scanned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
