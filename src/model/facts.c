#include "model/facts.h"

enum { LARGEST_POINTER = 1024 };

const Binding *first_with_role(const BoundEntry *bound, Role role)
{
    EACH (const Binding, binding, &bound->files)
        if (binding->role == role)
            return binding;
    return NULL;
}

static bool parse_pointer(const char *text, Identity *pointee)
{
    static const char oid_key[] = "\noid sha256:";
    static const char size_key[] = "\nsize ";
    if (!starts_with(text, "version https://git-lfs.github.com/spec/") &&
        !starts_with(text, "version https://hawser.github.com/spec/"))
        return false;
    const char *oid = strstr(text, oid_key);
    const char *size = strstr(text, size_key);
    if (!oid || !size)
        return false;
    oid += sizeof oid_key - 1;
    size += sizeof size_key - 1;
    if (strcspn(oid, "\r\n") != DIGEST_DIGITS || !parse_digits(&size, &pointee->bytes) || strcspn(size, "\r\n"))
        return false;
    DigestText digits = {{0}};
    memcpy(digits.text, oid, DIGEST_DIGITS);
    pointee->sha256 = digest_parse(digits.text);
    return pointee->sha256.known;
}

static bool is_web_page(const char *text)
{
    text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    text += strspn(text, " \t\r\n");
    if (*text != '<')
        return false;
    /* Object stores answer with an XML <Error>. */
    return starts_with_nocase(text, "<!doctype html") || contains_any_nocase(text, "<html <head> <body <Error>");
}

ContentKind content_kind(const uint8_t *head, size_t length, Identity *pointee)
{
    if (!length)
        return CONTENT_EMPTY;
    char text[LARGEST_POINTER + 1];
    size_t kept = (size_t)min_u64(length, LARGEST_POINTER);
    memcpy(text, head, kept);
    text[kept] = '\0';
    if (length < LARGEST_POINTER && parse_pointer(text, pointee))
        return CONTENT_POINTER;
    return is_web_page(text) ? CONTENT_WEB_PAGE : CONTENT_OTHER;
}
