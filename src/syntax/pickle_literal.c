#include "syntax/pickle_literal.h"

#include <math.h>
#include <utf8proc.h>

#include "base/limit.h"

enum {
    OP_BINBYTES = 'B',
    OP_SHORT_BINBYTES = 'C',
    OP_FLOAT = 'F',
    OP_BINFLOAT = 'G',
    OP_INT = 'I',
    OP_BININT = 'J',
    OP_BININT1 = 'K',
    OP_LONG = 'L',
    OP_BININT2 = 'M',
    OP_NONE = 'N',
    OP_STRING = 'S',
    OP_BINSTRING = 'T',
    OP_SHORT_BINSTRING = 'U',
    OP_UNICODE = 'V',
    OP_BINUNICODE = 'X',
    OP_NEWTRUE = 0x88,
    OP_NEWFALSE = 0x89,
    OP_LONG1 = 0x8a,
    OP_LONG4 = 0x8b,
    OP_SHORT_BINUNICODE = 0x8c,
    OP_BINUNICODE8 = 0x8d,
    OP_BINBYTES8 = 0x8e,
    OP_BYTEARRAY8 = 0x96,
    OP_NEXT_BUFFER = 0x97,
};

static Py *make(PyLiterals *literals, Py value)
{
    return arena_copy(literals->stream->scratch, &value, 1, sizeof value);
}

static Py *make_once(PyLiterals *literals, Py **shared, Py value)
{
    if (!*shared)
        *shared = make(literals, value);
    return *shared;
}

static Py *make_boolean(PyLiterals *literals, bool value)
{
    return make_once(literals, &literals->booleans[value], (Py){.kind = PY_BOOL, .magnitude = value});
}

static Py *make_integer(PyLiterals *literals, bool negative, uint64_t magnitude)
{
    Py value = {.kind = PY_INT, .negative = negative && magnitude, .magnitude = magnitude};
    Py **recent = &literals->recent_integers[magnitude % COUNT_OF(literals->recent_integers)];
    if (!*recent || (*recent)->magnitude != magnitude || (*recent)->negative != value.negative)
        *recent = make(literals, value);
    return *recent;
}

static Py *make_opaque(PyLiterals *literals)
{
    return make(literals, (Py){.kind = PY_OPAQUE});
}

static Py *refuse(const PyLiterals *literals, const char *what)
{
    fail(literals->stream->fault, FAULT_MALFORMED, "its pickle has %s at byte %s", what,
         show_grouped(literals->stream->position).text);
    return NULL;
}

/* Little-endian two's complement. One that needs more than 64 bits is opaque: it should not fail the file. */
static Py *read_signed(PyLiterals *literals, uint64_t width)
{
    uint8_t bytes[9] = {0};
    if (width > sizeof bytes)
        return stream_skip(literals->stream, width) ? make_opaque(literals) : NULL;
    if (!stream_read(literals->stream, bytes, (size_t)width))
        return NULL;
    bool negative = width && bytes[width - 1] >= 0x80;
    memset(bytes + width, negative ? 0xff : 0, sizeof bytes - (size_t)width);
    uint64_t low = load_le(bytes, 8);
    if (bytes[8] != (negative ? 0xff : 0) || (negative && !low))
        return make_opaque(literals);
    return make_integer(literals, negative, negative ? -low : low);
}

/* Protocol 2 writes bytes as Latin-1 text, where those from 0x80 to 0xbf follow a 0xc2. */
static uint8_t take_byte(const char **text, PySpelling spelling)
{
    *text += spelling == PY_SPELT_AS_UTF8 && **text == '\xc2';
    return (uint8_t) * (*text)++;
}

/* A pickle's first opcode must fit as well as its mark, since the data of an array may start with any two bytes. */
static bool opens_saved_object(const TextHead *head, PySpelling spelling)
{
    static const char openings[] = "c}](\x8a\x95";
    const char *text = head->bytes;
    if (memcmp(text, "PK\3\4", 4) == 0)
        return true;
    uint8_t mark = take_byte(&text, spelling);
    uint8_t protocol = take_byte(&text, spelling);
    uint8_t opcode = take_byte(&text, spelling);
    return mark == 0x80 && protocol >= 2 && protocol <= 5 && memchr(openings, opcode, sizeof openings - 1);
}

