#include "base/limit.h"
#include "digest/crc32c.h"
#include "observe/consumers.h"
#include "observe/pass_plan.h"
#include "support/unit.h"

enum { DATA_BYTES = 6000, MOST_VIEWS = 6, MOST_AXES = 3 };

/* The sections go last first, and each chunk is a copy, so that a sanitizer sees a read on either side of it. */
static void feed_in_chunks(Pass *pass, Bytes data, uint64_t largest_chunk, uint64_t seed)
{
    for (size_t i = pass->section_count; i--;) {
        PassSection *section = &pass->sections[i];
        for (uint64_t left; (left = range_end(section->range) - section->position);) {
            size_t length = (size_t)min_u64(1 + random_next(&seed) % largest_chunk, left);
            pass_feed(section, arena_copy(test_arena, data.data + section->position, length, 1), length);
        }
    }
}

static uint64_t random_stride(uint64_t seed)
{
    return seed % 3 ? LARGEST_UNIT_BYTES + random_next(&seed) % 2000 : UINT64_MAX;
}

static Fault scan_in_chunks(Views views, Bytes data, uint64_t work, uint64_t largest_chunk, uint64_t seed)
{
    Fault fault = {0};
    Pass pass = {.arena = test_arena};
    ScanWork budget = {.allowed = work};
    views_sort(&views);
    consume_scan(&pass, &views, &budget);
    assert_true(pass_start(&pass, data.length, random_stride(seed)));
    feed_in_chunks(&pass, data, largest_chunk, seed);
    pass_finish(&pass, test_arena, &fault);
    return fault;
}

static Tensor *new_tensor(const Dtype *dtype)
{
    return arena_copy(test_arena, &(Tensor){.name = "t", .dtype = dtype}, 1, sizeof(Tensor));
}

/* From all zeros to thickly poisoned, since the scan takes short cuts through clean and through non-zero data. */
static Bytes random_data(uint64_t *seed)
{
    static const uint8_t marks[][4] = {{1, 0, 0, 0}, {0xff, 0xff, 0xff, 0xff}, {0, 0, 0x80, 0x7f}, {0, 0x7c, 0, 0}};
    Bytes data = new_bytes();
    put_zeros(&data, DATA_BYTES);
    uint64_t kinds = 1 + random_next(seed) % COUNT_OF(marks);
    for (uint64_t left = (UINT64_C(1) << random_next(seed) % 11) - 1; left; left--) {
        const uint8_t *mark = marks[random_next(seed) % kinds];
        memcpy(data.data + random_next(seed) % (DATA_BYTES - 4), mark, 4);
    }
    return data;
}

static View random_view(uint64_t *seed)
{
    static const char *const types[] = {"float32", "float16", "float64", "float8_e5m2", "complex128", "int32", "Q6_K"};
    const Dtype *dtype = dtype_named(types[random_next(seed) % COUNT_OF(types)]);
    View view = {.tensor = new_tensor(dtype), .repeats = 1 + random_next(seed) % 3};
    view.big_endian = random_next(seed) % 4 == 0;
    view.axis_count = dtype->unit_elements == 1 ? (size_t)(random_next(seed) % (MOST_AXES + 1)) : 0;
    uint64_t units = view.axis_count ? 1 : 1 + random_next(seed) % (DATA_BYTES / 2 / dtype->unit_bytes);
    Axis *axes = NEW_ARRAY(test_arena, Axis, MOST_AXES);
    uint64_t stride = 1;
    for (size_t i = view.axis_count; i--;) {
        stride += random_next(seed) % 8;
        axes[i] = (Axis){2 + random_next(seed) % 7, stride};
        units += (axes[i].count - 1) * stride;
    }
    view.axes = axes;
    view.length = units * dtype->unit_bytes;
    view.offset = random_next(seed) % (DATA_BYTES - view.length + 1);
    return view;
}

static void count_naively(const View *view, size_t axis, const uint8_t *at, Tally *tally)
{
    const Dtype *dtype = view->tensor->dtype;
    if (axis == view->axis_count)
        dtype_tally(dtype, view->big_endian, at, axis ? 1 : (size_t)(view->length / dtype->unit_bytes), tally);
    for (uint64_t i = 0; axis < view->axis_count && i < view->axes[axis].count; i++)
        count_naively(view, axis + 1, at + i * view->axes[axis].stride * dtype->unit_bytes, tally);
}

