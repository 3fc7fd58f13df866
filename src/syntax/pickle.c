#include "syntax/pickle.h"

#include "base/limit.h"
#include "syntax/pickle_literal.h"

enum { HIGHEST_PROTOCOL = 5, LARGEST_MEMO_GAP = 16 };

/* The opcodes that are not literals, by their names in Python's pickletools. */
enum {
    OP_MARK = '(',
    OP_EMPTY_TUPLE = ')',
    OP_STOP = '.',
    OP_POP = '0',
    OP_POP_MARK = '1',
    OP_DUP = '2',
    OP_PERSID = 'P',
    OP_BINPERSID = 'Q',
    OP_REDUCE = 'R',
    OP_EMPTY_LIST = ']',
    OP_APPEND = 'a',
    OP_BUILD = 'b',
    OP_GLOBAL = 'c',
    OP_DICT = 'd',
    OP_APPENDS = 'e',
    OP_GET = 'g',
    OP_BINGET = 'h',
    OP_INST = 'i',
    OP_LONG_BINGET = 'j',
    OP_LIST = 'l',
    OP_OBJ = 'o',
    OP_PUT = 'p',
    OP_BINPUT = 'q',
    OP_LONG_BINPUT = 'r',
    OP_SETITEM = 's',
    OP_TUPLE = 't',
    OP_SETITEMS = 'u',
    OP_EMPTY_DICT = '}',
    OP_PROTO = 0x80,
    OP_NEWOBJ = 0x81,
    OP_EXT1 = 0x82,
    OP_EXT2 = 0x83,
    OP_EXT4 = 0x84,
    OP_TUPLE1 = 0x85,
    OP_TUPLE2 = 0x86,
    OP_TUPLE3 = 0x87,
    OP_EMPTY_SET = 0x8f,
    OP_ADDITEMS = 0x90,
    OP_FROZENSET = 0x91,
    OP_NEWOBJ_EX = 0x92,
    OP_STACK_GLOBAL = 0x93,
    OP_MEMOIZE = 0x94,
    OP_FRAME = 0x95,
    OP_READONLY_BUFFER = 0x98,
};

typedef struct {
    Stream *stream;
    Arena *arena;  /* for the graph */
    Arena working; /* for what only the machine needs */
    Pickles *pickles;
    PyLiterals literals;
    PyValues stack;
    PyValues calls, persistent; /* until their number is known */
    VEC(size_t) marks;
    PyValues memo;   /* by index, while indexes come in order */
    Map sparse_memo; /* the rest: an index from the file never sizes an array */
    uint64_t memo_count;
    char *key; /* of the import that is being looked up */
    size_t key_capacity;
    Py *recent_shapes[61]; /* by a hash of their integers */
} Machine;

static bool damaged(Machine *machine, const char *what)
{
    return fail(machine->stream->fault, FAULT_MALFORMED, "its pickle %s at byte %s", what,
                show_grouped(machine->stream->position).text);
}

static bool push(Machine *machine, Py *value)
{
    if (!value)
        return false;
    if (value->kind == PY_GLOBAL)
        value->global.import->uses++;
    return PUSH(&machine->working, &machine->stack, value);
}

/* Arguments that are pushed a second time may serve more than a lookup, which is what their first use came to. */
static bool push_again(Machine *machine, Py *value)
{
    if (py_is(py_item(value, 0), PY_GLOBAL))
        value->items[0]->global.import->uses++;
    return push(machine, value);
}

static size_t above_mark(const Machine *machine)
{
    return machine->stack.count - (machine->marks.count ? *LAST(&machine->marks) : 0);
}

/* The top `count` values, bottom first; NULL if there are fewer. */
static Py **peek(Machine *machine, size_t count)
{
    static Py *nothing[1];
    if (count <= above_mark(machine))
        return count ? machine->stack.items + machine->stack.count - count : nothing;
    damaged(machine, "takes a value from an empty stack");
    return NULL;
}

/* The same, removed. They stay valid until the next push. */
static Py **pop(Machine *machine, size_t count)
{
    Py **values = peek(machine, count);
    if (values)
        machine->stack.count -= count;
    return values;
}

/* Removes the mark, and gives the number of values that were above it. */
static bool pop_mark(Machine *machine, size_t *count)
{
    *count = above_mark(machine);
    if (!machine->marks.count)
        return damaged(machine, "closes a mark that was never set");
    machine->marks.count--;
    return true;
}

