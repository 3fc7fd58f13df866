/* The pickle opcodes that make a value from their own operand. */
#ifndef CKPTCHECK_SYNTAX_PICKLE_LITERAL_H
#define CKPTCHECK_SYNTAX_PICKLE_LITERAL_H

#include "syntax/pickle_value.h"
#include "syntax/stream.h"

/* Longer strings are array data; keeping them would make memory grow with the weights. */
enum { LONGEST_KEPT_TEXT = 4096, LONGEST_KEPT_BYTES = 16 };

typedef struct {
    Stream *stream;
    uint64_t skipped_bytes;   /* of strings too long to keep */
    bool saw_saved_object;    /* a string that is itself a pickle or an archive */
    Py *recent_integers[251]; /* by remainder: the same few sizes come again and again */
    Py *none, *booleans[2];
} PyLiterals;

/* Returns NULL on a fault, which any other opcode is. */
Py *pickle_read_literal(PyLiterals *literals, uint8_t opcode);

/* Reads up to a line feed, as text. */
Py *pickle_read_line(PyLiterals *literals);

/* A line that is only looked up, and so takes no memory. */
typedef struct {
    char text[LONGEST_KEPT_TEXT + 1];
    bool is_known; /* it is not too long, and holds no NUL */
} PyName;

bool pickle_read_name(PyLiterals *literals, PyName *name);

#endif
