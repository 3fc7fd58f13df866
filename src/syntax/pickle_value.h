/* The graph that a pickle describes. Nothing is ever called: a call is only recorded. */
#ifndef CKPTCHECK_SYNTAX_PICKLE_VALUE_H
#define CKPTCHECK_SYNTAX_PICKLE_VALUE_H

#include "base/arena.h"
#include "base/number.h"

typedef enum {
    PY_NONE,
    PY_BOOL,
    PY_INT,
    PY_FLOAT,
    PY_TEXT,
    PY_BYTES,
    PY_TUPLE,
    PY_LIST, /* sets too */
    PY_DICT,
    PY_GLOBAL,
    PY_OBJECT,
    PY_PERSISTENT,
    PY_OPAQUE,
} PyKind;

/* How the bytes of a string are written in the pickle. */
typedef enum {
    PY_SPELT_PLAINLY,
    PY_SPELT_AS_UTF8,
    PY_SPELT_AS_REPR,    /* protocol 0: a line in quotes, with Python's escapes */
    PY_SPELT_AS_ESCAPED, /* protocol 0: a line of Latin-1, with \u escapes */
} PySpelling;

/* What a pickle does with a name that it imports. */
typedef struct {
    const char *spelling;
    uint64_t uses;     /* other than in a getattr() of a constant name, which is followed instead */
    bool is_looked_up; /* reached through such a getattr() */
    bool is_changed;   /* the pickle sets state, items or attributes on the imported object itself */
} PyImport;

typedef struct Py Py;

/* The graph has sharing and cycles, so every walk bounds its depth and its work. */
struct Py {
    uint8_t kind;
    uint8_t spelling;
    bool has_pairs; /* `items` holds keys and values by turns */
    bool negative : 1;
    /* Marks for the walks. */
    bool is_on_path : 1, is_walked : 1, is_listed : 1;
    uint32_t count;
    Py **items;
    union {
        uint64_t magnitude; /* PY_INT and PY_BOOL */
        double real;
        struct {
            const char *bytes; /* NUL-terminated; NULL if too long to keep, or not decoded exactly */
            uint64_t length;
            uint64_t offset; /* of its spelling, in the stream */
        } string;
        struct {
            const char *module, *name; /* with Python 2 names brought up to date */
            PyImport *import;
        } global;
        struct {
            Py *callable, *arguments, *state;
        } object;
        Py *persistent_id;
        Py *few_items[3]; /* where `items` points, in a tuple that short */
    };
};

/* Every query takes NULL as an absent value. */
static inline bool py_is(const Py *value, PyKind kind)
{
    return value && value->kind == kind;
}

static inline bool py_is_sequence(const Py *value)
{
    return py_is(value, PY_TUPLE) || py_is(value, PY_LIST);
}

static inline Py *py_item(const Py *sequence, size_t index)
{
    return sequence && py_is_sequence(sequence) && index < sequence->count ? sequence->items[index] : NULL;
}

static inline Count py_count(const Py *value)
{
    return py_is(value, PY_INT) && !value->negative ? count_of(value->magnitude) : (Count){0};
}

/* Text, or a Python 2 string; NULL if it is neither, was too long to keep, or holds a NUL. */
const char *py_text(const Py *value);

/* The value of a text key in a dict or in any object that was filled like one. */
Py *py_get(const Py *mapping, const char *key);

/* Whether the global is one of the space-separated `names` in one of the `modules`. */
bool py_names(const Py *global, const char *modules, const char *names);
bool py_calls(const Py *object, const char *modules, const char *names);
Py *py_argument(const Py *object, size_t index);

/* An object's attribute dict, or NULL. */
Py *py_attributes(const Py *object);

#endif
