#include "model/facts.h"

#include "model/lfs_pointer.h"

enum { PAGE_HEAD_BYTES = 1024 };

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
    *pointee = (Identity){0};
    if (!length)
        return CONTENT_EMPTY;
    if (resembles_lfs_pointer(head, length)) {
        LfsPointer pointer;
        if (lfs_pointer_parse(head, length, &pointer))
            *pointee = (Identity){pointer.bytes, pointer.sha256};
        return CONTENT_POINTER;
    }
    char text[PAGE_HEAD_BYTES + 1];
    size_t kept = (size_t)min_u64(length, PAGE_HEAD_BYTES);
    memcpy(text, head, kept);
    text[kept] = '\0';
    return is_web_page(text) ? CONTENT_WEB_PAGE : CONTENT_OTHER;
}
