#include "model/statement.h"

#include <float.h>
#include <math.h>

#include "base/text.h"

#define SCALE_KEYS "scale size model_scale model_size variant"

typedef enum { STATES, CONFIRMS, STATES_IF_KNOWN_SCALE } Weight;

typedef struct {
    Topic topic;
    Weight weight;
    const char *sections[6]; /* "" is the top level */
    const char *keys[4];
} UsualPlace;

static const UsualPlace places[] = {
    {TOPIC_SCALE, STATES, {"", "model."}, {"scale", "model_scale", "model_size"}},
    {TOPIC_SCALE, STATES_IF_KNOWN_SCALE, {"", "model."}, {"size", "variant"}},
    {TOPIC_STEP, STATES, {"", "checkpoint.", "training.", "train.", "trainer."}, {"step", "global_step"}},
    {TOPIC_EPOCH, STATES, {"", "checkpoint."}, {"epoch"}},
    /* Here it is usually the planned total. */
    {TOPIC_EPOCH, CONFIRMS, {"training.", "train.", "trainer."}, {"epoch"}},
};

const char *topic_name(Topic topic)
{
    static const char *const names[] = {"scale", "step", "epoch"};
    return names[topic];
}

bool states_something(const Doc *value)
{
    return !doc_is_absent(value) && value->kind != DOC_BOOL && value->kind != DOC_OPAQUE && !strstr(value->text, "${");
}

static bool counts_at(Arena *arena, const UsualPlace *place, const Doc *value, const Map *scales)
{
    if (!states_something(value))
        return false;
    if (place->topic != TOPIC_SCALE)
        return doc_real(value).known;
    if (value->kind != DOC_TEXT || !*value->text || doc_real(value).known)
        return false;
    return place->weight != STATES_IF_KNOWN_SCALE || map_get(scales, text_fold(arena, value->text));
}

static void look_in(Arena *arena, const Doc *doc, const UsualPlace *place, const Map *scales, Statements *found)
{
    for (const char *const *section = place->sections; doc->count && *section; section++) {
        for (const char *const *name = place->keys; *name; name++) {
            char key[64];
            stpcpy(stpcpy(key, *section), *name);
            const Doc *value = doc_at(doc, key);
            if (counts_at(arena, place, value, scales))
                PUSH(arena, found, (Statement){text_clone(arena, key), value, place->weight == CONFIRMS});
        }
    }
}

void find_statements(Arena *arena, const Doc *doc, Topic topic, const Map *scales, Statements *found)
{
    for (size_t i = 0; i < doc_stream_count(doc); i++)
        for (const UsualPlace *place = places; place < places + COUNT_OF(places); place++)
            if (place->topic == topic)
                look_in(arena, doc_stream_at(doc, i), place, scales, found);
}

void find_statements_at(Arena *arena, const Doc *doc, const char *key, Statements *found)
{
    for (size_t i = 0; i < doc_stream_count(doc); i++) {
        const Doc *value = doc_at(doc_stream_at(doc, i), key);
        if (states_something(value) && doc_text(value))
            PUSH(arena, found, (Statement){key, value, false});
    }
}

static bool same_number(const Doc *a, const Doc *b)
{
    Count whole_a = doc_count(a);
    Count whole_b = doc_count(b);
    if (whole_a.known && whole_b.known)
        return whole_a.value == whole_b.value;
    Real x = doc_real(a);
    Real y = doc_real(b);
    if (!x.known || !y.known)
        return false;
    if (x.value == y.value || (isnan(x.value) && isnan(y.value)))
        return true;
    /* A fraction that has been through a float32 is still the same value. */
    bool fractions = x.value != floor(x.value) && y.value != floor(y.value);
    return fractions && fabs(x.value - y.value) <= fabs(x.value) * FLT_EPSILON;
}

bool statements_agree(Topic topic, const Doc *a, const Doc *b)
{
    return topic == TOPIC_SCALE ? text_is_nocase(a->text, b->text) : same_number(a, b);
}

/* Keys from the root down, kept on the stack so that only a difference costs memory. */
typedef struct Trail {
    const struct Trail *parent;
    const char *key;
} Trail;

static const char *dotted(Arena *arena, const Trail *trail)
{
    if (!trail)
        return "the top level";
    return trail->parent ? text_format(arena, "%.200s.%.80s", dotted(arena, trail->parent), trail->key) : trail->key;
}

static bool same_scalar(const Trail *trail, const Doc *a, const Doc *b)
{
    if (!doc_text(a) || !doc_text(b))
        return false;
    if (trail && word_in(trail->key, SCALE_KEYS) && text_is_nocase(a->text, b->text))
        return true;
    return text_is(a->text, b->text) || same_number(a, b);
}

static void compare(Arena *arena, const Trail *trail, const Doc *file, const Doc *embedded, Comparison *comparison)
{
    enum { MOST_DESCRIBED = 20 };
    if (!states_something(file) || !states_something(embedded))
        return;
    if (file->kind == DOC_MAP && embedded->kind == DOC_MAP) {
        EACH_ITEM (item, file)
            compare(arena, &(Trail){trail, item->key}, item->value, doc_get(embedded, item->key), comparison);
        return;
    }
    if (file->kind == DOC_LIST && embedded->kind == DOC_LIST && file->count == embedded->count) {
        for (size_t i = 0; i < file->count; i++)
            compare(arena, &(Trail){trail, show_plain(i).text}, file->items[i].value, embedded->items[i].value,
                    comparison);
        return;
    }
    comparison->compared++;
    if (same_scalar(trail, file, embedded))
        return;
    const char *difference = "";
    if (comparison->differences.count < MOST_DESCRIBED)
        difference = text_format(arena, "%s (%s in the file, %s in the checkpoint)", dotted(arena, trail),
                                 doc_describe(arena, file), doc_describe(arena, embedded));
    PUSH(arena, &comparison->differences, difference);
}

void compare_configs(Arena *arena, const Doc *file, const Doc *embedded, Comparison *comparison)
{
    for (size_t i = 0; i < doc_stream_count(file); i++)
        if (doc_is(doc_stream_at(file, i), DOC_MAP) && doc_is(embedded, DOC_MAP))
            compare(arena, NULL, doc_stream_at(file, i), embedded, comparison);
}
