/* The bytes that a string in a pickle stands for, read again from the stream: one code point a byte. */
#ifndef CKPTCHECK_SYNTAX_PICKLE_BYTES_H
#define CKPTCHECK_SYNTAX_PICKLE_BYTES_H

#include "syntax/pickle_value.h"
#include "syntax/stream.h"

typedef struct {
    Stream *stream;
    PySpelling spelling;
    uint64_t end; /* of the spelling; a line ends at its line feed instead */
} PyBytes;

/* The stream must be in the pickle's region, and not past the string. */
bool py_bytes_open(PyBytes *bytes, Stream *stream, const Py *string);

/* Fails, with no fault unless the stream has one, if the string ends first or holds what is no byte. */
bool py_bytes_read(PyBytes *bytes, uint8_t *out, size_t length);

#endif
