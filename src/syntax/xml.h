/* XML through expat, which is loaded on first use so that a local run neither needs it nor pays for it. */
#ifndef CKPTCHECK_SYNTAX_XML_H
#define CKPTCHECK_SYNTAX_XML_H

#include "base/fault.h"

/*
 * Called as each element ends, with a path such as "Root/Child" and the text since the last tag. Names lose their
 * namespace prefixes, and the strings last only for the call. Returns false, with the fault recorded, to stop.
 */
typedef bool (*XmlVisitor)(void *context, const char *path, const char *text);

/* Whether expat is installed. Any thread may ask. */
bool xml_is_available(void);

/* A DOCTYPE is refused, so no entity is ever defined or fetched. No fault quotes the document. */
bool xml_read(Arena *arena, const char *text, size_t length, XmlVisitor visit, void *context, Fault *fault);

#endif
