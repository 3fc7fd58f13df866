#include "report/html_chart.h"

#include <math.h>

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

static const Training *plotted(const EntryResult *result)
{
    const Training *training = result->bound->entry->training;
    return training && training->reward.known && result->step.known && !training->copy_of ? training : NULL;
}

static void put_axes(FILE *out, Range steps, Range rewards)
{
    const double levels[] = {rewards.low, rewards.high};
    const double ends[] = {steps.low, steps.high};
    for (size_t i = 0; i < 2; i++) {
        long y = place(rewards, levels[i], BOTTOM, TOP);
        fprintf(out, "<path class=grid d=\"M%d %ldH%d\"/><text x=%d y=%ld text-anchor=end>%s</text>", LEFT, y, RIGHT,
                LEFT - 10, y + 4, show_rounded(levels[i]).text);
        fprintf(out, "<text x=%ld y=%d text-anchor=%s>step %s</text>\n", place(steps, ends[i], LEFT, RIGHT), HEIGHT - 6,
                steps.low == steps.high ? "middle"
                : i                     ? "end"
                                        : "start",
                show_rounded(ends[i]).text);
    }
}

static bool put_rewards(FILE *out, const Report *report)
{
    Range steps = {INFINITY, -INFINITY};
    Range rewards = steps;
    EACH (const EntryResult, result, &report->results) {
        if (plotted(result)) {
            widen(&steps, (double)result->step.value);
            widen(&rewards, plotted(result)->reward.value);
        }
    }
    if (steps.low > steps.high)
        return false;
    fprintf(
        out,
        "<h2>Reward by step</h2>\n<div class=card><svg viewBox=\"0 0 %d %d\" role=img aria-label=\"Reward by step\">\n",
        WIDTH, HEIGHT);
    put_axes(out, steps, rewards);
    const Training *previous = NULL;
    long from_x = 0;
    long from_y = 0;
    EACH (const EntryResult, result, &report->results) {
        const Training *training = plotted(result);
        if (!training)
            continue;
        long x = place(steps, (double)result->step.value, LEFT, RIGHT);
        long y = place(rewards, training->reward.value, BOTTOM, TOP);
        if (previous && previous->behaviour == training->behaviour)
            fprintf(out, "<path class=line d=\"M%ld %ldL%ld %ld\"/>", from_x, from_y, x, y);
        fprintf(out, "<circle class=%s cx=%ld cy=%ld r=4><title>", verdict_name(result->verdict), x, y);
        put_escaped(out, ESCAPE_MARKUP, result->bound->entry->name);
        fprintf(out, ": %s</title></circle>\n", show_rounded(training->reward.value).text);
        previous = training;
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
    fprintf(out, "<h2>Size by %s%s</h2>\n<div class=\"card bars\">\n",
            report->manifest->scales.count ? "scale" : "entry",
            count < report->results.count ? ", for the first few" : "");
    for (const EntryResult *result = report->results.items; result < report->results.items + count; result++) {
        fputs("<span>", out);
        put_escaped(out, ESCAPE_MARKUP, result->bound->entry->name);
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
    if (!put_rewards(out, report))
        put_sizes(out, report);
}
