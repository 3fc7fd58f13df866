/* Flax's MessagePack, on seeded trees and on what its reader refuses. */
#include "base/limit.h"
#include "support/unit.h"

#define NAN_BITS 0x7fc00000
#define ONE_BITS 0x3f800000

static Bytes new_message(void)
{
    Bytes bytes = new_bytes();
    bytes.big_endian = true;
    return bytes;
}

static void put_key(Bytes *bytes, const char *key)
{
    put_number(bytes, 0xa0 + strlen(key), 1);
    put_text(bytes, key);
}

/* Four bytes an element, of which one may be NaN. Each head comes in the width that `form` chooses, from 0 to 2. */
static void put_array(Bytes *bytes, const char *type, uint64_t stated, size_t count, size_t nan_at, size_t form)
{
    Bytes data = new_bytes();
    for (size_t i = 0; i < count; i++)
        put_number(&data, i == nan_at ? NAN_BITS : ONE_BITS, 4);
    Bytes body = new_message();
    put(&body, "\x93\x91", 2);
    put_number(&body, 0xcc + form, 1);
    put_number(&body, stated, (size_t)1 << form);
    put_key(&body, type);
    put_number(&body, 0xc4 + form, 1);
    put_number(&body, data.length, (size_t)1 << form);
    put(&body, data.data, data.length);
    put_number(bytes, 0xc7 + form, 1);
    put_number(bytes, body.length, (size_t)1 << form);
    put_number(bytes, 1, 1);
    put(bytes, body.data, body.length);
}

typedef struct {
    uint64_t seed, arrays, elements, nans;
} Planted;

static void put_tree(Bytes *bytes, Planted *planted, size_t depth)
{
    static const char *const scalars[] = {"\xc0", "\xc3", "\xff", "\xd1\x80\x01", "\xca\x3f\x80\x01\x01", "\xd4\x07x"};
    uint64_t choice = depth ? random_next(&planted->seed) % (depth < 4 ? 4 : 2) : 2;
    size_t count = 1 + (size_t)(random_next(&planted->seed) % 5);
    if (choice == 0) {
        put_text(bytes, scalars[random_next(&planted->seed) % COUNT_OF(scalars)]);
    } else if (choice == 1) {
        size_t nan_at = (size_t)(random_next(&planted->seed) % 10);
        put_array(bytes, "float32", count, count, nan_at, (size_t)(random_next(&planted->seed) % 3));
        planted->arrays++;
        planted->elements += count;
        planted->nans += nan_at < count;
    } else {
        put_number(bytes, (choice == 2 ? 0x80 : 0x90) + count, 1);
        for (size_t i = 0; i < count; i++) {
            if (choice == 2)
                put_key(bytes, text_format(test_arena, "layer%zu", i));
            put_tree(bytes, planted, depth + 1);
        }
    }
}

TEST(every_array_of_a_seeded_tree_is_counted_and_scanned)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        Planted planted = {.seed = seed};
        Bytes file = new_message();
        put_tree(&file, &planted, 0);
        const Inventory *inventory = assert_sound("flax_model.msgpack", file);
        uint64_t nans = 0;
        for (size_t i = 0; i < inventory->tensors.count; i++)
            nans += inventory->tensors.items[i]->tally.nan;
        assert_int_equal(inventory->tensors.count, planted.arrays);
        assert_int_equal(inventory->elements, planted.elements);
        assert_int_equal(nans, planted.nans);
    }
}

static Bytes one_array(const char *key, const char *type, uint64_t stated)
{
    Bytes file = new_message();
    put_text(&file, "\x81");
    put_key(&file, key);
    put_array(&file, type, stated, 2, 0, 0);
    return file;
}

TEST(an_array_must_fit_its_shape_and_nothing_may_follow_the_tree)
{
    assert_damaged("checkpoint_5", one_array("w", "float32", 3), FAULT_MALFORMED, "described wrongly");
    Bytes file = one_array("w", "float32", 2);
    put_zeros(&file, 1);
    assert_damaged("checkpoint_5", file, FAULT_TRAILING, "1 more byte");
}

TEST(an_unknown_type_is_counted_and_not_scanned)
{
    const Inventory *inventory = assert_sound("checkpoint_5", one_array("w", "float8_e3m4", 8));
    assert_int_equal(inventory->elements, 8);
    assert_false(tensor_named(inventory, "w")->scanned);
}

TEST(averaged_weights_alone_are_the_model)
{
    assert_int_equal(assert_sound("checkpoint_5", one_array("ema_params", "float32", 2))->elements, 2);
}

TEST(other_messagepack_is_no_model_and_never_damaged)
{
    Bytes file = new_message();
    put_text(&file, "\x81\xa4when\xd4\x01x");
    assert_true(assert_sound("settings.msgpack", file)->may_be_no_model);
    assert_null(examine(test_arena, (Approach){.path = "settings"}, file.data, file.length).inventory);
    assert_null(examine(test_arena, (Approach){.path = "settings.msgpack"}, file.data, file.length - 1).inventory);
}

TEST(nesting_is_limited)
{
    Bytes file = new_message();
    put_times(&file, "\x81\xa1w", (size_t)limit_value(LIMIT_DEPTH) + 1);
    assert_damaged("flax_model.msgpack", file, FAULT_LIMIT, "nesting depth");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_array_of_a_seeded_tree_is_counted_and_scanned),
        CASE(an_array_must_fit_its_shape_and_nothing_may_follow_the_tree),
        CASE(an_unknown_type_is_counted_and_not_scanned),
        CASE(averaged_weights_alone_are_the_model),
        CASE(other_messagepack_is_no_model_and_never_damaged),
        CASE(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