static Py *new_value(Machine *machine, Py value)
{
    return arena_copy(machine->arena, &value, 1, sizeof value);
}

/* The capacity of a container that can grow is always the next power of two. */
static size_t capacity_for(size_t count)
{
    size_t capacity = count > 0;
    while (capacity < count)
        capacity *= 2;
    return capacity;
}

static bool extend(Machine *machine, Py *target, Py **values, size_t count, bool pairs)
{
    if (pairs && count % 2)
        return damaged(machine, "has a key without a value");
    /* Python would call a method of the target; only what is filled as a list or a dict matters here. */
    bool fits = target->kind == PY_OBJECT ? !target->count || target->has_pairs == pairs
                                          : target->kind == (pairs ? PY_DICT : PY_LIST);
    if (!fits || !count)
        return true;
    size_t total = target->count + count;
    if (total > capacity_for(target->count)) {
        Py **larger = NEW_ARRAY(machine->arena, Py *, capacity_for(total));
        if (!larger)
            return false;
        if (target->count)
            memcpy(larger, target->items, target->count * sizeof(Py *));
        target->items = larger;
    }
    memcpy(target->items + target->count, values, count * sizeof(Py *));
    target->count = (uint32_t)total;
    target->has_pairs = pairs;
    return true;
}

/* Whatever is set on an imported class or function stays set, for the whole process that loads the pickle. */
static void note_change(const Py *target)
{
    /* Legacy torch names a module's class in a persistent id: ("module", class, file, source). */
    if (py_is(target, PY_PERSISTENT))
        target = py_item(target->persistent_id, 1);
    if (py_is(target, PY_GLOBAL))
        target->global.import->is_changed = true;
}

static bool extend_top(Machine *machine, size_t count, bool pairs)
{
    Py **values = pop(machine, count);
    Py **target = values ? peek(machine, 1) : NULL;
    if (!target)
        return false;
    note_change(*target);
    return extend(machine, *target, values, count, pairs);
}

static Py *new_tuple(Machine *machine, Py **values, size_t count)
{
    Py *tuple = new_value(machine, (Py){.kind = PY_TUPLE});
    if (!tuple)
        return NULL;
    tuple->items = count <= COUNT_OF(tuple->few_items) ? tuple->few_items : NEW_ARRAY(machine->arena, Py *, count);
    if (!tuple->items)
        return NULL;
    memcpy(tuple->items, values, count * sizeof(Py *));
    tuple->count = (uint32_t)count;
    return tuple;
}

/* Each tensor has a shape and strides, and most have the same few. A tuple never changes, so it can be shared. */
static Py *tuple_of(Machine *machine, Py **values, size_t count)
{
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++) {
        if (!py_is(values[i], PY_INT))
            return new_tuple(machine, values, count);
        hash = hash * 31 + values[i]->magnitude;
    }
    Py **recent = &machine->recent_shapes[hash % COUNT_OF(machine->recent_shapes)];
    if (!*recent || (*recent)->count != count || memcmp((*recent)->items, values, count * sizeof(Py *)) != 0)
        *recent = new_tuple(machine, values, count);
    return *recent;
}

/* Makes a container of the top `count` values, without pushing it. */
static Py *collect(Machine *machine, PyKind kind, size_t count)
{
    Py **values = pop(machine, count);
    if (!values)
        return NULL;
    if (kind == PY_TUPLE)
        return tuple_of(machine, values, count);
    Py *container = new_value(machine, (Py){.kind = (uint8_t)kind, .has_pairs = kind == PY_DICT});
    return container && extend(machine, container, values, count, kind == PY_DICT) ? container : NULL;
}

static Py *collect_to_mark(Machine *machine, PyKind kind)
{
    size_t count;
    return pop_mark(machine, &count) ? collect(machine, kind, count) : NULL;
}

static Py *recall(const Machine *machine, uint64_t index)
{
    Py *value = index < machine->memo.count ? machine->memo.items[index] : NULL;
    return value ? value : map_get_bytes(&machine->sparse_memo, &index, sizeof index);
}

