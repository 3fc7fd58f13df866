/* Built from events: libyaml's own loader has no depth limit and takes quadratic time over anchors. */
#include "syntax/yaml_tree.h"

#include <yaml.h>

#include "base/limit.h"
#include "base/map.h"
#include "syntax/encoding.h"

#define CORE_TAG "tag:yaml.org,2002:"
#define PYTHON_TAG CORE_TAG "python/"

/* Long text counts as several values, since whoever meets an alias of it reads it all again. */
enum { BYTES_A_VALUE = 64 };

/* An alias shares its node, so `size` and `height` are those that a walk would meet. */
typedef struct {
    const Doc *doc;
    uint64_t size, height;
    bool is_merge_key;
} YamlNode;

/* A key that is a number, a truth value or null. */
typedef struct {
    size_t position;
    const Doc *doc;
} TypedKey;

typedef VEC(TypedKey) TypedKeys;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    Arena *arena;
    Arena scratch;
    Fault *fault;
    bool refuse_nul;
    Map anchors;
    DocItems open_items; /* of every container being built, innermost last; a merge key's has no key */
    uint64_t values, aliased_values;
} YamlReader;

static uint32_t event_line(const YamlReader *reader)
{
    return (uint32_t)reader->event.start_mark.line + 1;
}

/* Slips that libyaml's words do not point to. */
static const char *likely_cause(const char *text)
{
    if (strstr(text, ":\xc2\xa0") || strstr(text, "\n\xc2\xa0"))
        return "; it has a no-break space where YAML needs a plain one";
    if (strstr(text, ": *.") || strstr(text, "- *.") || strstr(text, "[*.") || strstr(text, ", *."))
        return "; a value that starts with * needs quotes";
    return strstr(text, "\n\t") ? "; it indents with a tab, where YAML needs spaces" : "";
}

static bool next_event(YamlReader *reader)
{
    yaml_event_delete(&reader->event);
    const yaml_parser_t *parser = &reader->parser;
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem) {
        reader->arena->failed = true;
        return false;
    }
    uint32_t line = parser->error == YAML_READER_ERROR
                        ? line_at(reader->text, strnlen(reader->text, parser->problem_offset))
                        : (uint32_t)parser->problem_mark.line + 1;
    return fail_at(reader->fault, line, "not valid YAML: %s%s%s%s", parser->problem, parser->context ? " " : "",
                   parser->context ? parser->context : "", likely_cause(reader->text));
}

static DocKind scalar_kind(const char *text, const char *tag, bool plain)
{
    if (tag && (text_is(tag, CORE_TAG "str") || word_in(tag, PYTHON_TAG "str " PYTHON_TAG "unicode")))
        return DOC_TEXT;
    if (tag && !word_in(tag, CORE_TAG "int " CORE_TAG "float " CORE_TAG "bool " CORE_TAG "null " PYTHON_TAG "long"))
        return DOC_OPAQUE;
    if (!tag && !plain)
        return DOC_TEXT;
    if (!*text || word_in(text, "~ null Null NULL"))
        return DOC_NULL;
    if (word_in(text, "true True TRUE false False FALSE yes Yes YES no No NO on On ON off Off OFF"))
        return DOC_BOOL;
    return doc_spells_number(text) ? DOC_NUMBER : DOC_TEXT;
}

static bool read_scalar(YamlReader *reader, YamlNode *node)
{
    const char *value = (const char *)reader->event.data.scalar.value;
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    DocKind kind = scalar_kind(value, (const char *)reader->event.data.scalar.tag, plain);
    if (strlen(value) != reader->event.data.scalar.length) {
        if (reader->refuse_nul)
            return fail_at(reader->fault, event_line(reader), "a NUL character in a string");
        kind = DOC_OPAQUE;
    }
    node->doc = doc_scalar(reader->arena, kind, text_clone(reader->arena, value), event_line(reader));
    node->size += reader->event.data.scalar.length / BYTES_A_VALUE;
    node->is_merge_key = plain && text_is(value, "<<");
    return node->doc != NULL;
}

static bool read_alias(YamlReader *reader, size_t depth, YamlNode *node)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const YamlNode *anchored = map_get(&reader->anchors, name);
    if (!anchored)
        return fail_at(reader->fault, event_line(reader), "the alias *%.80s has no anchor", name);
    if (anchored->doc)
        *node = *anchored;
    else /* It points at its own ancestor, as dumped Python objects do. */
        node->doc = doc_scalar(reader->arena, DOC_OPAQUE, "", event_line(reader));
    reader->aliased_values += node->size;
    return node->doc && within_limit(reader->fault, LIMIT_ALIAS_VALUES, reader->aliased_values) &&
           within_limit(reader->fault, LIMIT_DEPTH, depth + node->height);
}

