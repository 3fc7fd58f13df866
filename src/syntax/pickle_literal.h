/* The pickle opcodes that make a value from their own operand. */
#ifndef CKPTCHECK_SYNTAX_PICKLE_LITERAL_H
#define CKPTCHECK_SYNTAX_PICKLE_LITERAL_H

#include "syntax/pickle_value.h"
#include "syntax/stream.h"

typedef struct {
    Stream *stream;
    uint64_t skipped_bytes; /* of strings too long to keep */
    bool saw_saved_object;  /* a string that is itself a pickle or an archive */
    Py *small_integers[256];
    Py *none, *booleans[2];
} PyLiterals;

/* Returns NULL on a fault, which any other opcode is. */
Py *pickle_read_literal(PyLiterals *literals, uint8_t opcode);

/* Reads up to a line feed, as text. */
Py *pickle_read_line(PyLiterals *literals);

#endif
