/* The names of scales against the sizes of their models: `7b` by itself, and `small` beside `large`. */
#include "base/path.h"
#include "check/across.h"
#include "names/scale.h"
#include "names/stem.h"

/* An entry whose name has a size in it. */
typedef struct {
    EntryResult *result;
    const char *name;
    const char *family; /* what is left of the name */
    double least, most; /* the places that its size may have in the family's order */
    bool is_count, is_whole_name;
} Scale;

typedef VEC(Scale) Scales;

/* Families disagree on the order of some words, which therefore overlap. */
static bool place_word(const char *word, Scale *scale)
{
    static const struct {
        const char *words;
        double least, most;
    } places[] = {
        {"nano micro tiny mini xs", 0, 0},
        {"small", 1, 1},
        {"base", 1, 2},
        {"medium", 2, 2},
        {"large", 3, 3},
        {"xl xlarge", 4, 4},
        {"huge", 4, 5},
        {"xxl xxlarge giant gigantic", 5, 5},
    };
    Real rank = scale_rank(word);
    if (rank.known && !is_ascii_letter(*word)) {
        scale->is_count = true;
        scale->least = scale->most = rank.value;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (word_in_nocase(word, places[i].words)) {
            scale->least = places[i].least;
            scale->most = places[i].most;
            return true;
        }
    }
    return false;
}

/* The first count in the name, or failing that the first word of size: `llama-7b-base` is `7b`. */
static Scale find_size(Arena *arena, const char *folder, const char *name)
{
    Scale found = {0};
    for (const char *at = name; *at && !found.is_count; at += strspn(at, "-_ /")) {
        size_t length = strcspn(at, "-_ /");
        Scale scale = {.name = name, .is_whole_name = length == strlen(name)};
        if (place_word(text_copy(arena, at, length), &scale) && (scale.is_count || !found.family)) {
            scale.family = text_format(arena, "%s/%.*s%c%s", folder, (int)(at - name), name, scale.is_count ? '#' : '*',
                                       at + length);
            found = scale;
        }
        at += length;
    }
    return found;
}

/* Where the manifest does not name an entry for its scale, only models that lie side by side are one family. */
static Scale scale_of(Arena *arena, const EntryResult *result)
{
    const FileResult *model = result_file(result, ROLE_CHECKPOINT);
    if (!result->parameters.known || !model || !model->path)
        return (Scale){0};
    if (result->scale && text_is(result->scale, result->name))
        return find_size(arena, "", result->scale);
    const char *folder = path_dirname(arena, model->path);
    if (has_usual_stem(arena, model->path))
        folder = path_dirname(arena, folder);
    Scale scale = find_size(arena, folder, result->scale ? result->scale : telling_name(arena, model->path));
    if (scale.family)
        return scale;
    /* `net-14m/step100` and `net-31m/step100` are a family too, but a folder may be named for a base model. */
    scale = find_size(arena, path_basename(model->path), path_dirname(arena, model->path));
    scale.is_whole_name = false;
    return scale;
}

static uint64_t parameters_of(const Scale *scale)
{
    return scale->result->parameters.value;
}

static int compare_scales(const void *a, const void *b)
{
    const Scale *x = a;
    const Scale *y = b;
    int order = strcmp(x->family, y->family);
    if (!order)
        order = (x->least + x->most > y->least + y->most) - (x->least + x->most < y->least + y->most);
    return order ? order : (x->result > y->result) - (x->result < y->result);
}

/* `10m`, `20m` and `30m` of one size count steps or tokens. */
static bool counts_something_else(const Scale *family, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (parameters_of(&family[i]) != parameters_of(family))
            return false;
    return family[count - 1].least != family->least;
}

static bool check_count(Recorder *recorder, const Scale *scale)
{
    double parameters = (double)parameters_of(scale);
    if (!scale->is_count || !scale->is_whole_name ||
        (parameters >= scale->least / 2 && parameters <= scale->least * 1.5))
        return true;
    Site site = site_of_model(CHECK_CONTENTS, scale->result);
    Finding *finding =
        record_finding(recorder, scale->result, site, RULE_SCALE_IMPLAUSIBLE, "the scale is %s, but %s has %s elements",
                       scale->name, site.path, show_grouped(parameters_of(scale)).text);
    finding->expected = text_format(recorder->arena, "about %s", scale->name);
    finding->found = text_clone(recorder->arena, show_compact(parameters_of(scale)).text);
    return false;
}

static void flag_order(Recorder *recorder, const Scale *smaller, const Scale *larger)
{
    record_finding(recorder, larger->result, site_of_model(CHECK_CONTENTS, larger->result), RULE_SCALE_IMPLAUSIBLE,
                   "%s has %s elements, fewer than the %s of %s; were they swapped?", larger->name,
                   show_grouped(parameters_of(larger)).text, show_grouped(parameters_of(smaller)).text, smaller->name);
}

/* Models of one size differ a little by their heads and vocabularies. */
static void check_order(Recorder *recorder, const Scale *family, size_t count)
{
    const Scale *below = family;
    const Scale *largest_below = NULL;
    for (const Scale *scale = family; scale < family + count; scale++) {
        for (; below->most < scale->least; below++)
            if (!largest_below || parameters_of(below) > parameters_of(largest_below))
                largest_below = below;
        if (largest_below && parameters_of(largest_below) - parameters_of(largest_below) / 20 > parameters_of(scale)) {
            flag_order(recorder, largest_below, scale);
            return;
        }
    }
}

static void check_family(Recorder *recorder, const Scale *family, size_t count)
{
    if (counts_something_else(family, count))
        return;
    bool fits = true;
    for (size_t i = 0; i < count; i++)
        fits &= check_count(recorder, &family[i]);
    if (fits)
        check_order(recorder, family, count);
}

void check_scales(Recorder *recorder)
{
    Scales scales = {0};
    EACH (EntryResult, result, &recorder->report->results) {
        Scale scale = scale_of(recorder->arena, result);
        scale.result = result;
        if (scale.family)
            PUSH(recorder->arena, &scales, scale);
    }
    SORT(&scales, compare_scales);
    for (size_t first = 0, end = 0; first < scales.count; first = end) {
        while (end < scales.count && text_is(scales.items[end].family, scales.items[first].family))
            end++;
        check_family(recorder, scales.items + first, end - first);
    }
}
