#include "report/json_writer.h"

#include <math.h>

#include "base/text.h"
#include "report/escape.h"

static void break_line(const JsonWriter *writer)
{
    putc_unlocked('\n', writer->out);
    for (size_t i = 0; i < 2 * writer->depth; i++)
        putc_unlocked(' ', writer->out);
}

static void begin_value(JsonWriter *writer, const char *key)
{
    if (writer->has_item)
        fputs(writer->inline_depth ? ", " : ",", writer->out);
    if (writer->depth && !writer->inline_depth)
        break_line(writer);
    if (key) {
        put_json_string(writer->out, key);
        fputs(": ", writer->out);
    }
    writer->has_item = true;
}

static void put_raw(JsonWriter *writer, const char *key, const char *text)
{
    begin_value(writer, key);
    fputs(text, writer->out);
}

void json_open(JsonWriter *writer, const char *key, char bracket)
{
    begin_value(writer, key);
    putc(bracket, writer->out);
    writer->depth++;
    writer->has_item = false;
}

void json_open_inline(JsonWriter *writer, const char *key, char bracket)
{
    json_open(writer, key, bracket);
    if (!writer->inline_depth)
        writer->inline_depth = writer->depth;
}

void json_close(JsonWriter *writer, char bracket)
{
    writer->depth--;
    if (writer->has_item && !writer->inline_depth)
        break_line(writer);
    if (writer->inline_depth > writer->depth)
        writer->inline_depth = 0;
    putc(bracket, writer->out);
    writer->has_item = true;
    if (!writer->depth)
        putc('\n', writer->out);
}

void json_open_string(JsonWriter *writer, const char *key)
{
    put_raw(writer, key, "\"");
}

void json_close_string(const JsonWriter *writer)
{
    putc('"', writer->out);
}

void json_string(JsonWriter *writer, const char *key, const char *text)
{
    if (!text) {
        put_raw(writer, key, "null");
        return;
    }
    begin_value(writer, key);
    put_json_string(writer->out, text);
}

void json_count(JsonWriter *writer, const char *key, Count count)
{
    put_raw(writer, key, count.known ? show_plain(count.value).text : "null");
}

void json_real(JsonWriter *writer, const char *key, Real real)
{
    put_raw(writer, key, real.known && isfinite(real.value) ? show_exact(real.value).text : "null");
}

void json_digest(JsonWriter *writer, const char *key, const Digest *digest)
{
    json_string(writer, key, digest && digest->known ? show_digest(digest).text : NULL);
}

void json_bool(JsonWriter *writer, const char *key, bool value)
{
    put_raw(writer, key, value ? "true" : "false");
}

void json_strings(JsonWriter *writer, const char *key, const Strings *strings)
{
    json_open(writer, key, '[');
    for (size_t i = 0; i < strings->count; i++)
        json_string(writer, NULL, strings->items[i]);
    json_close(writer, ']');
}

/* Of the spellings that doc_real reads, those that are JSON too: no `+1`, `1_000`, `010`, `.5` or `1.`. */
static bool is_json_number(const char *text)
{
    text += *text == '-';
    const char *point = strchr(text, '.');
    return is_ascii_digit(*text) && !(*text == '0' && is_ascii_digit(text[1])) &&
           (!point || is_ascii_digit(point[1])) && strspn(text, "0123456789.eE+-") == strlen(text);
}

static void write_number(JsonWriter *writer, const char *key, const Doc *number)
{
    if (is_json_number(number->text) || (writer->keeps_non_finite && word_in(number->text, "NaN Infinity -Infinity")))
        put_raw(writer, key, number->text);
    else if (doc_count(number).known)
        json_count(writer, key, doc_count(number));
    else
        json_real(writer, key, doc_real(number));
}

void json_doc(JsonWriter *writer, const char *key, const Doc *doc)
{
    if (doc_is_absent(doc) || doc->kind == DOC_OPAQUE) {
        put_raw(writer, key, "null");
    } else if (doc->kind == DOC_BOOL) {
        json_bool(writer, key, word_in_nocase(doc->text, "true yes on"));
    } else if (doc->kind == DOC_NUMBER) {
        write_number(writer, key, doc);
    } else if (doc->kind == DOC_TEXT) {
        json_string(writer, key, doc->text);
    } else {
        json_open(writer, key, doc->kind == DOC_MAP ? '{' : '[');
        EACH_ITEM (item, doc)
            json_doc(writer, item->key, item->value);
        json_close(writer, doc->kind == DOC_MAP ? '}' : ']');
    }
}
