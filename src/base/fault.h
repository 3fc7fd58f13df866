/* Why something could not be read. */
#ifndef CKPTCHECK_BASE_FAULT_H
#define CKPTCHECK_BASE_FAULT_H

#include <stdint.h>

#include "base/text.h"

typedef enum {
    FAULT_NONE,
    FAULT_MALFORMED,
    FAULT_TRUNCATED,
    FAULT_TRAILING,
    FAULT_CRC,
    FAULT_LIMIT,
    FAULT_UNSUPPORTED, /* a version or a feature that is not known here; the file may well be sound */
    FAULT_IO,
    FAULT_CHANGED,
} FaultKind;

typedef struct {
    FaultKind kind;
    uint32_t line; /* 0 where lines mean nothing */
    char text[400];
} Fault;

/* These keep the first fault, which is the cause of any later one, and return false. */
bool fail(Fault *fault, FaultKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
bool fail_at(Fault *fault, uint32_t line, const char *format, ...) PRINTF_LIKE(3, 4);

/* For faults that say nothing about a file's content, and so outrank those that do. */
static inline bool fault_is_of_reading(const Fault *fault)
{
    return fault->kind == FAULT_IO || fault->kind == FAULT_CHANGED;
}

typedef struct {
    char text[128];
} ErrorText;

/* strerror for any thread. */
ErrorText show_errno(int error);

#endif