TEST(random_views_match_a_count_element_by_element)
{
    static const uint64_t chunks[] = {3, 40, 330, 700, 20000};
    for (uint64_t round = 0; round < 1500; round++) {
        uint64_t seed = round;
        Bytes data = random_data(&seed);
        Views views = {0};
        for (uint64_t left = 1 + random_next(&seed) % MOST_VIEWS; left; left--) {
            View view = random_view(&seed);
            /* A tied weight. */
            if (views.count && random_next(&seed) % 4 == 0) {
                view = *LAST(&views);
                view.tensor = new_tensor(view.tensor->dtype);
            }
            PUSH(test_arena, &views, view);
        }
        assert_int_equal(scan_in_chunks(views, data, UINT64_MAX, chunks[round % COUNT_OF(chunks)], seed).kind,
                         FAULT_NONE);
        EACH (const View, view, &views) {
            Tally once = {0};
            count_naively(view, 0, data.data + view->offset, &once);
            assert_true(view->tensor->scanned);
            assert_tally(view->tensor->tally, once.nan * view->repeats, once.inf * view->repeats, once.nonzero);
        }
        arena_free(test_arena);
    }
}

static Fault scan_one(View view, Bytes data, uint64_t work)
{
    return scan_in_chunks((Views){&view, 1, 1}, data, work, 1000, 1);
}

TEST(a_quantised_zero_is_the_zero_point)
{
    Bytes data = new_bytes();
    put_times(&data, "\xfd", 100);
    for (int point = -3; point <= 0; point += 3) {
        Tensor *tensor = new_tensor(dtype_named("qint8"));
        View view = {
            .tensor = tensor, .length = 100, .repeats = 1, .has_zero_point = true, .zero_point = (uint64_t)point};
        scan_one(view, data, UINT64_MAX);
        assert_tally(tensor->tally, 0, 0, point == 0);
    }
}

TEST(a_view_whose_end_never_comes_is_not_scanned)
{
    Bytes data = new_bytes();
    put_zeros(&data, 99);
    Tensor *tensor = new_tensor(dtype_named("float32"));
    scan_one((View){.tensor = tensor, .length = 100, .repeats = 1}, data, UINT64_MAX);
    assert_false(tensor->scanned);
}

TEST(overlapping_axes_cost_work_only_over_unclean_data)
{
    static const Axis axes[] = {{1000, 1}, {1000, 1}, {1000, 1}};
    for (int poisoned = 0; poisoned < 2; poisoned++) {
        Bytes data = new_bytes();
        put_times(&data, poisoned ? "\xff" : "\x01", 2998);
        Tensor *tensor = new_tensor(dtype_named("float8_e5m2"));
        View view = {.tensor = tensor, .length = 2998, .axes = axes, .axis_count = 3, .repeats = 1};
        Fault fault = scan_one(view, data, MIB);
        assert_fault(&fault, poisoned ? FAULT_LIMIT : FAULT_NONE, poisoned ? "scan work" : "");
        assert_int_equal(tensor->scanned, !poisoned);
    }
}

TEST(the_work_allowed_grows_with_the_data)
{
    assert_int_equal(scan_work_allowed(MIB), (4096 + 64) * MIB);
    assert_int_equal(scan_work_allowed(UINT64_MAX / 2), UINT64_MAX);
}

TEST(the_views_of_one_tensor_add_up)
{
    Bytes data = new_bytes();
    put_times(&data, "\xff", 2000);
    Tensor *tensor = new_tensor(dtype_named("float32"));
    View views[] = {{.tensor = tensor, .length = 800, .repeats = 1},
                    {.tensor = tensor, .offset = 1001, .length = 400, .repeats = 1}};
    scan_in_chunks((Views){views, 2, 2}, data, UINT64_MAX, 100, 1);
    assert_tally(tensor->tally, 300, 0, true);
}

