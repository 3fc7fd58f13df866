/* Counts the NaN, Inf, extreme and non-zero values that a view exposes, and takes its fingerprint. */
#include "base/limit.h"
#include "digest/scan.h"
#include "observe/consumers.h"

/* Work is counted in bytes of the fast scan. */
enum { FREE_PASSES = 64, COST_OF_A_STEP = 64, COST_OF_A_SLOW_BYTE = 16 };

/* Tied weights have equal views, which are scanned once. */
typedef struct {
    const View *views;
    size_t count;
    ScanWork *work;
} EqualViews;

typedef struct {
    Tally tally;
    WordSums sums;
    uint8_t head[TENSOR_HEAD_BYTES];
} Scan;

/* The units of one view that are at hand. */
typedef struct {
    const View *view;
    const uint8_t *data; /* of unit `first` */
    uint64_t first, end;
    uint64_t work_done, work_allowed;
    bool is_clean; /* no unit here is NaN, Inf or extreme, exposed or not */
    Tally tally;
    WordSums *sums; /* NULL if the view gets no fingerprint */
} Units;

uint64_t scan_work_allowed(uint64_t data_bytes)
{
    return saturating_add(limit_value(LIMIT_SCAN_BYTES), saturating_mul(data_bytes, FREE_PASSES));
}

static bool spend(Units *units, uint64_t work)
{
    units->work_done += work;
    return units->work_done <= units->work_allowed;
}

static bool differs_from_zero_point(const View *view, const uint8_t *data, size_t count)
{
    size_t width = (size_t)min_u64(view->tensor->dtype->unit_bytes, 8);
    uint64_t zero = view->zero_point & (UINT64_MAX >> (64 - 8 * width));
    for (size_t i = 0; i < count; i++)
        if (load_ordered(data + i * width, width, view->big_endian) != zero)
            return true;
    return false;
}

static bool gets_fingerprint(const View *view)
{
    return view_is_whole(view) && !view->strides && !view->big_endian;
}

static uint64_t count_unusual(const Tally *tally)
{
    return tally->nan + tally->inf + tally->extreme;
}

static bool tally_run(Units *units, uint64_t first, uint64_t end, Tally *tally)
{
    const View *view = units->view;
    const Dtype *dtype = view->tensor->dtype;
    const uint8_t *data = units->data + (first - units->first) * dtype->unit_bytes;
    size_t count = (size_t)(end - first);
    uint64_t unusual = count_unusual(tally);
    if (view->has_zero_point)
        tally->nonzero |= differs_from_zero_point(view, data, count);
    else if (units->sums)
        scan_and_sum(scan_best_kernel(), dtype, data, count, first * dtype->unit_bytes, tally, units->sums);
    else
        scan_units(scan_best_kernel(), dtype, view->big_endian, data, count, tally);
    bool was_slow = count_unusual(tally) != unusual || view->big_endian || dtype->encoding != ENCODING_IEEE;
    return spend(units, COST_OF_A_STEP + (uint64_t)count * dtype->unit_bytes * (was_slow ? COST_OF_A_SLOW_BYTE : 1));
}

/* Visits only the steps of an axis whose units can be at hand. `reach` is how far the axis extends. */
static bool tally_axis(Units *units, size_t index, uint64_t base, uint64_t reach)
{
    const Axis *axis = &units->view->axes[index];
    bool is_last = index + 1 == units->view->axis_count;
    uint64_t inner_reach = reach - (axis->count - 1) * axis->stride;
    uint64_t from = base + inner_reach >= units->first ? 0 : (units->first - base - inner_reach - 1) / axis->stride + 1;
    uint64_t to = min_u64(axis->count, (units->end - 1 - base) / axis->stride + 1);
    if (is_last && axis->stride == 1)
        return from >= to || tally_run(units, base + from, base + to, &units->tally);
    for (uint64_t step = from; step < to; step++) {
        uint64_t at = base + step * axis->stride;
        if (is_last ? !tally_run(units, at, at + 1, &units->tally)
                    : !spend(units, COST_OF_A_STEP) || !tally_axis(units, index + 1, at, inner_reach))
            return false;
        if (units->is_clean && units->tally.nonzero)
            break;
    }
    return true;
}

