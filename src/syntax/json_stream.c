#include "syntax/json_stream.h"

#include <math.h>
#include <utf8proc.h>

#include "base/limit.h"
#include "syntax/encoding.h"
#include "syntax/json_word.h"

enum { END = -1, REPLACEMENT_CHARACTER = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

/* A surrogate pair is the longest thing that has to be seen whole. */
enum { ESCAPE_BYTES = 6, LOOK_AHEAD = 2 * ESCAPE_BYTES };

static bool stop(JsonReader *reader)
{
    reader->failed = true;
    return false;
}

static bool refuse(JsonReader *reader, const char *why)
{
    if (!reader->failed)
        fail_at(reader->stream->fault, reader->line, "%s", why);
    return stop(reader);
}

static void refill(JsonReader *reader)
{
    size_t kept = reader->end - reader->next;
    size_t more = (size_t)min_u64(reader->left, JSON_BUFFER_BYTES - kept);
    memmove(reader->buffer, reader->buffer + reader->next, kept);
    reader->next = 0;
    reader->end = kept + more;
    reader->left -= more;
    if (!stream_read(reader->stream, reader->buffer + kept, more)) {
        reader->end = reader->left = 0;
        stop(reader);
    }
}

/* The next byte, or END. LOOK_AHEAD bytes are then in the buffer, if the text has them. */
static inline int peek(JsonReader *reader)
{
    if (reader->end - reader->next < LOOK_AHEAD && reader->left)
        refill(reader);
    return reader->next < reader->end ? reader->buffer[reader->next] : END;
}

static inline int peek_past_space(JsonReader *reader)
{
    for (;; reader->next++) {
        int byte = peek(reader);
        if (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r')
            return byte;
        reader->line += byte == '\n';
    }
}

static bool append(JsonReader *reader, JsonText *text, const uint8_t *bytes, size_t length)
{
    size_t needed = text->length + length + 1;
    if (needed > text->capacity) {
        if (!within_limit(reader->stream->fault, LIMIT_HEADER_BYTES, needed - 1))
            return stop(reader);
        char *larger = arena_alloc(reader->stream->scratch, needed, 2);
        if (!larger)
            return stop(reader);
        if (text->length)
            memcpy(larger, text->bytes, text->length);
        text->bytes = larger;
        text->capacity = 2 * needed;
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
    return true;
}

/* The value of the `\uXXXX` that lies `ahead` bytes on, or -1. */
static int32_t escaped_unit(const JsonReader *reader, size_t ahead)
{
    if (reader->end - reader->next < ahead + ESCAPE_BYTES)
        return -1;
    const uint8_t *escape = reader->buffer + reader->next + ahead;
    int32_t unit = escape[0] == '\\' && escape[1] == 'u' ? 0 : -1;
    for (size_t i = 2; i < ESCAPE_BYTES && unit >= 0; i++)
        unit = hex_digit(escape[i]) < 0 ? -1 : unit << 4 | hex_digit(escape[i]);
    return unit;
}

static bool is_surrogate(int32_t unit, int32_t half)
{
    return unit >= half && unit < half + 0x400;
}

static bool read_unicode_escape(JsonReader *reader, JsonText *text)
{
    int32_t code = escaped_unit(reader, 0);
    int32_t second = escaped_unit(reader, ESCAPE_BYTES);
    if (code < 0)
        return refuse(reader, "a bad escape in a string; write a backslash as \\\\");
    reader->next += ESCAPE_BYTES;
    if (is_surrogate(code, HIGH_SURROGATE) && is_surrogate(second, LOW_SURROGATE)) {
        code = 0x10000 + ((code - HIGH_SURROGATE) << 10) + (second - LOW_SURROGATE);
        reader->next += ESCAPE_BYTES;
    }
    bool is_half = is_surrogate(code, HIGH_SURROGATE) || is_surrogate(code, LOW_SURROGATE);
    if (is_half && reader->rules >= JSON_STRICT)
        return refuse(reader, "half of a surrogate pair in a string");
    if (!code && (reader->rules == JSON_NAMES || reader->rules == JSON_EXACT))
        return refuse(reader, "a NUL character (\\u0000) in a string");
    uint8_t bytes[4];
    utf8proc_ssize_t length = utf8proc_encode_char(is_half || !code ? REPLACEMENT_CHARACTER : code, bytes);
    return append(reader, text, bytes, (size_t)length);
}

static bool read_escape(JsonReader *reader, JsonText *text)
{
    static const char letters[] = "\"\\/bfnrt";
    static const uint8_t meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = NULL;
    if (reader->next + 1 < reader->end)
        letter = memchr(letters, reader->buffer[reader->next + 1], sizeof letters - 1);
    if (!letter)
        return read_unicode_escape(reader, text);
    reader->next += 2;
    return append(reader, text, &meanings[letter - letters], 1);
}

static bool is_plain(int byte)
{
    return byte >= ' ' && byte != '"' && byte != '\\';
}

/* The next byte is the opening quote. */
static bool read_string(JsonReader *reader, JsonText *text)
{
    unsigned all_bits = 0;
    text->length = 0;
    reader->next++;
    for (;;) {
        const uint8_t *run = reader->buffer + reader->next;
        size_t length = 0;
        for (size_t most = reader->end - reader->next; length < most && is_plain(run[length]); length++)
            all_bits |= run[length];
        reader->next += length;
        if (!append(reader, text, run, length))
            return false;
        int byte = peek(reader);
        if (byte == '"')
            break;
        if (byte == END)
            return refuse(reader, "the text ends inside a string; is it cut off?");
        if (byte < ' ')
            return refuse(reader, "a line break or control character inside a string; is a quote missing?");
        if (byte == '\\' && !read_escape(reader, text))
            return false;
    }
    reader->next++;
    if (all_bits < 0x80)
        return true;
    Fault fault = {0};
    return require_utf8(text->bytes, text->length, &fault) || refuse(reader, fault.text);
}

static bool ends_word(int byte)
{
    return byte == END || (!is_ascii_digit((char)byte) && strchr(JSON_WORD_ENDS, byte));
}

static bool fits_a_double(const JsonText *number)
{
    enum { FEW_DIGITS = 300 };
    double value;
    Count whole;
    if (number->length < FEW_DIGITS && !strpbrk(number->bytes, "eEIN"))
        return true;
    return parse_decimal(number->bytes, &value, &whole) && isfinite(value);
}

static bool read_word(JsonReader *reader, DocKind *kind)
{
    JsonText *text = &reader->text;
    text->length = 0;
    if (!peek(reader))
        return refuse(reader, "a NUL byte");
    do {
        size_t length = 1;
        while (reader->next + length < reader->end && !ends_word(reader->buffer[reader->next + length]))
            length++;
        if (!append(reader, text, reader->buffer + reader->next, length))
            return false;
        reader->next += length;
    } while (!ends_word(peek(reader)));
    *kind = json_word_kind(text->bytes);
    bool is_too_large = *kind == DOC_NUMBER && reader->rules >= JSON_STRICT && !fits_a_double(text);
    if (*kind != DOC_OPAQUE && !is_too_large)
        return true;
    json_refuse_word(reader->stream->fault, reader->line, text->bytes);
    return stop(reader);
}

/* The next byte is not what the grammar needs. A word that is no JSON at all explains more. */
static bool refuse_next(JsonReader *reader)
{
    int byte = peek_past_space(reader);
    DocKind kind;
    if (byte == END && reader->depth)
        return refuse(reader, "the text ends with a bracket still open; is it cut off?");
    if (byte == END)
        return refuse(reader, "the file is empty");
    bool is_punctuation = byte && strchr(",:[]{}\"", byte);
    if (!is_punctuation && !read_word(reader, &kind))
        return false;
    return refuse(reader, "not valid JSON: a comma, colon or quote is missing here, or text follows the document");
}

static bool read_value(JsonReader *reader, JsonValue *value)
{
    int byte = peek_past_space(reader);
    *value = (JsonValue){.text = "", .kind = DOC_TEXT, .line = reader->line};
    reader->just_opened = byte == '{' || byte == '[';
    if (reader->just_opened) {
        if (reader->depth == JSON_DEEPEST) {
            fail_limit(reader->stream->fault, LIMIT_DEPTH);
            return stop(reader);
        }
        reader->next++;
        reader->is_map[reader->depth++] = byte == '{';
        value->kind = byte == '{' ? DOC_MAP : DOC_LIST;
        value->depth = reader->depth;
        return true;
    }
    if (byte == END || byte == ',' || byte == ':' || byte == ']' || byte == '}')
        return refuse_next(reader);
    if (byte == '"' ? !read_string(reader, &reader->text) : !read_word(reader, &value->kind))
        return false;
    value->text = reader->text.bytes;
    return true;
}

static bool expect(JsonReader *reader, int byte)
{
    if (peek_past_space(reader) != byte)
        return refuse_next(reader);
    reader->next++;
    return true;
}

static bool read_key(JsonReader *reader)
{
    if (peek_past_space(reader) != '"')
        return refuse_next(reader);
    return read_string(reader, &reader->key) && expect(reader, ':');
}

/* Reads an item of the innermost container, or closes it and returns false. */
static bool read_item(JsonReader *reader, JsonValue *item)
{
    bool is_map = reader->is_map[reader->depth - 1];
    int closer = is_map ? '}' : ']';
    if (peek_past_space(reader) == closer) {
        reader->next++;
        reader->depth--;
        reader->just_opened = false;
        return false;
    }
    uint32_t comma_line = reader->line;
    if (!reader->just_opened && !expect(reader, ','))
        return false;
    if (peek_past_space(reader) == closer) {
        reader->line = comma_line;
        return refuse(reader, "a trailing comma, which JSON does not allow");
    }
    if ((is_map && !read_key(reader)) || !read_value(reader, item))
        return false;
    item->key = is_map ? reader->key.bytes : NULL;
    return true;
}

static void skip_to_depth(JsonReader *reader, size_t depth)
{
    JsonValue skipped;
    while (reader->depth > depth && !reader->failed)
        read_item(reader, &skipped);
}

bool json_start(JsonReader *reader, Stream *stream, uint64_t length, JsonRules rules, JsonValue *root)
{
    static const uint8_t byte_order_mark[] = {0xef, 0xbb, 0xbf};
    *reader = (JsonReader){.stream = stream, .rules = rules, .left = length, .line = 1};
    refill(reader);
    if (rules < JSON_STRICT && memcmp(reader->buffer, byte_order_mark, sizeof byte_order_mark) == 0)
        reader->next = (size_t)min_u64(sizeof byte_order_mark, reader->end);
    return read_value(reader, root);
}

bool json_next(JsonReader *reader, const JsonValue *container, JsonValue *item)
{
    if (!container->depth)
        return false;
    skip_to_depth(reader, container->depth);
    return !reader->failed && reader->depth == container->depth && read_item(reader, item);
}

bool json_finish(JsonReader *reader)
{
    skip_to_depth(reader, 0);
    if (!reader->failed && peek_past_space(reader) != END)
        refuse_next(reader);
    return !reader->failed;
}