static Fault check_span(Span span, Bytes data, uint64_t seed, size_t *section_count)
{
    Fault fault = {0};
    Pass pass = {.arena = test_arena};
    Span *spans[] = {&span};
    pass_add_plan(&pass, &(PassPlan){.spans = {spans, 1, 1}}, data.length);
    assert_true(pass_start(&pass, data.length, random_stride(seed)));
    *section_count = pass.section_count;
    feed_in_chunks(&pass, data, 900, seed);
    pass_finish(&pass, test_arena, &fault);
    return fault;
}

static FaultKind check_parsed(ParsedRange parsed, Bytes data, uint64_t seed)
{
    Fault fault = {0};
    Pass pass = {.arena = test_arena};
    consume_parsed(&pass, &parsed);
    assert_true(pass_start(&pass, data.length, random_stride(seed)));
    feed_in_chunks(&pass, data, 900, seed);
    pass_finish(&pass, test_arena, &fault);
    return fault.kind;
}

TEST(crcs_join_across_sections)
{
    size_t most_sections = 0;
    for (uint64_t round = 0; round < 300; round++) {
        uint64_t seed = round;
        Bytes data = random_data(&seed);
        Span span = {.label = "member", .offset = random_next(&seed) % 3000, .has_crc = true, .is_crc32c = round % 2};
        span.length = 1 + random_next(&seed) % 3000;
        const uint8_t *bytes = data.data + span.offset;
        span.crc = span.is_crc32c ? crc32c(0, bytes, span.length) : (uint32_t)crc32(0, bytes, (uInt)span.length);
        size_t sections;
        assert_int_equal(check_span(span, data, seed, &sections).kind, FAULT_NONE);
        most_sections = (size_t)max_u64(most_sections, sections);

        data.data[span.offset + random_next(&seed) % span.length] ^= 1;
        assert_int_equal(check_span(span, data, seed, &sections).kind, FAULT_CRC);
        if (!span.is_crc32c)
            assert_int_equal(check_parsed((ParsedRange){span.offset, span.length, span.crc}, data, seed),
                             FAULT_CHANGED);
    }
    assert_true(most_sections > 10);
}

TEST(a_consumer_that_cannot_join_is_never_cut)
{
    uint64_t seed = 1;
    Bytes data = random_data(&seed);
    Digest digest = {.algorithm = DIGEST_MD5};
    Pass pass = {.arena = test_arena};
    consume_digest(&pass, &digest, (ByteRange){0, 3500});
    assert_true(pass_start(&pass, DATA_BYTES, 1000));
    assert_int_equal(pass.section_count, 3);
    assert_int_equal(pass.sections[0].range.length, 4000);
    feed_in_chunks(&pass, data, 900, seed);
    pass_finish(&pass, test_arena, &(Fault){0});
    assert_true(digest.known);
}

TEST(a_section_that_was_not_fed_leaves_its_tensors_unscanned)
{
    Bytes data = new_bytes();
    put_zeros(&data, 3000);
    for (size_t missed = 0; missed < 3; missed++) {
        View view = {.tensor = new_tensor(dtype_named("float32")), .offset = 2, .length = 2996, .repeats = 1};
        Pass pass = {.arena = test_arena};
        pass_add_plan(&pass, &(PassPlan){.views = {&view, 1, 1}}, data.length);
        assert_true(pass_start(&pass, data.length, 1000));
        for (size_t i = 0; i < 3; i++)
            pass_feed(&pass.sections[i], data.data, i == missed ? 997 : 1000);
        pass_finish(&pass, test_arena, &(Fault){0});
        assert_false(view.tensor->scanned);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(random_views_match_a_count_element_by_element),
        CASE(a_quantised_zero_is_the_zero_point),
        CASE(a_view_whose_end_never_comes_is_not_scanned),
        CASE(overlapping_axes_cost_work_only_over_unclean_data),
        CASE(the_work_allowed_grows_with_the_data),
        CASE(the_views_of_one_tensor_add_up),
        CASE(crcs_join_across_sections),
        CASE(a_consumer_that_cannot_join_is_never_cut),
        CASE(a_section_that_was_not_fed_leaves_its_tensors_unscanned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
