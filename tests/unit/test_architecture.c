/* The table of architectures, its expressions, and the matcher on models that are built from the table itself. */
#include "architecture/architecture.h"
#include "architecture/match.h"
#include "architecture/row_state.h"
#include "support/unit.h"
#include "syntax/json.h"

static Value look_up_sample(void *context, const char *key, size_t length)
{
    (void)context;
    const char *name = text_copy(test_arena, key, length);
    if (text_is(name, "act"))
        return (Value){.kind = VALUE_TEXT, .text = "gelu", .text_length = 4};
    if (text_is(name, "depths"))
        return (Value){.kind = VALUE_LIST, .number = 4};
    return text_is(name, "text.width") ? number_value(10) : (Value){0};
}

static const char *evaluated(const char *text)
{
    Evaluation evaluation = {.look_up = look_up_sample};
    Value value = evaluate(&evaluation, &text);
    if (evaluation.is_malformed || *text)
        return "malformed";
    return value.kind == VALUE_NUMBER ? text_clone(test_arena, show_exact(value.number).text) : "unknown";
}

TEST(expressions_are_as_in_python)
{
    static const char *const cases[][2] = {
        {"2+3*text.width", "32"},
        {"(2+3)*4", "20"},
        {"text.width-3-2", "5"},
        {"text.width//4*2", "4"},
        {"(0-7)//2", "-4"},
        {"(0-7)%3", "2"},
        {"text.width/4", "2.5"},
        {"3*2^4", "48"},
        {"int(text.width*0.38)", "3"},
        {"ceil(5/2)", "3"},
        {"round(2.5)", "2"},
        {"max(3,min(9,4))", "4"},
        {"1e-05*1e5", "1"},
        {"3<=3", "1"},
        {"3<3", "0"},
        {"4>=5", "0"},
        {"5>4", "1"},
        {"len(depths)!=4", "0"},
        {"len(text.width)", "0"},
        {"len(list(3))", "3"},
        {"none==0", "0"},
        {"not(none)", "1"},
        {"set(0)", "1"},
        {"set(none)", "0"},
        {"differs(act,'gelu')", "0"},
        {"differs(act,'gel')", "1"},
        {"differs(none,'gelu')", "0"},
        {"other+1", "unknown"},
        {"not(other)", "unknown"},
        {"none*2", "unknown"},
        {"act+1", "unknown"},
        {"1//0", "unknown"},
        {"?", "unknown"},
        {"(1+2", "malformed"},
        {"1+", "malformed"},
        {"sqrt(4)", "malformed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!text_is(evaluated(cases[i][0]), cases[i][1]))
            fail_msg("%s is %s", cases[i][0], evaluated(cases[i][0]));
}

typedef struct {
    const char *model_type;
    const Edition *edition;
    size_t depth;
} KeyCheck;

static void assert_well_formed(KeyCheck *check, const char **text);

/* Each key is declared, and its default does not rest on itself. */
static Value look_up_declared(void *context, const char *name, size_t length)
{
    KeyCheck *check = context;
    const TableKey *key = map_get_bytes(&check->edition->keys, name, length);
    if (!key || ++check->depth > 16) {
        fail_msg("%s: %.*s", check->model_type, (int)length, name);
        return (Value){0};
    }
    const char *fallback = key->fallback;
    assert_well_formed(check, &fallback);
    assert_string_equal(fallback, "");
    check->depth--;
    return number_value(2);
}

static void assert_well_formed(KeyCheck *check, const char **text)
{
    const char *start = *text;
    Evaluation evaluation = {.look_up = look_up_declared, .context = check};
    evaluate(&evaluation, text);
    if (evaluation.is_malformed)
        fail_msg("%s: %s", check->model_type, start);
}

/* An expression, or a list of shapes. */
static void assert_all_well_formed(KeyCheck *check, const char *text)
{
    if (!text || text_is(text, "[*]"))
        return;
    for (text += strspn(text, "[],|"); *text; text += strspn(text, "[],|"))
        assert_well_formed(check, &text);
}

static void assert_rows_well_formed(KeyCheck *check, const Row *row)
{
    assert_true(row->shapes || row->section ? !row->children.count : row->children.count);
    assert_all_well_formed(check, row->shapes);
    assert_all_well_formed(check, row->count);
    EACH (const char *const, doubt, &row->doubts)
        assert_all_well_formed(check, *doubt);
    EACH (const RowCase, item, &row->cases) {
        assert_true(item->presence || item->shapes);
        assert_all_well_formed(check, item->condition);
        assert_all_well_formed(check, item->shapes);
    }
    EACH (Row *const, child, &row->children)
        assert_rows_well_formed(check, *child);
}

TEST(every_row_is_well_formed_and_every_type_is_found)
{
    size_t types = 0;
    for (TableBlock block = table_next((TableBlock){0}); block.text; block = table_next(block), types++) {
        Arena arena = {0};
        const Architecture *architecture = table_parse(&arena, block);
        assert_true(architecture && architecture->classes.count);
        assert_ptr_equal(table_find(architecture->model_type).text, block.text);
        assert_null(table_find(text_format(&arena, "%s~", architecture->model_type)).text);
        EACH (const ModelClass, model_class, &architecture->classes)
            assert_rows_well_formed(&(KeyCheck){architecture->model_type, model_class->edition, 0}, model_class->root);
        arena_free(&arena);
    }
    assert_true(types > 400);
    assert_null(table_find("").text);
}

TEST(a_malformed_block_is_refused)
{
    static const char *const blocks[] = {
        "type a\nkey b 1\n",
        "type a\nversion 1\n weight [1]\n",
        "type a\nversion 1\nclass A -\n   weight [1]\n",
        "type a\nversion 1\nclass A - part=0\n",
        "type a\nversion 1\nclass A -\n weight shape\n",
        "type a\nversion 1\nrow\n",
    };
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        assert_null(table_parse(test_arena, (TableBlock){blocks[i], strlen(blocks[i])}));
}

/* ---- Models that are built from the table ---- */

typedef struct {
    RowStates rows;
    Tensors tensors;
    bool is_complete; /* every size was known */
} SampleModel;

static void add_tensor(SampleModel *model, const RowState *state, const char *name)
{
    Arena *arena = model->rows.keys.arena;
    size_t rank = state->shapes.count ? state->shapes.items[0].axes.count : 0;
    uint64_t *shape = NEW_ARRAY(arena, uint64_t, rank + 1);
    for (size_t i = 0; i < rank; i++) {
        Value size = state->shapes.items[0].axes.items[i].size;
        shape[i] = size.kind == VALUE_NUMBER && size.number >= 0 ? (uint64_t)size.number : 3;
    }
    Tensor tensor = {
        .name = name, .dtype = dtype_named("float32"), .shape = shape, .rank = (uint8_t)rank, .elements = 1};
    assert_true(PUSH(arena, &model->tensors, arena_copy(arena, &tensor, 1, sizeof tensor)));
}

static void add_children(SampleModel *model, const Row *parent, const char *prefix)
{
    Arena *arena = model->rows.keys.arena;
    Value count = row_state(&model->rows, parent)->count;
    EACH (Row *const, item, &parent->children) {
        const Row *row = *item;
        const RowState *state = row_state(&model->rows, row);
        bool is_list = text_is(row->name, "#");
        model->is_complete &= !row->section && !state->is_in_doubt;
        size_t times = is_list && count.kind == VALUE_NUMBER ? (size_t)count.number : 1;
        const char *digits = row->name;
        uint64_t index;
        if (count.kind == VALUE_NUMBER && parse_digits(&digits, &index) && (double)index >= count.number)
            continue; /* the table spells out the layers of the default depth */
        for (size_t i = 0; i < times; i++) {
            const char *name = text_format(arena, "%s%s", prefix, is_list ? show_plain(i).text : row->name);
            if (row->shapes)
                add_tensor(model, state, name);
            else
                add_children(model, row, text_format(arena, "%s.", name));
        }
    }
}

static const Doc *config_with(Arena *arena, const Architecture *architecture, const char *class_name, uint64_t width,
                              uint64_t depth)
{
    const char *text =
        text_format(arena,
                    "{\"model_type\": \"%s\", \"architectures\": [\"%s\"], \"hidden_size\": %s,"
                    " \"num_hidden_layers\": %s, \"num_experts\": 2, \"num_local_experts\": 2,"
                    " \"n_routed_experts\": 2}",
                    architecture->model_type, class_name, show_plain(width).text, show_plain(depth).text);
    return json_parse(arena, text, strlen(text), true, &(Fault){0});
}

static FitVerdict verdict_on(Arena *arena, const Doc *config, const Tensors *tensors)
{
    FitQuestion question = {.config = config, .tensors = tensors, .is_loader_config = true, .has_loader_name = true};
    return architecture_fit(arena, &question).verdict;
}

TEST(a_model_fits_the_config_that_it_was_built_from_in_any_order)
{
    uint64_t seed = 11;
    size_t built = 0, confirmed = 0, caught = 0;
    for (TableBlock block = table_next((TableBlock){0}); block.text; block = table_next(block)) {
        Arena arena = {0};
        const Architecture *architecture = table_parse(&arena, block);
        const ModelClass *chosen = &architecture->classes.items[random_next(&seed) % architecture->classes.count];
        const char *class_name = text_copy(&arena, chosen->names, span_until(chosen->names, ' '));
        uint64_t width = 3072 * (1 + random_next(&seed) % 4), depth = 1 + random_next(&seed) % 3;
        const Doc *config = config_with(&arena, architecture, class_name, width, depth);
        SampleModel model = {.rows = {{&arena, chosen->edition, config, ""}}, .is_complete = true};
        model.rows.states = NEW_ARRAY(&arena, RowState, architecture->row_count);
        add_children(&model, chosen->root, "");
        for (size_t i = model.tensors.count; i > 1; i--) {
            Tensor **other = &model.tensors.items[random_next(&seed) % i], *kept = *other;
            *other = model.tensors.items[i - 1];
            model.tensors.items[i - 1] = kept;
        }
        if (model.is_complete) {
            FitVerdict verdict = verdict_on(&arena, config, &model.tensors);
            if (verdict == FIT_CONTRADICTED)
                fail_msg("%s, as %s", architecture->model_type, class_name);
            const Doc *wider = config_with(&arena, architecture, class_name, width * 2, depth);
            built++;
            confirmed += verdict == FIT_CONFIRMED;
            caught += verdict_on(&arena, wider, &model.tensors) == FIT_CONTRADICTED;
        }
        arena_free(&arena);
    }
    /* Some have no hidden_size. */
    assert_true(built > 300 && confirmed > built * 9 / 10 && caught > built / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(expressions_are_as_in_python),
        CASE(every_row_is_well_formed_and_every_type_is_found),
        CASE(a_malformed_block_is_refused),
        CASE(a_model_fits_the_config_that_it_was_built_from_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