static bool merge_into(YamlReader *reader, DocItems *merged, Map *taken, const Doc *source)
{
    if (source->kind == DOC_LIST) {
        EACH_ITEM (item, source)
            if (!merge_into(reader, merged, taken, item->value))
                return false;
        return true;
    }
    if (source->kind != DOC_MAP)
        return fail_at(reader->fault, source->line, "a merge key (<<) needs a map or a list of maps");
    EACH_ITEM (item, source)
        if (map_add(&reader->scratch, taken, item->key))
            PUSH(&reader->scratch, merged, *item);
    return true;
}

/* A map's own keys win over merged ones, and earlier sources over later. */
static bool resolve_merges(YamlReader *reader, DocItems *items)
{
    bool merges = false;
    EACH (const DocItem, item, items)
        merges |= !item->key;
    if (!merges)
        return true;
    DocItems merged = {0};
    Map taken = {0};
    EACH (const DocItem, item, items)
        if (item->key && PUSH(&reader->scratch, &merged, *item))
            map_add(&reader->scratch, &taken, item->key);
    EACH (const DocItem, item, items)
        if (!item->key && !merge_into(reader, &merged, &taken, item->value))
            return false;
    *items = merged;
    return true;
}

/* `1` and `'1'` are two keys. Lookups are by text, so the one that is no text gives way. */
static void separate_typed_keys(YamlReader *reader, DocItems items, const TypedKeys *typed)
{
    Map texts = {0};
    EACH (const TypedKey, key, typed)
        items.items[key->position].key = NULL;
    EACH (const DocItem, item, &items)
        if (item->key)
            map_add(&reader->scratch, &texts, item->key);
    EACH (const TypedKey, key, typed) {
        const char *text = key->doc->text;
        items.items[key->position].key =
            map_get(&texts, text) ? text_format(reader->arena, "%s (unquoted)", text) : text;
    }
}

uint32_t yaml_line_of_key(const char *text, const DocItem *item)
{
    const Doc *value = item->value;
    size_t length = strlen(item->key);
    uint32_t found = 0;
    uint32_t above = 0; /* the last line before the value's that is no comment, if it starts with the key */
    for (uint32_t line = 1; *text && line <= value->line; line++) {
        const char *mark = text + strspn(text, " \t\"'");
        bool has_key = strncmp(mark, item->key, length) == 0 && mark[length + strspn(mark + length, " \t\"'")] == ':';
        if (line == value->line)
            found = has_key ? line : above;
        else if (*mark != '#' && *mark != '\n')
            above = has_key ? line : 0;
        text += span_until(text, '\n');
        text += *text == '\n';
    }
    return found ? found : value->line;
}

static const Doc *build_map(YamlReader *reader, DocItems items, uint32_t line)
{
    if (!resolve_merges(reader, &items))
        return NULL;
    const Doc *map = doc_container(reader->arena, DOC_MAP, items.items, items.count, line);
    const DocItem *duplicate = map ? doc_duplicate(map) : NULL;
    if (!duplicate)
        return map;
    fail_at(reader->fault, yaml_line_of_key(reader->text, duplicate),
            "duplicate key \"%.80s\"; readers disagree on which of the two counts", duplicate->key);
    return NULL;
}

/* yaml.dump writes an OrderedDict as a call on a list of pairs. */
static const Doc *map_from_pairs(YamlReader *reader, const Doc *arguments)
{
    DocItems items = {0};
    EACH_ITEM (pair, doc_at(arguments, "0")) {
        const Doc *key = doc_at(pair->value, "0");
        const Doc *value = doc_at(pair->value, "1");
        if (key && value)
            PUSH(&reader->scratch, &items, (DocItem){key->text, value});
    }
    return build_map(reader, items, arguments->line);
}

static const Doc *unwrap_python(YamlReader *reader, const Doc *doc, const char *tag)
{
    if (!doc || !starts_with(tag, PYTHON_TAG "object"))
        return doc;
    if (doc->kind == DOC_LIST)
        return ends_with_nocase(tag, ".OrderedDict") ? map_from_pairs(reader, doc)
                                                     : doc_scalar(reader->arena, DOC_OPAQUE, "", doc->line);
    return doc_is(doc_get(doc, "dictitems"), DOC_MAP) ? doc_get(doc, "dictitems") : doc;
}

static bool read_node(YamlReader *reader, size_t depth, YamlNode *node);

