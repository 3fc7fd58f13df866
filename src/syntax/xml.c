#include "syntax/xml.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/limit.h"

/* ---- The part of expat's ABI that we use, so that building needs none of it ---- */

typedef struct ExpatParser ExpatParser;
typedef void (*StartHandler)(void *context, const char *name, const char **attributes);
typedef void (*EndHandler)(void *context, const char *name);
typedef void (*TextHandler)(void *context, const char *text, int length);
typedef void (*DoctypeHandler)(void *context, const char *name, const char *system, const char *public, int has_subset);

enum { EXPAT_STATUS_OK = 1, EXPAT_ERROR_NO_MEMORY = 1 };

static struct {
    ExpatParser *(*create)(const char *encoding);
    void (*set_context)(ExpatParser *parser, void *context);
    void (*on_element)(ExpatParser *parser, StartHandler start, EndHandler end);
    void (*on_text)(ExpatParser *parser, TextHandler handler);
    void (*on_doctype)(ExpatParser *parser, DoctypeHandler handler);
    int (*parse)(ExpatParser *parser, const char *text, int length, int is_final);
    int (*stop)(ExpatParser *parser, unsigned char is_resumable);
    int (*error_code)(ExpatParser *parser);
    const char *(*error_text)(int code);
    void (*destroy)(ExpatParser *parser);
    bool is_loaded;
} expat;

static void load(void)
{
    static const struct {
        const char *name;
        void *function;
    } symbols[] = {
        {"XML_ParserCreate", (void *)&expat.create},
        {"XML_SetUserData", (void *)&expat.set_context},
        {"XML_SetElementHandler", (void *)&expat.on_element},
        {"XML_SetCharacterDataHandler", (void *)&expat.on_text},
        {"XML_SetStartDoctypeDeclHandler", (void *)&expat.on_doctype},
        {"XML_Parse", (void *)&expat.parse},
        {"XML_StopParser", (void *)&expat.stop},
        {"XML_GetErrorCode", (void *)&expat.error_code},
        {"XML_ErrorString", (void *)&expat.error_text},
        {"XML_ParserFree", (void *)&expat.destroy},
    };
    void *library = dlopen("libexpat.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        library = dlopen("libexpat.1.dylib", RTLD_LAZY | RTLD_LOCAL);
    expat.is_loaded = library != NULL;
    for (size_t i = 0; expat.is_loaded && i < COUNT_OF(symbols); i++) {
        void *symbol = dlsym(library, symbols[i].name);
        memcpy(symbols[i].function, (const void *)&symbol, sizeof symbol);
        expat.is_loaded = symbol != NULL;
    }
}

bool xml_is_available(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return expat.is_loaded;
}

/* ---- Reading ---- */

typedef struct {
    ExpatParser *parser;
    XmlVisitor visit;
    void *context;
    Fault *fault;
    char *path, *text; /* each with room for the limit and a NUL */
    size_t path_length, text_length, depth;
    bool has_stopped; /* expat may still call a handler or two */
} XmlReader;

static bool go_on_if(XmlReader *reader, bool condition)
{
    if (!condition) {
        reader->has_stopped = true;
        expat.stop(reader->parser, false);
    }
    return condition;
}

static const char *without_prefix(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void start_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    XmlReader *reader = context;
    name = without_prefix(name);
    size_t length = strlen(name);
    if (reader->has_stopped || !go_on_if(reader, within_limit(reader->fault, LIMIT_DEPTH, ++reader->depth)) ||
        !go_on_if(reader, within_limit(reader->fault, LIMIT_XML_TEXT_BYTES, reader->path_length + 1 + length)))
        return;
    reader->path[reader->path_length] = '/';
    memcpy(reader->path + reader->path_length + 1, name, length + 1);
    reader->path_length += 1 + length;
    reader->text_length = 0;
}

static void end_element(void *context, const char *name)
{
    XmlReader *reader = context;
    if (reader->has_stopped)
        return;
    reader->path[reader->path_length] = '\0';
    reader->text[reader->text_length] = '\0';
    go_on_if(reader, reader->visit(reader->context, reader->path + 1, reader->text));
    reader->path_length -= 1 + strlen(without_prefix(name));
    reader->text_length = 0;
    reader->depth--;
}

static void take_text(void *context, const char *text, int length)
{
    XmlReader *reader = context;
    size_t total = reader->text_length + (size_t)length;
    if (reader->has_stopped || !go_on_if(reader, within_limit(reader->fault, LIMIT_XML_TEXT_BYTES, total)))
        return;
    memcpy(reader->text + reader->text_length, text, (size_t)length);
    reader->text_length = total;
}

static void refuse_doctype(void *context, const char *name, const char *system, const char *public, int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    XmlReader *reader = context;
    go_on_if(reader, fail(reader->fault, FAULT_MALFORMED, "it has a DOCTYPE, as a web page does"));
}

static bool fail_for_memory(Arena *arena, Fault *fault)
{
    arena->failed = true;
    return fail(fault, FAULT_IO, "out of memory");
}

bool xml_read(Arena *arena, const char *text, size_t length, XmlVisitor visit, void *context, Fault *fault)
{
    if (!xml_is_available())
        return fail(fault, FAULT_UNSUPPORTED, "expat cannot be loaded");
    if (!within_limit(fault, LIMIT_REPLY_BYTES, length))
        return false;
    XmlReader reader = {.visit = visit, .context = context, .fault = fault};
    reader.path = arena_alloc(arena, limit_value(LIMIT_XML_TEXT_BYTES) + 1, 1);
    reader.text = arena_alloc(arena, limit_value(LIMIT_XML_TEXT_BYTES) + 1, 1);
    reader.parser = reader.path && reader.text ? expat.create(NULL) : NULL;
    if (!reader.parser)
        return fail_for_memory(arena, fault);
    expat.set_context(reader.parser, &reader);
    expat.on_element(reader.parser, start_element, end_element);
    expat.on_text(reader.parser, take_text);
    expat.on_doctype(reader.parser, refuse_doctype);
    bool is_read = expat.parse(reader.parser, text, (int)length, true) == EXPAT_STATUS_OK;
    int code = expat.error_code(reader.parser);
    expat.destroy(reader.parser);
    if (code == EXPAT_ERROR_NO_MEMORY || arena->failed)
        return fail_for_memory(arena, fault);
    if (reader.has_stopped)
        return false;
    return is_read || fail(fault, FAULT_MALFORMED, "it is no well-formed XML (%s)", expat.error_text(code));
}
