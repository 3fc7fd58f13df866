/* The values that JSON writes without quotes or brackets. */
#ifndef CKPTCHECK_SYNTAX_JSON_WORD_H
#define CKPTCHECK_SYNTAX_JSON_WORD_H

#include "base/fault.h"
#include "model/doc.h"

#define JSON_WORD_ENDS " \t\r\n,:[]{}\"/#"

/* DOC_NUMBER (Python's NaN and Infinity too), DOC_BOOL or DOC_NULL; DOC_OPAQUE for a word that is not JSON. */
DocKind json_word_kind(const char *word);

/* Says what the writer of such a word probably meant, and returns false. */
bool json_refuse_word(Fault *fault, uint32_t line, const char *word);

#endif
