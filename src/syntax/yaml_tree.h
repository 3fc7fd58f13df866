/* YAML to a document tree, typed as the Python readers type it. */
#ifndef CKPTCHECK_SYNTAX_YAML_TREE_H
#define CKPTCHECK_SYNTAX_YAML_TREE_H

#include "base/fault.h"
#include "model/doc.h"

/* Resolves aliases and merge keys. Several documents give a DOC_STREAM, and none gives null. */
const Doc *yaml_parse(Arena *arena, const char *text, size_t length, bool refuse_nul, Fault *fault);

/* A value that is written as a block starts below its key. This reads the text from its start. */
uint32_t yaml_line_of_key(const char *text, const DocItem *item);

#endif
