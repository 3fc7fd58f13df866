/* Writes indented JSON as it goes. A key is NULL for an item of an array, and for the document itself. */
#ifndef CKPTCHECK_REPORT_JSON_WRITER_H
#define CKPTCHECK_REPORT_JSON_WRITER_H

#include <stdio.h>

#include "model/digest.h"
#include "model/doc.h"

typedef struct {
    FILE *out;
    bool keeps_non_finite; /* write NaN as Python does, rather than null */
    size_t depth;
    size_t inline_depth; /* from which on everything stays on one line; 0 for none */
    bool has_item;
} JsonWriter;

/* `bracket` is '{' or '['. Closing the outermost one ends the line. */
void json_open(JsonWriter *writer, const char *key, char bracket);
void json_open_inline(JsonWriter *writer, const char *key, char bracket);
void json_close(JsonWriter *writer, char bracket);

/* For a string that the caller writes and escapes itself, between the two. */
void json_open_string(JsonWriter *writer, const char *key);
void json_close_string(const JsonWriter *writer);

/* Each writes null for what is NULL or not known. */
void json_string(JsonWriter *writer, const char *key, const char *text);
void json_count(JsonWriter *writer, const char *key, Count count);
void json_real(JsonWriter *writer, const char *key, Real real);
void json_digest(JsonWriter *writer, const char *key, const Digest *digest);
void json_doc(JsonWriter *writer, const char *key, const Doc *doc);
void json_bool(JsonWriter *writer, const char *key, bool value);
void json_strings(JsonWriter *writer, const char *key, const Strings *strings);

#endif
