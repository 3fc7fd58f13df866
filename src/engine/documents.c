#include "engine/documents.h"

#include <stdlib.h>

#include "base/io.h"
#include "report/json_writer.h"

void write_document(FILE *out, const void *document)
{
    json_doc(&(JsonWriter){.out = out, .keeps_non_finite = true}, NULL, document);
}

const uint8_t *document_text(Arena *arena, const Doc *document, size_t *length)
{
    char *text = NULL;
    FILE *memory = arena->failed ? NULL : open_memstream(&text, length);
    if (memory)
        write_document(memory, document);
    bool is_whole = memory && flush_stream(memory) == 0;
    is_whole &= memory && fclose(memory) == 0;
    const uint8_t *kept = is_whole && text ? arena_copy(arena, text, *length, 1) : NULL;
    free(text);
    arena->failed |= !kept;
    return kept;
}
