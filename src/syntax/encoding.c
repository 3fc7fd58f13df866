#include "syntax/encoding.h"

#include <iconv.h>
#include <utf8proc.h>

#include "base/number.h"

typedef struct {
    size_t width, bom;
    bool big_endian;
} UnicodeForm;

static UnicodeForm detect_scheme(const uint8_t *bytes, size_t length)
{
    if (length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0)
        return (UnicodeForm){1, 3, false};
    for (size_t width = 4; width >= 2; width /= 2) {
        for (int big_endian = 0; big_endian < 2 && length >= 2 * width; big_endian++) {
            uint64_t first = load_ordered(bytes, width, big_endian);
            uint64_t second = load_ordered(bytes + width, width, big_endian);
            if (first == 0xfeff && (width == 2 || second <= 0x10ffff))
                return (UnicodeForm){width, width, big_endian};
            /* Without a BOM: a manifest or a config opens with ASCII. */
            if (first && first < 0x80 && second && second < 0x80)
                return (UnicodeForm){width, 0, big_endian};
        }
    }
    return (UnicodeForm){1, 0, false};
}

static bool convert_wide(UnicodeForm scheme, const uint8_t *bytes, size_t length, char *out, size_t *written)
{
    for (size_t at = 0; at < length; at += scheme.width) {
        if (length - at < scheme.width)
            return false;
        uint64_t code = load_ordered(bytes + at, scheme.width, scheme.big_endian);
        if (scheme.width == 2 && code >> 10 == 0xd800 >> 10 && length - at >= 4) {
            at += 2;
            uint64_t low = load_ordered(bytes + at, 2, scheme.big_endian);
            if (low >> 10 != 0xdc00 >> 10)
                return false;
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
        if (code > 0x10ffff || !utf8proc_codepoint_valid((utf8proc_int32_t)code))
            return false;
        *written += (size_t)utf8proc_encode_char((utf8proc_int32_t)code, (utf8proc_uint8_t *)out + *written);
    }
    return true;
}

static void unify_line_ends(char *text)
{
    char *out = strchr(text, '\r');
    if (!out)
        return;
    for (const char *in = out; *in; in++) {
        if (*in != '\r')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = '\n';
    }
    *out = '\0';
}

char *decode_text(Arena *arena, const uint8_t *bytes, size_t length, Fault *fault)
{
    UnicodeForm scheme = detect_scheme(bytes, length);
    bytes += scheme.bom;
    length -= scheme.bom;
    char *text = arena_alloc(arena, (scheme.width == 1 ? length : length / 2 * 3) + 1, 1);
    if (!text)
        return NULL;

    size_t written = 0;
    if (scheme.width == 1) {
        memcpy(text, bytes, length);
        written = length;
    } else if (!convert_wide(scheme, bytes, length, text, &written)) {
        fail_at(fault, line_at(text, written), "broken UTF-%zu; save the file as UTF-8", scheme.width * 8);
        return NULL;
    }
    if (strlen(text) != written) {
        fail_at(fault, line_at(text, strlen(text)), "a NUL byte: this is binary data, not text");
        return NULL;
    }
    unify_line_ends(text);
    return text;
}

bool require_utf8(const char *text, size_t length, Fault *fault)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
    for (size_t at = 0; at < length;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t size =
            bytes[at] < 0x80 ? 1 : utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(length - at), &code);
        if (size <= 0)
            return fail_at(fault, line_at(text, at), "byte 0x%02x is not UTF-8; save the file in the UTF-8 encoding",
                           bytes[at]);
        at += (size_t)size;
    }
    return true;
}

const char *utf8_or_windows_1252(Arena *arena, const char *text, Fault *fault)
{
    size_t length = strlen(text);
    if (require_utf8(text, length, &(Fault){0}))
        return text;
    size_t left = length;
    size_t room = 3 * length;
    char *in = arena_copy(arena, text, length, 1);
    char *converted = arena_alloc(arena, room + 1, 1);
    char *out = converted;
    if (!converted)
        return NULL;
    iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
    if ((intptr_t)converter != -1) {
        iconv(converter, &in, &left, &out, &room);
        iconv_close(converter);
    }
    return !left || require_utf8(text, length, fault) ? converted : NULL;
}

uint32_t line_at(const char *text, size_t offset)
{
    uint32_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}