/* The memo holds references: a container is put there empty and filled later. */
static bool memoise(Machine *machine, uint64_t index)
{
    Py **top = peek(machine, 1);
    if (!top)
        return false;
    machine->memo_count += !recall(machine, index);
    if (index > machine->memo.count + LARGEST_MEMO_GAP) {
        const uint64_t *key = arena_copy(&machine->working, &index, 1, sizeof index);
        if (key)
            map_put_bytes(&machine->working, &machine->sparse_memo, key, sizeof index, *top);
        return key != NULL;
    }
    while (machine->memo.count <= index)
        if (!PUSH(&machine->working, &machine->memo, NULL))
            return false;
    machine->memo.items[index] = *top;
    return true;
}

static bool push_recalled(Machine *machine, uint64_t index)
{
    Py *value = recall(machine, index);
    return value ? push_again(machine, value) : damaged(machine, "recalls a value that it never stored");
}

static bool read_decimal_index(Machine *machine, uint64_t *index)
{
    const char *line = py_text(pickle_read_line(&machine->literals));
    return (line && parse_digits(&line, index) && !*line) || damaged(machine, "has a bad memo index");
}

static Py *import(Machine *machine, const char *module, const char *name)
{
    if (!module || !name) {
        module = COMPUTED_MODULE;
        name = "name";
    }
    Pickles *pickles = machine->pickles;
    /* The NUL in the key tells "a.b" + "c" from "a" + "b.c". */
    size_t name_at = strlen(module) + 1;
    size_t length = name_at + strlen(name) + 1;
    if (length > machine->key_capacity) {
        machine->key = arena_alloc(&machine->working, 2, length);
        machine->key_capacity = machine->key ? 2 * length : 0;
    }
    if (!machine->key)
        return NULL;
    memcpy(machine->key, module, name_at);
    memcpy(machine->key + name_at, name, length - name_at);
    Py *global = map_get_bytes(&pickles->globals_by_spelling, machine->key, length);
    if (global)
        return global;
    const char *key = arena_copy(machine->arena, machine->key, length, 1);
    const char *current = text_is(module, "__builtin__") ? "builtins" : text_is(module, "copy_reg") ? "copyreg" : key;
    PyImport use = {.spelling = text_format(machine->arena, "%s.%s", module, name)};
    PyImport *kept = arena_copy(machine->arena, &use, 1, sizeof use);
    global = key && kept ? new_value(machine, (Py){.kind = PY_GLOBAL, .global = {current, key + name_at, kept}}) : NULL;
    if (global && PUSH(machine->arena, &pickles->globals, global))
        map_put_bytes(machine->arena, &pickles->globals_by_spelling, key, length, global);
    return global;
}

static Py *import_from_lines(Machine *machine)
{
    PyName module;
    PyName name;
    if (!pickle_read_name(&machine->literals, &module) || !pickle_read_name(&machine->literals, &name))
        return NULL;
    return import(machine, module.is_known ? module.text : NULL, name.is_known ? name.text : NULL);
}

/* Before protocol 4, the dotted name `a.b` is written as getattr(a, "b"). */
static bool is_lookup(const Py *callable, const Py *arguments)
{
    return py_names(callable, "builtins", "getattr") && py_is(arguments, PY_TUPLE) && arguments->count == 2 &&
           py_is(py_item(arguments, 0), PY_GLOBAL) && py_text(py_item(arguments, 1));
}

static bool push_lookup(Machine *machine, const Py *getattr, const Py *arguments)
{
    const Py *owner = arguments->items[0];
    const char *name = text_format(machine->arena, "%s.%s", owner->global.name, py_text(arguments->items[1]));
    Py *found = import(machine, owner->global.module, name);
    if (!found)
        return false;
    found->global.import->is_looked_up = true;
    getattr->global.import->uses--;
    owner->global.import->uses--;
    return push(machine, found);
}

/* TorchScript's type tags return their argument, through which an import could be changed unnoticed. */
static bool returns_an_import(const Py *callable, const Py *arguments)
{
    return py_is(py_item(arguments, 0), PY_GLOBAL) && py_is(callable, PY_GLOBAL) &&
           text_is(callable->global.module, "torch.jit._pickle");
}