static Py *read_string(PyLiterals *literals, PyKind kind, PySpelling spelling, size_t length_width)
{
    Stream *stream = literals->stream;
    Py value = {.kind = (uint8_t)kind, .spelling = (uint8_t)spelling};
    if (!stream_le(stream, length_width, &value.string.length))
        return NULL;
    value.string.offset = stream->position;
    TextHead head = {{0}};
    if (value.string.length > (kind == PY_TEXT ? LONGEST_KEPT_TEXT : LONGEST_KEPT_BYTES)) {
        literals->skipped_bytes += value.string.length;
        if (!stream_skip_text_but_head(stream, value.string.length, &head))
            return NULL;
    } else {
        value.string.bytes = stream_text(stream, stream->scratch, value.string.length);
        if (!value.string.bytes)
            return NULL;
        memcpy(head.bytes, value.string.bytes, (size_t)min_u64(value.string.length, sizeof head.bytes));
    }
    literals->saw_saved_object |= value.string.length > sizeof head.bytes && opens_saved_object(&head, spelling);
    return make(literals, value);
}

/* Leaves the line in `line` if its length fits. */
static bool read_line(Stream *stream, char line[LONGEST_KEPT_TEXT], uint64_t *length)
{
    size_t used = 0;
    *length = 0;
    for (uint64_t byte;; ++*length) {
        if (!stream_le(stream, 1, &byte) || !within_limit(stream->fault, LIMIT_PICKLE_BYTES, *length))
            return false;
        if (byte == '\n')
            break;
        /* A line that is too long to keep is still searched, in parts that overlap. */
        if (used == LONGEST_KEPT_TEXT) {
            stream_hide_secrets(stream, line, used);
            used = LONGEST_SECRET;
            memmove(line, line + LONGEST_KEPT_TEXT - used, used);
        }
        line[used++] = (char)byte;
    }
    stream_hide_secrets(stream, line, used);
    return true;
}

bool pickle_read_name(PyLiterals *literals, PyName *name)
{
    uint64_t length;
    if (!read_line(literals->stream, name->text, &length))
        return false;
    name->is_known = length <= LONGEST_KEPT_TEXT && !memchr(name->text, '\0', (size_t)length);
    name->text[name->is_known ? length : 0] = '\0';
    return true;
}

Py *pickle_read_line(PyLiterals *literals)
{
    Stream *stream = literals->stream;
    char line[LONGEST_KEPT_TEXT];
    Py value = {.kind = PY_TEXT, .string.offset = stream->position};
    if (!read_line(stream, line, &value.string.length))
        return NULL;
    if (value.string.length <= sizeof line)
        value.string.bytes = text_copy(stream->scratch, line, (size_t)value.string.length);
    return make(literals, value);
}

static Py *read_decimal(PyLiterals *literals, uint8_t opcode)
{
    const Py *line = pickle_read_line(literals);
    const char *text = py_text(line);
    if (!text)
        return line ? make_opaque(literals) : NULL;
    if (opcode == OP_INT && word_in(text, "00 01"))
        return make_boolean(literals, text[1] == '1');
    if (opcode == OP_FLOAT) {
        Py value = {.kind = PY_FLOAT};
        Count whole;
        return parse_decimal(text, &value.real, &whole) ? make(literals, value) : make_opaque(literals);
    }
    bool negative = *text == '-';
    text += negative;
    uint64_t magnitude;
    if (parse_digits(&text, &magnitude) && (!*text || text_is(text, "L")))
        return make_integer(literals, negative, magnitude);
    return make_opaque(literals);
}

/* The code point of the escape at `*text`, moving past it; -1 if there is none of a kind that could spell a name. */
static int32_t take_escape(const char **text, bool is_unicode)
{
    const char *at = *text;
    size_t digits = is_unicode ? (at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0) : at[1] == 'x' ? 2 : 0;
    uint32_t code = 0;
    for (size_t i = 0; i < digits; i++) {
        if (hex_digit(at[2 + i]) < 0)
            return -1;
        code = code << 4 | (uint32_t)hex_digit(at[2 + i]);
    }
    *text += digits ? 2 + digits : 0;
    return digits && code <= 0x10ffff ? (int32_t)code : -1;
}

