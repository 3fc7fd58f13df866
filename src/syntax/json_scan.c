#include "syntax/json_scan.h"

#include "base/limit.h"
#include "base/number.h"
#include "syntax/json_word.h"

typedef struct {
    JsonScan *scan;
    char *at;
    uint32_t line;
    uint32_t comma_line; /* of a comma that is the last token so far */
    size_t depth;
} Scanner;

static bool mark_value(Scanner *scanner, const char *number)
{
    JsonScan *scan = scanner->scan;
    return within_limit(scan->fault, LIMIT_VALUES, scan->marks.count + 1) &&
           PUSH(scan->scratch, &scan->marks, (JsonMark){scanner->line, number});
}

/* The value of `\uXXXX`, or -1. */
static long escaped_unit(const char *escape)
{
    if (!starts_with(escape, "\\u"))
        return -1;
    long unit = 0;
    for (int i = 2; i < 6; i++) {
        int digit = hex_digit(escape[i]);
        if (digit < 0)
            return -1;
        unit = unit << 4 | digit;
    }
    return unit;
}

static bool scan_escape(Scanner *scanner)
{
    char *at = scanner->at;
    if (at[1] && strchr("\"\\/bfnrt", at[1])) {
        scanner->at += 2;
        return true;
    }
    long unit = escaped_unit(at);
    if (unit < 0)
        return fail_at(scanner->scan->fault, scanner->line, "a bad escape in a string; write a backslash as \\\\");
    if (unit == 0 && scanner->scan->refuse_nul)
        return fail_at(scanner->scan->fault, scanner->line, "a NUL character (\\u0000) in a string");
    bool is_pair = unit >= 0xd800 && unit < 0xdc00 && escaped_unit(at + 6) >= 0xdc00 && escaped_unit(at + 6) < 0xe000;
    if (!is_pair && (unit == 0 || (unit >= 0xd800 && unit < 0xe000))) {
        memset(at + 2, 'f', 3);
        at[5] = 'd';
    }
    scanner->at += is_pair ? 12 : 6;
    return true;
}

static bool scan_string(Scanner *scanner)
{
    for (scanner->at++; *scanner->at != '"';) {
        if (!*scanner->at)
            return fail_at(scanner->scan->fault, scanner->line, "the text ends inside a string; is it cut off?");
        if ((unsigned char)*scanner->at < ' ')
            return fail_at(scanner->scan->fault, scanner->line,
                           "a line break or control character inside a string; is a quote missing?");
        if (*scanner->at != '\\')
            scanner->at++;
        else if (!scan_escape(scanner))
            return false;
    }
    scanner->at++;
    bool is_key = scanner->at[strspn(scanner->at, " \t\r\n")] == ':';
    return is_key || mark_value(scanner, NULL);
}

static bool scan_word(Scanner *scanner)
{
    size_t length = 1 + strcspn(scanner->at + 1, JSON_WORD_ENDS);
    const char *word = text_copy(scanner->scan->arena, scanner->at, length);
    DocKind kind = json_word_kind(word);
    if (kind == DOC_OPAQUE)
        return json_refuse_word(scanner->scan->fault, scanner->line, word);
    bool numeric = kind == DOC_NUMBER;
    if (numeric) {
        /* The tree takes the text, so cJSON needs only a stand-in. */
        memset(scanner->at, ' ', length);
        *scanner->at = '0';
    }
    scanner->at += length;
    return mark_value(scanner, numeric ? word : NULL);
}

static bool scan_token(Scanner *scanner)
{
    Fault *fault = scanner->scan->fault;
    uint32_t comma_line = scanner->comma_line;
    scanner->comma_line = *scanner->at == ',' ? scanner->line : 0;
    switch (*scanner->at) {
    case '"':
        return scan_string(scanner);
    case '{':
    case '[':
        scanner->at++;
        return within_limit(fault, LIMIT_DEPTH, ++scanner->depth) && mark_value(scanner, NULL);
    case '}':
    case ']':
        if (comma_line)
            return fail_at(fault, comma_line, "a trailing comma, which JSON does not allow");
        if (!scanner->depth--)
            return fail_at(fault, scanner->line, "'%c' closes nothing", *scanner->at);
        scanner->at++;
        return true;
    case ',':
    case ':':
        scanner->at++;
        return true;
    default:
        return scan_word(scanner);
    }
}

bool json_scan(JsonScan *scan, char *text, size_t length)
{
    Scanner scanner = {.scan = scan, .line = 1};
    for (scanner.at = text; *scanner.at;) {
        if (*scanner.at == ' ' || *scanner.at == '\n' || *scanner.at == '\t' || *scanner.at == '\r') {
            scanner.line += *scanner.at++ == '\n';
        } else if (!scan_token(&scanner)) {
            if (!scan->fault->line)
                scan->fault->line = scanner.line;
            return false;
        }
    }
    if (scanner.at != text + length)
        return fail_at(scan->fault, scanner.line, "a NUL byte");
    if (scanner.depth)
        return fail_at(scan->fault, scanner.line, "the text ends with a bracket still open; is it cut off?");
    return scan->marks.count || fail_at(scan->fault, 0, "the file is empty");
}