/* Python 2 wrote an OrderedDict as a call with a list of pairs. */
static bool fill_from_pairs(Machine *machine, Py *mapping, const Py *pairs)
{
    for (size_t i = 0; py_is_sequence(py_item(pairs, i)) && py_item(pairs, i)->count == 2; i++)
        if (!extend(machine, mapping, py_item(pairs, i)->items, 2, true))
            return false;
    return true;
}

static bool push_call(Machine *machine, Py *callable, Py *arguments)
{
    if (!callable || !arguments)
        return false;
    if (returns_an_import(callable, arguments))
        return push(machine, arguments->items[0]);
    Py *call = new_value(machine, (Py){.kind = PY_OBJECT, .object = {callable, arguments, NULL}});
    if (!push(machine, call))
        return false;
    if (!arguments->count)
        return true;
    if (py_names(callable, "collections", "OrderedDict") && !fill_from_pairs(machine, call, py_item(arguments, 0)))
        return false;
    return PUSH(&machine->working, &machine->calls, call);
}

static bool reduce(Machine *machine)
{
    Py **values = pop(machine, 2);
    if (!values)
        return false;
    if (is_lookup(values[0], values[1]))
        return push_lookup(machine, values[0], values[1]);
    return push_call(machine, values[0], values[1]);
}

static bool call_named_class(Machine *machine, Py *class)
{
    class->global.import->uses++;
    return push_call(machine, class, collect_to_mark(machine, PY_TUPLE));
}

static bool call_marked_class(Machine *machine)
{
    size_t count;
    if (!pop_mark(machine, &count))
        return false;
    if (!count)
        return damaged(machine, "calls nothing");
    Py *arguments = collect(machine, PY_TUPLE, count - 1);
    Py **class = arguments ? pop(machine, 1) : NULL;
    return class && push_call(machine, *class, arguments);
}

static bool build(Machine *machine)
{
    Py **state = pop(machine, 1);
    Py **target = state ? peek(machine, 1) : NULL;
    if (!target)
        return false;
    note_change(*target);
    if (py_is(*target, PY_OBJECT))
        (*target)->object.state = *state;
    machine->pickles->stopped_at_joblib_array =
        py_calls(*target, "joblib.numpy_pickle sklearn.externals.joblib.numpy_pickle", "NumpyArrayWrapper");
    return !machine->pickles->stopped_at_joblib_array;
}

static bool push_persistent(Machine *machine, Py *id)
{
    Py *value = id ? new_value(machine, (Py){.kind = PY_PERSISTENT, .persistent_id = id}) : NULL;
    return push(machine, value) && PUSH(&machine->working, &machine->persistent, value);
}