/* Protocol 0 text. Whatever is not decoded exactly is not kept, so that it cannot pass for an allowed name. */
static Py *read_escaped(PyLiterals *literals, bool is_unicode)
{
    Py *value = pickle_read_line(literals);
    if (!value)
        return NULL;
    value->spelling = is_unicode ? PY_SPELT_AS_ESCAPED : PY_SPELT_AS_REPR;
    const char *text = py_text(value);
    value->string.bytes = NULL;
    if (!text)
        return value;
    const char *end = text + value->string.length;
    if (!is_unicode) {
        if (end - text < 2 || !strchr("'\"", *text) || end[-1] != *text)
            return refuse(literals, "a string without quotes");
        text++;
        end--;
    }
    uint8_t *decoded = arena_alloc(literals->stream->scratch, 2 * (size_t)(end - text) + 1, 1);
    size_t length = 0;
    while (decoded && text < end) {
        int32_t code = *text == '\\' ? take_escape(&text, is_unicode) : (uint8_t)*text++;
        if (code < 0)
            return value;
        length += (size_t)utf8proc_encode_char(code, decoded + length);
    }
    value->string.bytes = (const char *)decoded;
    value->string.length = length;
    return decoded ? value : NULL;
}

static Py *read_binary_float(PyLiterals *literals)
{
    uint8_t bytes[8];
    if (!stream_read(literals->stream, bytes, sizeof bytes))
        return NULL;
    Py value = {.kind = PY_FLOAT};
    uint64_t bits = load_ordered(bytes, sizeof bytes, true);
    memcpy(&value.real, &bits, sizeof bits);
    return make(literals, value);
}

Py *pickle_read_literal(PyLiterals *literals, uint8_t opcode)
{
    Stream *stream = literals->stream;
    uint64_t number;
    switch (opcode) {
    case OP_NONE:
        return make_once(literals, &literals->none, (Py){.kind = PY_NONE});
    case OP_NEWTRUE:
    case OP_NEWFALSE:
        return make_boolean(literals, opcode == OP_NEWTRUE);
    case OP_BININT1:
    case OP_BININT2:
        return stream_le(stream, opcode == OP_BININT1 ? 1 : 2, &number) ? make_integer(literals, false, number) : NULL;
    case OP_BININT:
        return read_signed(literals, 4);
    case OP_LONG1:
    case OP_LONG4:
        return stream_le(stream, opcode == OP_LONG1 ? 1 : 4, &number) ? read_signed(literals, number) : NULL;
    case OP_INT:
    case OP_LONG:
    case OP_FLOAT:
        return read_decimal(literals, opcode);
    case OP_BINFLOAT:
        return read_binary_float(literals);
    case OP_STRING:
    case OP_UNICODE:
        return read_escaped(literals, opcode == OP_UNICODE);
    case OP_SHORT_BINSTRING:
    case OP_BINSTRING:
        return read_string(literals, PY_TEXT, PY_SPELT_PLAINLY, opcode == OP_BINSTRING ? 4 : 1);
    case OP_SHORT_BINUNICODE:
    case OP_BINUNICODE:
        return read_string(literals, PY_TEXT, PY_SPELT_AS_UTF8, opcode == OP_BINUNICODE ? 4 : 1);
    case OP_BINUNICODE8:
        return read_string(literals, PY_TEXT, PY_SPELT_AS_UTF8, 8);
    case OP_SHORT_BINBYTES:
        return read_string(literals, PY_BYTES, PY_SPELT_PLAINLY, 1);
    case OP_BINBYTES:
        return read_string(literals, PY_BYTES, PY_SPELT_PLAINLY, 4);
    case OP_BINBYTES8:
    case OP_BYTEARRAY8:
        return read_string(literals, PY_BYTES, PY_SPELT_PLAINLY, 8);
    case OP_NEXT_BUFFER:
        return make_opaque(literals);
    default:
        return refuse(literals, "an unknown opcode");
    }
}
