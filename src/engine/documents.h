/* Documents that a command writes, as JSON. */
#ifndef CKPTCHECK_ENGINE_DOCUMENTS_H
#define CKPTCHECK_ENGINE_DOCUMENTS_H

#include <stdio.h>

#include "model/doc.h"

/* A WriteContent for a Doc. */
void write_document(FILE *out, const void *document);
/* The same bytes in memory; NULL, with the arena failed, if there is none for them. */
const uint8_t *document_text(Arena *arena, const Doc *document, size_t *length);

#endif
