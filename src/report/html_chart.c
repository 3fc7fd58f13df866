#include "report/html_chart.h"

#include <math.h>

#include "base/text.h"
#include "report/escape.h"

enum { MOST_BARS = 24, WIDTH = 720, HEIGHT = 220, LEFT = 64, RIGHT = 700, TOP = 14, BOTTOM = 190 };

typedef struct {
    double low, high;
} Range;

static void widen(Range *range, double value)
{
    *range = (Range){fmin(range->low, value), fmax(range->high, value)};
}

/* Halved first, so that the difference of two finite values is finite. */
static long place(Range range, double value, int from, int to)
{
    double span = range.high / 2 - range.low / 2;
    return lround(from + (span > 0 ? (value / 2 - range.low / 2) / span : 0.5) * (to - from));
}

static Real plotted(const EntryResult *result, const Column *column)
{
    const ColumnValue *value = result_value(result, column);
    return value && result->step.known && !result->run.is_copy ? value->number : (Real){0};
}

static bool are_in_one_run(const EntryResult *a, const EntryResult *b)
{
    return a->run.name && b->run.name && text_is(a->run.name, b->run.name);
}

static void put_axes(FILE *out, Range steps, Range values)
{
    const double levels[] = {values.low, values.high};
    const double ends[] = {steps.low, steps.high};
    for (size_t i = 0; i < 2; i++) {
        long y = place(values, levels[i], BOTTOM, TOP);
        fprintf(out, "<path class=grid d=\"M%d %ldH%d\"/><text x=%d y=%ld text-anchor=end>%s</text>", LEFT, y, RIGHT,
                LEFT - 10, y + 4, show_rounded(levels[i]).text);
        fprintf(out, "<text x=%ld y=%d text-anchor=%s>step %s</text>\n", place(steps, ends[i], LEFT, RIGHT), HEIGHT - 6,
                steps.low == steps.high ? "middle"
                : i                     ? "end"
                                        : "start",
                show_rounded(ends[i]).text);
    }
}

static bool put_plot(FILE *out, const Report *report, const Column *column)
{
    Range steps = {INFINITY, -INFINITY};
    Range values = steps;
    EACH (const EntryResult, result, &report->results) {
        if (plotted(result, column).known) {
            widen(&steps, (double)result->step.value);
            widen(&values, plotted(result, column).value);
        }
    }
    if (steps.low > steps.high)
        return false;
    fputs("<h2 class=plot>", out);
    put_escaped(out, ESCAPE_MARKUP, column->title);
    fprintf(out, " by step</h2>\n<div class=card><svg viewBox=\"0 0 %d %d\" role=img aria-label=\"", WIDTH, HEIGHT);
    put_escaped(out, ESCAPE_MARKUP, column->title);
    fputs(" by step\">\n", out);
    put_axes(out, steps, values);
    const EntryResult *previous = NULL;
    long from_x = 0;
    long from_y = 0;
    EACH (const EntryResult, result, &report->results) {
        Real value = plotted(result, column);
        if (!value.known)
            continue;
        long x = place(steps, (double)result->step.value, LEFT, RIGHT);
        long y = place(values, value.value, BOTTOM, TOP);
        if (previous && are_in_one_run(previous, result))
            fprintf(out, "<path class=line d=\"M%ld %ldL%ld %ld\"/>", from_x, from_y, x, y);
        fprintf(out, "<circle class=%s cx=%ld cy=%ld r=4><title>", verdict_name(result->verdict), x, y);
        put_escaped(out, ESCAPE_MARKUP, result->name);
        fprintf(out, ": %s</title></circle>\n", show_rounded(value.value).text);
        previous = result;
        from_x = x;
        from_y = y;
    }
    fputs("</svg></div>\n", out);
    return true;
}

static void put_sizes(FILE *out, const Report *report)
{
    size_t count = (size_t)min_u64(report->results.count, MOST_BARS);
    Range sizes = {0, 0};
    for (size_t i = 0; i < count; i++)
        widen(&sizes, (double)report->results.items[i].bytes.value);
    if (sizes.high <= 0)
        return;
    fprintf(out, "<h2>Size by %s%s</h2>\n<div class=\"card bars\">\n", report->has_scales ? "scale" : "entry",
            count < report->results.count ? ", for the first few" : "");
    for (const EntryResult *result = report->results.items; result < report->results.items + count; result++) {
        fputs("<span>", out);
        put_escaped(out, ESCAPE_MARKUP, result->name);
        fprintf(out,
                "</span><svg height=14 role=presentation><rect class=%s width=\"%ld%%\" height=14 rx=3 "
                "/></svg><span>%s</span>\n",
                verdict_name(result->verdict), place(sizes, (double)result->bytes.value, 1, 100),
                result->bytes.known ? show_bytes(result->bytes.value).text : "-");
    }
    fputs("</div>\n", out);
}

void put_html_chart(FILE *out, const Report *report)
{
    bool has_plot = false;
    for (size_t i = 0; i < report->column_count; i++)
        if (report->columns[i].is_plotted)
            has_plot |= put_plot(out, report, &report->columns[i]);
    if (!has_plot)
        put_sizes(out, report);
}