static void tally_units(Units *units, bool knows_nonzero)
{
    const View *view = units->view;
    Tally whole = {0};
    bool is_settled = knows_nonzero && !dtype_is_float(view->tensor->dtype) && !units->sums;
    if (!spend(units, COST_OF_A_STEP) || is_settled || !tally_run(units, units->first, units->end, &whole))
        return;
    /* A clean range proves every view of it finite, so walking the axes is rarely needed. */
    units->is_clean = !count_unusual(&whole);
    if (!view->axis_count)
        units->tally = whole;
    else if (!units->is_clean || (whole.nonzero && !knows_nonzero))
        tally_axis(units, 0, 0, view->length / view->tensor->dtype->unit_bytes - 1);
}

static void add_tally(Tally *total, const Tally *part, uint64_t times)
{
    total->nan = saturating_add(total->nan, saturating_mul(part->nan, times));
    total->inf = saturating_add(total->inf, saturating_mul(part->inf, times));
    total->extreme = saturating_add(total->extreme, saturating_mul(part->extreme, times));
    total->nonzero |= part->nonzero;
}

static void feed(const Consumer *consumer, void *state, uint64_t offset, const uint8_t *data, size_t length)
{
    const EqualViews *equal = consumer->context;
    ScanWork *work = equal->work;
    Scan *scan = state;
    uint64_t done = atomic_load_explicit(&work->done, memory_order_relaxed);
    Units units = {
        .view = equal->views,
        .data = data,
        .first = offset / consumer->unit_bytes,
        .end = (offset + length) / consumer->unit_bytes,
        .work_allowed = work->allowed - min_u64(done, work->allowed),
        .sums = gets_fingerprint(equal->views) ? &scan->sums : NULL,
    };
    tally_units(&units, scan->tally.nonzero);
    atomic_fetch_add_explicit(&work->done, units.work_done, memory_order_relaxed);
    add_tally(&scan->tally, &units.tally, 1);
    if (offset < sizeof scan->head)
        memcpy(scan->head + offset, data, (size_t)min_u64(length, sizeof scan->head - offset));
}

static void join(void *state, const void *later)
{
    Scan *scan = state;
    const Scan *next = later;
    add_tally(&scan->tally, &next->tally, 1);
    word_sums_add(&scan->sums, &next->sums);
    for (size_t i = 0; i < sizeof scan->head; i++)
        scan->head[i] |= next->head[i];
}

static void finish(const Consumer *consumer, void *state, Arena *arena, Fault *damage)
{
    (void)arena;
    const EqualViews *equal = consumer->context;
    if (equal->work->done > equal->work->allowed) {
        fail_limit(damage, LIMIT_SCAN_BYTES);
        return;
    }
    const Scan *scan = state;
    for (const View *view = equal->views; view < equal->views + equal->count; view++) {
        Tensor *tensor = view->tensor;
        add_tally(&tensor->tally, &scan->tally, view->repeats);
        tensor->scanned = true;
        tensor->has_fingerprint = gets_fingerprint(view);
        tensor->fingerprint = tensor->has_fingerprint ? fingerprint_of(&scan->sums, view->length) : 0;
        memcpy(tensor->head, scan->head, sizeof tensor->head);
    }
}

static bool are_equal(const View *a, const View *b)
{
    return a->offset == b->offset && a->length == b->length && a->tensor->dtype == b->tensor->dtype &&
           a->big_endian == b->big_endian && !a->axis_count && !b->axis_count && !a->has_zero_point &&
           !b->has_zero_point && gets_fingerprint(a) == gets_fingerprint(b);
}

void consume_scan(Pass *pass, const Views *views, ScanWork *work)
{
    static const ConsumerType type = {sizeof(Scan), feed, join, finish, NULL};
    EqualViews *equal = NULL;
    EACH (const View, view, views) {
        const Dtype *dtype = view->tensor->dtype;
        if (dtype->encoding == ENCODING_UNKNOWN || !dtype->unit_bytes) {
            equal = NULL;
        } else if (equal && are_equal(equal->views, view)) {
            equal->count++;
        } else {
            equal = arena_copy(pass->arena, &(EqualViews){view, 1, work}, 1, sizeof *equal);
            pass_add(pass, (Consumer){&type, {view->offset, view->length}, dtype->unit_bytes, equal});
        }
    }
}
