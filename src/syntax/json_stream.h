/*
 * JSON one value at a time, for text that is too large to hold as a tree. Memory grows only with the longest string.
 *
 * A fault is sticky: every later call returns false, so a caller may loop without looking and ask json_finish.
 */
#ifndef CKPTCHECK_SYNTAX_JSON_STREAM_H
#define CKPTCHECK_SYNTAX_JSON_STREAM_H

#include "model/doc.h"
#include "syntax/stream.h"

typedef enum {
    JSON_PYTHON, /* takes NaN and Infinity; a NUL or half a surrogate pair reads as U+FFFD */
    JSON_NAMES,  /* the same, but a NUL is refused, since strings name files */
    JSON_STRICT, /* as Rust's serde reads it: no NaN, no number past a double's range, no half pair */
    JSON_EXACT,  /* the same, and a NUL is refused */
} JsonRules;

typedef struct {
    char *bytes;
    size_t length, capacity;
} JsonText;

enum { JSON_BUFFER_BYTES = 4096, JSON_DEEPEST = 128 };

typedef struct {
    Stream *stream;
    JsonRules rules;
    uint64_t left; /* bytes of the text that are not yet in the buffer */
    uint8_t buffer[JSON_BUFFER_BYTES];
    size_t next, end;
    uint32_t line;
    size_t depth;
    bool is_map[JSON_DEEPEST]; /* of each open container */
    bool just_opened;
    bool failed;
    JsonText key, text;
} JsonReader;

/* The key and the text last until the next value is read. */
typedef struct {
    const char *key;  /* NULL outside a map */
    const char *text; /* a scalar as written; "" otherwise */
    DocKind kind;
    uint32_t line;
    size_t depth; /* of its items, if it is a map or a list */
} JsonValue;

/* Starts on the stream's next `length` bytes, and reads the start of the document. Faults go to the stream's. */
bool json_start(JsonReader *reader, Stream *stream, uint64_t length, JsonRules rules, JsonValue *root);

/* The next item of a map or a list, past whatever was left unread of the one before. False after the last. */
bool json_next(JsonReader *reader, const JsonValue *container, JsonValue *item);

/* Reads whatever is left, and returns whether the whole text was one sound document. */
bool json_finish(JsonReader *reader);

#endif
