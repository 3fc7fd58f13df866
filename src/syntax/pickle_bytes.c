#include "syntax/pickle_bytes.h"

enum { NO_BYTE = -1 };

bool py_bytes_open(PyBytes *bytes, Stream *stream, const Py *string)
{
    *bytes = (PyBytes){stream, string->spelling, stream->region.length};
    if (bytes->spelling == PY_SPELT_PLAINLY || bytes->spelling == PY_SPELT_AS_UTF8)
        bytes->end = string->string.offset + string->string.length;
    uint64_t opening_quote = bytes->spelling == PY_SPELT_AS_REPR;
    return stream_skip(stream, string->string.offset + opening_quote - stream->position);
}

static int take(PyBytes *bytes)
{
    uint64_t byte;
    return bytes->stream->position < bytes->end && stream_le(bytes->stream, 1, &byte) ? (int)byte : NO_BYTE;
}

static int take_hex(PyBytes *bytes, int digits)
{
    int value = 0;
    while (digits--) {
        int digit = hex_digit(take(bytes));
        if (digit < 0)
            return NO_BYTE;
        value = value << 4 | digit;
    }
    return value <= UINT8_MAX ? value : NO_BYTE;
}

static int take_utf8(PyBytes *bytes)
{
    int first = take(bytes);
    if (first < 0x80)
        return first;
    int second = first == 0xc2 || first == 0xc3 ? take(bytes) : NO_BYTE;
    return second >= 0x80 && second < 0xc0 ? (first & 3) << 6 | (second & 0x3f) : NO_BYTE;
}

/* Only the escapes that Python writes. */
static int take_from_line(PyBytes *bytes)
{
    int byte = take(bytes);
    if (byte != '\\')
        return byte == '\n' ? NO_BYTE : byte;
    int letter = take(bytes);
    if (bytes->spelling == PY_SPELT_AS_ESCAPED)
        return letter == 'u' ? take_hex(bytes, 4) : NO_BYTE;
    switch (letter) {
    case 'x':
        return take_hex(bytes, 2);
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case '\\':
    case '\'':
        return letter;
    default:
        return NO_BYTE;
    }
}

bool py_bytes_read(PyBytes *bytes, uint8_t *out, size_t length)
{
    if (bytes->spelling == PY_SPELT_PLAINLY)
        return length <= bytes->end - bytes->stream->position && stream_read(bytes->stream, out, length);
    for (size_t i = 0; i < length; i++) {
        int byte = bytes->spelling == PY_SPELT_AS_UTF8 ? take_utf8(bytes) : take_from_line(bytes);
        if (byte == NO_BYTE)
            return false;
        out[i] = (uint8_t)byte;
    }
    return true;
}
