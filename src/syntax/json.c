#include "syntax/json.h"

#include <cJSON.h>
#include <errno.h>
#include <pthread.h>

#include "syntax/encoding.h"
#include "syntax/json_scan.h"
#include "syntax/json_tree.h"

/* cJSON's tree takes 10 to 40 times the text, and only one thread at a time can build one. */
enum { LONGEST_FOR_CJSON = 1 << 20 };

/* Every cJSON parse writes a global. */
static pthread_mutex_t cjson_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct {
    JsonScan scan;
    size_t next_mark;
    DocItems open_items; /* of every container being built, innermost last */
} Converter;

static const Doc *convert(Converter *converter, cJSON *node);

static const Doc *convert_container(Converter *converter, cJSON *node, uint32_t line)
{
    Arena *arena = converter->scan.arena;
    size_t first = converter->open_items.count;
    while (node->child) {
        /* Each child is freed once it is converted, so the two trees never both stand whole. */
        cJSON *child = cJSON_DetachItemViaPointer(node, node->child);
        DocItem item = {cJSON_IsObject(node) ? text_clone(arena, child->string) : NULL, convert(converter, child)};
        cJSON_Delete(child);
        if (!item.value || !PUSH(converter->scan.scratch, &converter->open_items, item))
            return NULL;
    }
    size_t count = converter->open_items.count - first;
    converter->open_items.count = first;
    return json_container(arena, cJSON_IsObject(node) ? DOC_MAP : DOC_LIST,
                          count ? converter->open_items.items + first : NULL, count, line, converter->scan.fault);
}

static const Doc *convert(Converter *converter, cJSON *node)
{
    Arena *arena = converter->scan.arena;
    if (converter->next_mark == converter->scan.marks.count) {
        fail_at(converter->scan.fault, 0, "not valid JSON");
        return NULL;
    }
    JsonMark mark = converter->scan.marks.items[converter->next_mark++];
    if (mark.number)
        return doc_scalar(arena, DOC_NUMBER, mark.number, mark.line);
    if (cJSON_IsString(node))
        return doc_scalar(arena, DOC_TEXT, text_clone(arena, node->valuestring), mark.line);
    if (cJSON_IsBool(node))
        return doc_scalar(arena, DOC_BOOL, cJSON_IsTrue(node) ? "true" : "false", mark.line);
    if (cJSON_IsNull(node))
        return doc_scalar(arena, DOC_NULL, "null", mark.line);
    return convert_container(converter, node, mark.line);
}

static cJSON *parse_scanned(JsonScan *scan, const char *text, size_t length)
{
    const char *end = text;
    pthread_mutex_lock(&cjson_lock);
    errno = 0;
    cJSON *root = cJSON_ParseWithLengthOpts(text, length + 1, &end, true);
    bool out_of_memory = errno == ENOMEM;
    pthread_mutex_unlock(&cjson_lock);
    if (!root && out_of_memory)
        scan->arena->failed = true;
    else if (!root)
        fail_at(scan->fault, line_at(text, (size_t)(end - text)),
                "not valid JSON: a comma, colon or quote is missing here, or text follows the document");
    return root;
}

static const Doc *parse_short(JsonScan scan, const char *text, size_t length)
{
    Converter converter = {.scan = scan};
    char *copy = arena_alloc(scan.scratch, length + 1, 1);
    if (!copy || !json_scan(&converter.scan, memcpy(copy, text, length), length))
        return NULL;
    cJSON *root = parse_scanned(&converter.scan, copy, length);
    const Doc *doc = root ? convert(&converter, root) : NULL;
    cJSON_Delete(root);
    return doc;
}

const Doc *json_parse(Arena *arena, const char *text, size_t length, bool refuse_nul, Fault *fault)
{
    Arena scratch = {0};
    const Doc *doc;
    if (length <= LONGEST_FOR_CJSON) {
        JsonScan scan = {.arena = arena, .scratch = &scratch, .refuse_nul = refuse_nul, .fault = fault};
        doc = parse_short(scan, text, length);
    } else {
        MemorySource memory = memory_source((const uint8_t *)text, length);
        Stream stream = stream_over(&memory.source, &scratch, fault);
        doc = json_read_tree(arena, &stream, refuse_nul ? JSON_NAMES : JSON_PYTHON);
    }
    arena_discard(&scratch, arena);
    return doc;
}
