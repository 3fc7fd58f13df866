#include "model/doc.h"

#include <math.h>

#include "base/text.h"

enum { LARGEST_UNSORTED_MAP = 16, LONGEST_QUOTE = 80, LONGEST_KEY_IN_PATH = 256 };

/* The text itself, or a copy with its access tokens hidden. The first of them becomes the doc's. */
static const char *without_secrets(Arena *arena, Doc *doc, const char *text, const char *key)
{
    size_t length = strlen(text);
    if (!secret_is_in(text, length, key))
        return text;
    char *copy = arena_copy(arena, text, length + 1, 1);
    Secret *secret = NEW(arena, Secret);
    if (!copy || !secret)
        return "";
    secret_hide(copy, length, key, secret);
    secret->line = doc->line;
    if (!doc->secret)
        doc->secret = secret;
    return copy;
}

Doc *doc_scalar(Arena *arena, DocKind kind, const char *text, uint32_t line)
{
    Doc *doc = NEW(arena, Doc);
    if (!doc)
        return NULL;
    *doc = (Doc){.kind = kind, .line = line, .text = text};
    if (kind == DOC_TEXT)
        doc->text = without_secrets(arena, doc, text, NULL);
    return doc;
}

/* A token may be a key, or be known only by its key. */
static void hide_secrets_in_item(Arena *arena, Doc *container, DocItem *item)
{
    if (item->key)
        item->key = without_secrets(arena, container, item->key, NULL);
    if (item->key && doc_is(item->value, DOC_TEXT) && secret_is_named(item->value->text, item->key)) {
        Doc *value = doc_scalar(arena, DOC_TEXT, "", item->value->line);
        if (!value)
            return;
        value->text = without_secrets(arena, value, item->value->text, item->key);
        item->value = value;
    }
    if (container->secret || !item->value || !item->value->secret)
        return;
    Secret *secret = arena_copy(arena, item->value->secret, 1, sizeof *secret);
    if (secret && !*secret->key)
        secret_set_key(secret, item->key);
    container->secret = secret;
}

static int compare_items(const void *a, const void *b)
{
    const DocItem *x = a;
    const DocItem *y = b;
    int order = strcmp(x->key, y->key);
    return order ? order : compare_u64(x->value->line, y->value->line);
}

Doc *doc_container(Arena *arena, DocKind kind, const DocItem *items, size_t count, uint32_t line)
{
    Doc *doc = doc_scalar(arena, kind, "", line);
    if (!doc)
        return NULL;
    DocItem *kept = arena_copy(arena, items, count, sizeof *items);
    for (size_t i = 0; kept && i < count; i++)
        hide_secrets_in_item(arena, doc, &kept[i]);
    doc->items = kept;
    doc->count = count;
    if (kept && kind == DOC_MAP && count > LARGEST_UNSORTED_MAP) {
        DocItem *sorted = arena_copy(arena, kept, count, sizeof *items);
        if (sorted)
            vec_sort(sorted, count, sizeof *sorted, compare_items);
        doc->by_key = sorted;
    }
    return arena->failed ? NULL : doc;
}

Doc *doc_from_real(Arena *arena, double value)
{
    if (isnan(value))
        return doc_scalar(arena, DOC_NUMBER, "NaN", 0);
    if (isinf(value))
        return doc_scalar(arena, DOC_NUMBER, value < 0 ? "-Infinity" : "Infinity", 0);
    return doc_scalar(arena, DOC_NUMBER, text_clone(arena, show_exact(value).text), 0);
}

Doc *doc_from_count(Arena *arena, uint64_t value)
{
    return doc_scalar(arena, DOC_NUMBER, text_clone(arena, show_plain(value).text), 0);
}

const Doc *doc_clone(Arena *arena, const Doc *doc)
{
    if (!doc->count)
        return doc_scalar(arena, doc->kind, text_clone(arena, doc->text), doc->line);
    DocItem *items = NEW_ARRAY(arena, DocItem, doc->count);
    for (size_t i = 0; i < doc->count && !arena->failed; i++) {
        const DocItem *item = &doc->items[i];
        items[i] = (DocItem){item->key ? text_clone(arena, item->key) : NULL, doc_clone(arena, item->value)};
    }
    return arena->failed ? NULL : doc_container(arena, doc->kind, items, doc->count, doc->line);
}

const DocItem *doc_duplicate(const Doc *map)
{
    const DocItem *items = map->by_key ? map->by_key : map->items;
    for (size_t later = 1; later < map->count; later++)
        for (size_t earlier = map->by_key ? later - 1 : 0; earlier < later; earlier++)
            if (text_is(items[earlier].key, items[later].key))
                return &items[later];
    return NULL;
}

