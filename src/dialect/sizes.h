/* The sizes in a home-made manifest. */
#ifndef CKPTCHECK_DIALECT_SIZES_H
#define CKPTCHECK_DIALECT_SIZES_H

#include "dialect/dialect.h"
#include "dialect/record.h"

/* Splits a normalised key such as bytes, size or model_size_bytes into what it is the size of, "" for none. */
bool is_size_key(const char *key, Key *subject);

/* Gives a claim that has no size the one that the record states for the subject, if any. `entry` takes any defect. */
void read_size(Loader *loader, Entry *entry, const MapRecord *record, const char *subject, FileClaim *claim);

/* The same for a table such as `sizes: {a.pt: 12}`. */
bool is_size_table(const MapRecord *record);
void read_size_in_table(const MapRecord *table, const Doc *value, FileClaim *claim);

#endif