static bool read_item(YamlReader *reader, size_t depth, bool in_map, YamlNode *parent, const Doc **typed_key)
{
    DocItem item = {0};
    YamlNode node;
    if (in_map) {
        if (!read_node(reader, depth, &node) || !next_event(reader))
            return false;
        /* Nothing looks up a key that is a list or a map; it only has to differ from the others. */
        if (node.height)
            item.key = text_format(reader->arena, "?%s", show_plain(reader->values).text);
        else if (!node.is_merge_key)
            item.key = node.doc->text;
        if (!node.height && !node.is_merge_key && node.doc->kind != DOC_TEXT)
            *typed_key = node.doc;
        parent->size += node.size - 1;
    }
    if (!read_node(reader, depth, &node))
        return false;
    item.value = node.doc;
    parent->size += node.size;
    parent->height = max_u64(parent->height, node.height + 1);
    return PUSH(&reader->scratch, &reader->open_items, item);
}

static bool read_container(YamlReader *reader, size_t depth, YamlNode *node)
{
    bool is_map = reader->event.type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *written = is_map ? reader->event.data.mapping_start.tag : reader->event.data.sequence_start.tag;
    const char *tag = written ? text_clone(&reader->scratch, (const char *)written) : "";
    uint32_t line = event_line(reader);
    size_t first = reader->open_items.count;
    TypedKeys typed = {0};
    node->height = 1;
    if (!within_limit(reader->fault, LIMIT_DEPTH, depth + 1))
        return false;
    for (;;) {
        if (!next_event(reader))
            return false;
        if (reader->event.type == YAML_MAPPING_END_EVENT || reader->event.type == YAML_SEQUENCE_END_EVENT)
            break;
        TypedKey key = {.position = reader->open_items.count - first};
        if (!read_item(reader, depth + 1, is_map, node, &key.doc) || (key.doc && !PUSH(&reader->scratch, &typed, key)))
            return false;
    }
    DocItems items = {.count = reader->open_items.count - first};
    items.items = items.count ? reader->open_items.items + first : NULL;
    reader->open_items.count = first;
    if (typed.count && typed.count < items.count)
        separate_typed_keys(reader, items, &typed);
    const Doc *doc = is_map ? build_map(reader, items, line)
                            : doc_container(reader->arena, DOC_LIST, items.items, items.count, line);
    node->doc = unwrap_python(reader, doc, tag);
    return node->doc != NULL;
}

static const char *event_anchor(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_MAPPING_START_EVENT ? event->data.mapping_start.anchor
                                                                  : event->data.sequence_start.anchor);
}

/* Reads the node that the current event opens. */
static bool read_node(YamlReader *reader, size_t depth, YamlNode *node)
{
    *node = (YamlNode){.size = 1};
    if (!within_limit(reader->fault, LIMIT_VALUES, ++reader->values))
        return false;
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth, node);

    const char *anchor = event_anchor(&reader->event);
    YamlNode *anchored = anchor ? NEW(&reader->scratch, YamlNode) : NULL;
    if (anchored)
        map_put(&reader->scratch, &reader->anchors, text_clone(&reader->scratch, anchor), anchored);
    if (!(reader->event.type == YAML_SCALAR_EVENT ? read_scalar(reader, node) : read_container(reader, depth, node)))
        return false;
    if (anchored)
        *anchored = *node;
    return true;
}

static const Doc *read_stream(YamlReader *reader)
{
    DocItems documents = {0};
    while (reader->event.type != YAML_STREAM_END_EVENT) {
        if (!next_event(reader))
            return NULL;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        YamlNode root;
        if (!next_event(reader) || !read_node(reader, 0, &root))
            return NULL;
        if (!doc_is_absent(root.doc))
            PUSH(&reader->scratch, &documents, (DocItem){NULL, root.doc});
    }
    if (documents.count > 1)
        return doc_container(reader->arena, DOC_STREAM, documents.items, documents.count, 1);
    return documents.count ? documents.items[0].value : doc_scalar(reader->arena, DOC_NULL, "", 1);
}

const Doc *yaml_parse(Arena *arena, const char *text, size_t length, bool refuse_nul, Fault *fault)
{
    YamlReader reader = {.text = text, .arena = arena, .fault = fault, .refuse_nul = refuse_nul};
    if (!yaml_parser_initialize(&reader.parser)) {
        arena->failed = true;
        return NULL;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    const Doc *doc = read_stream(&reader);
    if (fault->kind == FAULT_LIMIT)
        fault->line = event_line(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    arena_discard(&reader.scratch, arena);
    return arena->failed ? NULL : doc;
}