const Doc *doc_get(const Doc *map, const char *key)
{
    if (!doc_is(map, DOC_MAP))
        return NULL;
    if (!map->by_key) {
        EACH_ITEM (item, map)
            if (text_is(item->key, key))
                return item->value;
        return NULL;
    }
    for (size_t low = 0, high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(key, map->by_key[middle].key);
        if (!order)
            return map->by_key[middle].value;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}

static const Doc *child_named(const Doc *doc, const char *name)
{
    uint64_t index;
    if (!doc_is(doc, DOC_LIST))
        return doc_get(doc, name);
    return parse_digits(&name, &index) && !*name && index < doc->count ? doc->items[index].value : NULL;
}

const Doc *doc_at(const Doc *doc, const char *dotted_path)
{
    const Doc *found = child_named(doc, dotted_path);
    for (const char *dot = dotted_path; doc && !found && (dot = strchr(dot, '.')); dot++) {
        char key[LONGEST_KEY_IN_PATH];
        size_t length = (size_t)(dot - dotted_path);
        if (length >= sizeof key)
            break;
        memcpy(key, dotted_path, length);
        key[length] = '\0';
        found = doc_at(child_named(doc, key), dot + 1);
    }
    return found;
}

size_t doc_stream_count(const Doc *doc)
{
    return doc_is(doc, DOC_STREAM) ? doc->count : doc != NULL;
}

const Doc *doc_stream_at(const Doc *doc, size_t index)
{
    return doc_is(doc, DOC_STREAM) ? doc->items[index].value : doc;
}

const char *doc_text(const Doc *doc)
{
    return doc_is(doc, DOC_TEXT) || doc_is(doc, DOC_NUMBER) ? doc->text : NULL;
}

static bool parse_in_base(const char *digits, uint64_t base, uint64_t *value)
{
    *value = 0;
    for (const char *at = digits; *at; at++) {
        int digit = hex_digit(*at);
        if (*at != '_' && (digit < 0 || (uint64_t)digit >= base || !checked_mul(*value, base, value) ||
                           !checked_add(*value, (uint64_t)digit, value)))
            return false;
    }
    return *digits != '\0';
}

static bool parse_base_60(const char *text, uint64_t *value)
{
    if (*text == '0' || !parse_digits(&text, value) || *text != ':')
        return false;
    while (*text == ':') {
        uint64_t part;
        text++;
        if (!parse_digits(&text, &part) || part >= 60 || !checked_mul(*value, 60, value) ||
            !checked_add(*value, part, value))
            return false;
    }
    return !*text;
}

/* YAML 1.1 also has 0x10, 0b11, 010 (which is eight) and 1:30. */
static bool parse_yaml_integer(const char *text, uint64_t *value)
{
    if (*text != '0')
        return parse_base_60(text, value);
    if (text[1] == 'x' || text[1] == 'b')
        return parse_in_base(text + 2, text[1] == 'x' ? 16 : 2, value);
    return parse_in_base(text, 8, value);
}

static bool parse_plain_integer(const char *text, uint64_t *value)
{
    return *text != '0' && parse_digits(&text, value) && !*text;
}

static bool parse_number(const char *text, double *value, Count *whole)
{
    const char *magnitude = text + (*text == '-' || *text == '+');
    uint64_t integer;
    *whole = (Count){0};
    if (parse_plain_integer(magnitude, &integer) || parse_yaml_integer(magnitude, &integer)) {
        *value = (double)integer;
        *whole = (Count){*text != '-' || !integer, integer};
    } else if (word_in_nocase(magnitude, ".inf infinity")) {
        *value = INFINITY;
    } else if (word_in_nocase(text, ".nan nan")) {
        *value = NAN;
    } else {
        return parse_decimal(text, value, whole);
    }
    if (*text == '-')
        *value = -*value;
    return true;
}

static bool read_number(const Doc *doc, double *value, Count *whole)
{
    if (doc_is(doc, DOC_NUMBER))
        return parse_number(doc->text, value, whole);
    return doc_is(doc, DOC_TEXT) && parse_decimal(doc->text, value, whole);
}

Real doc_real(const Doc *doc)
{
    double value;
    Count whole;
    return read_number(doc, &value, &whole) ? (Real){true, value} : (Real){0};
}

Count doc_count(const Doc *doc)
{
    double value;
    Count whole;
    return read_number(doc, &value, &whole) ? whole : (Count){0};
}

bool doc_spells_number(const char *text)
{
    double value;
    Count whole;
    return !is_ascii_letter(text[*text == '-' || *text == '+']) && parse_number(text, &value, &whole);
}

const char *doc_describe(Arena *arena, const Doc *doc)
{
    if (doc_is_absent(doc))
        return "null";
    if (doc->kind == DOC_LIST || doc->kind == DOC_STREAM)
        return text_format(arena, "a list of %zu", doc->count);
    if (doc->kind == DOC_MAP || doc->kind == DOC_OPAQUE)
        return doc->kind == DOC_MAP ? "a map" : "an object";
    const char *quote = doc->kind == DOC_TEXT ? "\"" : "";
    const char *more = strnlen(doc->text, LONGEST_QUOTE + 1) > LONGEST_QUOTE ? "..." : "";
    return text_format(arena, "%s%.*s%s%s", quote, LONGEST_QUOTE, doc->text, more, quote);
}