static bool execute(Machine *machine, uint8_t opcode)
{
    Stream *stream = machine->stream;
    uint64_t number = 0;
    size_t count = 0;
    Py **values;
    Py *value;
    switch (opcode) {
    case OP_PROTO:
        return stream_le(stream, 1, &number) &&
               (number <= HIGHEST_PROTOCOL || damaged(machine, "has an unknown protocol"));
    case OP_FRAME:
        return stream_le(stream, 8, &number);
    case OP_MARK:
        return PUSH(&machine->working, &machine->marks, machine->stack.count);
    case OP_POP:
        return above_mark(machine) ? pop(machine, 1) != NULL : pop_mark(machine, &count);
    case OP_POP_MARK:
        return pop_mark(machine, &count) && pop(machine, count);
    case OP_DUP:
        values = peek(machine, 1);
        return values && push_again(machine, *values);
    case OP_READONLY_BUFFER:
        return peek(machine, 1) != NULL;

    case OP_EMPTY_TUPLE:
        return push(machine, collect(machine, PY_TUPLE, 0));
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:
        return push(machine, collect(machine, PY_TUPLE, opcode - OP_TUPLE1 + 1U));
    case OP_TUPLE:
        return push(machine, collect_to_mark(machine, PY_TUPLE));
    case OP_EMPTY_LIST:
    case OP_EMPTY_SET:
        return push(machine, collect(machine, PY_LIST, 0));
    case OP_LIST:
    case OP_FROZENSET:
        return push(machine, collect_to_mark(machine, PY_LIST));
    case OP_EMPTY_DICT:
        return push(machine, collect(machine, PY_DICT, 0));
    case OP_DICT:
        return push(machine, collect_to_mark(machine, PY_DICT));
    case OP_APPEND:
        return extend_top(machine, 1, false);
    case OP_SETITEM:
        return extend_top(machine, 2, true);
    case OP_APPENDS:
    case OP_ADDITEMS:
    case OP_SETITEMS:
        return pop_mark(machine, &count) && extend_top(machine, count, opcode == OP_SETITEMS);

    case OP_MEMOIZE:
        return memoise(machine, machine->memo_count);
    case OP_PUT:
        return read_decimal_index(machine, &number) && memoise(machine, number);
    case OP_BINPUT:
    case OP_LONG_BINPUT:
        return stream_le(stream, opcode == OP_BINPUT ? 1 : 4, &number) && memoise(machine, number);
    case OP_GET:
        return read_decimal_index(machine, &number) && push_recalled(machine, number);
    case OP_BINGET:
    case OP_LONG_BINGET:
        return stream_le(stream, opcode == OP_BINGET ? 1 : 4, &number) && push_recalled(machine, number);

    case OP_GLOBAL:
        return push(machine, import_from_lines(machine));
    case OP_STACK_GLOBAL:
        values = pop(machine, 2);
        return values && push(machine, import(machine, py_text(values[0]), py_text(values[1])));
    case OP_EXT1:
    case OP_EXT2:
    case OP_EXT4:
        return stream_le(stream, (size_t)1 << (opcode - OP_EXT1), &number) &&
               push(machine, import(machine, EXTENSION_MODULE, show_plain(number).text));
    case OP_REDUCE:
        return reduce(machine);
    case OP_NEWOBJ:
    case OP_NEWOBJ_EX:
        values = pop(machine, opcode == OP_NEWOBJ_EX ? 3 : 2);
        return values && push_call(machine, values[0], values[1]);
    case OP_INST:
        value = import_from_lines(machine);
        return value && call_named_class(machine, value);
    case OP_OBJ:
        return call_marked_class(machine);
    case OP_BUILD:
        return build(machine);
    case OP_PERSID:
        return push_persistent(machine, pickle_read_line(&machine->literals));
    case OP_BINPERSID:
        values = pop(machine, 1);
        return values && push_persistent(machine, *values);
    default:
        return push(machine, pickle_read_literal(&machine->literals, opcode));
    }
}

static Py *run(Machine *machine)
{
    Stream *stream = machine->stream;
    Pickles *pickles = machine->pickles;
    Fault *fault = stream->fault;
    /* Long strings are stepped over, which costs nothing unless they have to be inflated. */
    if (stream->region.deflated && !within_limit(fault, LIMIT_PICKLE_BYTES, stream_left(stream)))
        return NULL;
    for (uint64_t opcode; stream_le(stream, 1, &opcode);) {
        if (opcode == OP_STOP) {
            pickles->holds_saved_object |= machine->literals.saw_saved_object;
            Py **result = pop(machine, 1);
            return result ? *result : NULL;
        }
        uint64_t start = stream->position - 1 - machine->literals.skipped_bytes;
        size_t used = machine->arena->used + machine->working.used;
        if (!execute(machine, (uint8_t)opcode))
            return NULL;
        pickles->cost.bytes += stream->position - machine->literals.skipped_bytes - start;
        pickles->cost.memory += machine->arena->used + machine->working.used - used;
        if (!within_limit(fault, LIMIT_PICKLE_OPERATIONS, ++pickles->cost.operations) ||
            !within_limit(fault, LIMIT_PICKLE_BYTES, pickles->cost.bytes) ||
            !within_limit(fault, LIMIT_PICKLE_MEMORY, pickles->cost.memory))
            return NULL;
    }
    return NULL;
}

static void append_values(Arena *arena, PyValues *all, const PyValues *more)
{
    if (!all->count && more->count)
        RESERVE(arena, all, more->count);
    for (size_t i = 0; i < more->count; i++)
        PUSH(arena, all, more->items[i]);
}

Py *pickle_load(Stream *stream, Pickles *pickles)
{
    Machine machine = {.stream = stream, .arena = stream->scratch, .pickles = pickles, .literals = {.stream = stream}};
    Py *root = run(&machine);
    append_values(machine.arena, &pickles->calls, &machine.calls);
    append_values(machine.arena, &pickles->persistent, &machine.persistent);
    arena_discard(&machine.working, machine.arena);
    return machine.arena->failed ? NULL : root;
}
