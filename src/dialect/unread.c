#include "dialect/unread.h"

#include "base/path.h"

#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char *first_statement(const char *text)
{
    while (*(text += strspn(text, " \t\n")) == '#')
        text += span_until(text, '\n');
    return text;
}

/* It opens with `key = `, or with a `[table]` above one. */
static bool looks_like_toml(const char *text)
{
    text = first_statement(text);
    while (*text == '[' && text[span_until(text, '\n') - 1] == ']')
        text = first_statement(text + span_until(text, '\n'));
    size_t key = strspn(text, BARE_KEY);
    return key && starts_with(text + key, " = ");
}

static const char *unread_kind(const char *path, const char *text)
{
    const char *extension = path_extension(path);
    if (word_in_nocase(extension, "md markdown"))
        return "Markdown";
    if (word_in_nocase(extension, "json yaml yml"))
        return NULL;
    return text_is_nocase(extension, "toml") || looks_like_toml(text) ? "TOML" : NULL;
}

void name_unread_kind(const char *path, const TextFile *file, Fault *fault)
{
    const char *kind = unread_kind(path, file->text);
    if (!kind || !fault->kind || fault->kind == FAULT_LIMIT)
        return;
    *fault = (Fault){0};
    fail(fault, FAULT_UNSUPPORTED,
         "this is %s, which ckptcheck does not read; give the digests as JSON, YAML, CSV or a sha256sum list", kind);
}
