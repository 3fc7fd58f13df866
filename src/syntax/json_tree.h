/* Document trees straight from a stream of JSON, without the text or a second tree in memory. */
#ifndef CKPTCHECK_SYNTAX_JSON_TREE_H
#define CKPTCHECK_SYNTAX_JSON_TREE_H

#include "syntax/json_stream.h"

/* The rest of the stream as json_parse would give it. NULL on a fault. */
const Doc *json_read_tree(Arena *arena, Stream *stream, JsonRules rules);

/* The value that the reader has just given, with all that it holds. NULL on a fault. */
const Doc *json_read_value(Arena *arena, JsonReader *reader, const JsonValue *value);

/* A map of only the top-level numbers and strings, however much lies beneath them. NULL on a fault. */
const Doc *json_read_scalars(Arena *arena, Stream *stream);

/* A map or a list of those items; NULL, with a fault, if a key is repeated. */
const Doc *json_container(Arena *arena, DocKind kind, const DocItem *items, size_t count, uint32_t line, Fault *fault);

#endif
