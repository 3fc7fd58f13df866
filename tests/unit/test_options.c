#include "engine/engine.h"
#include "support/unit.h"

TEST(rows_are_well_formed)
{
    Strings groups = {0};
    const ckptcheck_option_info *option;
    for (size_t i = 0; (option = ckptcheck_option(NULL, i)); i++) {
        assert_true(option->value || (!option->choices && !option->repeats));
        assert_true(option->repeats || !option->accumulates);
        assert_int_equal(option->accumulates, option_named(NULL, option->name)->accumulates);
        assert_true(option->name[1] || option->letter == option->name[0]);
        if (!groups.count || !text_is(*LAST(&groups), option->group)) {
            assert_false(strings_contain(&groups, option->group));
            PUSH(test_arena, &groups, option->group);
        }
        size_t known = 0;
        for (size_t at = 0; option->commands && ckptcheck_command(at); at++)
            known += word_in(ckptcheck_command(at)->name, option->commands);
        for (const char *c = option->commands; c && *c; c++)
            known -= *c == ' ';
        assert_int_equal(known, option->commands != NULL);
    }
}

TEST(no_command_has_a_name_or_letter_twice)
{
    for (size_t c = 0; ckptcheck_command(c); c++) {
        Map seen = {0};
        const ckptcheck_option_info *option;
        for (size_t i = 0; (option = ckptcheck_option(ckptcheck_command(c)->name, i)); i++) {
            assert_true(map_add(test_arena, &seen, option->name));
            assert_true(!option->letter || map_add(test_arena, &seen, text_format(test_arena, "-%c", option->letter)));
        }
        assert_non_null(map_get(&seen, "help"));
    }
}

/* The library sets an option by its name alone. */
TEST(rows_of_one_name_fill_one_field)
{
    static const char *const rows[][2] = {
#define PROGRAM_OPTION(name, ...) {name, "the program"},
#define OPTION(name, value, commands, group, setter, field, ...) {name, #setter " " #field},
#include "model/options.def"
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (size_t j = 0; j < i; j++)
            if (text_is(rows[i][0], rows[j][0]))
                assert_string_equal(rows[i][1], rows[j][1]);
}

TEST(the_table_has_every_report_format)
{
    const char *formats = ckptcheck_report_format(0);
    for (size_t i = 1; ckptcheck_report_format(i); i++)
        formats = text_format(test_arena, "%s %s", formats, ckptcheck_report_format(i));
    assert_string_equal(formats, REPORT_FORMATS);
}

TEST(a_copy_outlives_its_options_and_holds_only_what_was_accepted)
{
    ckptcheck_options *options = ckptcheck_options_new();
    assert_null(ckptcheck_options_set(options, "baseline", "first.json"));
    assert_null(ckptcheck_options_set(options, "baseline", "second.json"));
    assert_null(ckptcheck_options_set(options, "allow", "tensor-nan:base/*"));
    assert_null(ckptcheck_options_set(options, "expect-step", "7"));
    assert_null(ckptcheck_options_set(options, "lfs-pointers", NULL));
    assert_non_null(ckptcheck_options_set(options, "expect-step", "soon"));
    assert_non_null(ckptcheck_options_set(options, "quick", NULL));
    assert_non_null(ckptcheck_options_set(options, "strict", "yes"));
    assert_non_null(ckptcheck_options_set(options, "root", NULL));
    assert_non_null(ckptcheck_options_set(options, "format", "json"));
    Options copy = options_copy(test_arena, options, "verify");
    ckptcheck_options_free(options);
    assert_string_equal(text_list(test_arena, &copy.baselines, 2), "first.json, second.json");
    assert_true(options_allow(&copy, RULE_TENSOR_NAN, "base/model.pt", NULL));
    assert_true(count_is(copy.expect_step, 7));
    assert_int_equal(copy.mode, MODE_LFS_POINTERS);
    assert_false(copy.strict);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(rows_are_well_formed),
        CASE(no_command_has_a_name_or_letter_twice),
        CASE(rows_of_one_name_fill_one_field),
        CASE(the_table_has_every_report_format),
        CASE(a_copy_outlives_its_options_and_holds_only_what_was_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
