/* MessagePack, one item at a time. */
#ifndef CKPTCHECK_SYNTAX_MSGPACK_H
#define CKPTCHECK_SYNTAX_MSGPACK_H

#include "syntax/stream.h"

typedef enum {
    MSGPACK_NIL,
    MSGPACK_BOOL,
    MSGPACK_UNSIGNED,
    MSGPACK_SIGNED,
    MSGPACK_FLOAT,
    MSGPACK_TEXT,
    MSGPACK_BYTES,
    MSGPACK_EXTENSION,
    MSGPACK_ARRAY,
    MSGPACK_MAP,
} MsgpackKind;

typedef struct {
    MsgpackKind kind;
    uint64_t value;    /* a scalar's bits; or how many bytes, items or pairs follow in the stream */
    size_t width;      /* of a number, in bytes */
    uint8_t extension; /* its type */
} MsgpackItem;

/* Reads a scalar whole, and the head of anything else. Text, bytes and extensions are known to fit the stream. */
bool msgpack_next(Stream *stream, MsgpackItem *item);

static inline bool msgpack_has_bytes(const MsgpackItem *item)
{
    return item->kind == MSGPACK_TEXT || item->kind == MSGPACK_BYTES || item->kind == MSGPACK_EXTENSION;
}

#endif
