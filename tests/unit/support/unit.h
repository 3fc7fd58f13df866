/* CMocka, an arena that is emptied after each test, and the assertions that several entries share. */
#ifndef CKPTCHECK_TESTS_UNIT_H
#define CKPTCHECK_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* Before CMocka, which makes `fail` a macro. */
#include "base/fault.h"
#include "support/bytes.h"
#include "support/examine.h"

#include <cmocka.h>

extern Arena *const test_arena;
int empty_test_arena(void **state);

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test_teardown(name, empty_test_arena)

Bytes new_bytes(void);

/* Such as {a:[1,'text',null]}. Scalars are as written; `?` is an opaque value, and <...> a stream. */
const char *show_doc(const Doc *doc);

/* The fault is of that kind, and its text holds the words. */
void assert_fault(const Fault *fault, FaultKind kind, const char *words);

const Inventory *assert_sound(const char *path, Bytes file);
void assert_damaged(const char *path, Bytes file, FaultKind kind, const char *words);

/* The tensor of that name, which must be there. */
const Tensor *tensor_named(const Inventory *inventory, const char *name);

void assert_tally(Tally tally, uint64_t nan, uint64_t inf, bool nonzero);

#endif
