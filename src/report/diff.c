/* `ckptcheck diff`, as text, Markdown and JSON. */
#include "report/escape.h"
#include "report/json_findings.h"
#include "report/terminal.h"

enum { LABEL_WIDTH = 10, MOST_ENTRIES = 20, MOST_ROWS = 20, MOST_VALUES = 20, MOST_IN_EACH_OF_SEVERAL = 4 };

/* How many of the `count` are shown. */
static size_t shown(const Diff *diff, Style style, size_t count, size_t most)
{
    return style.verbose ? count : (size_t)min_u64(count, diff->entries.count > 1 ? MOST_IN_EACH_OF_SEVERAL : most);
}

static bool is_worth_showing(const EntryDiff *entry, Style style)
{
    return style.verbose || !entry->name || entry->status != DIFF_SAME || entry->values.count;
}

static void put_more(FILE *out, const char *before, size_t count, const char *what)
{
    if (count)
        fprintf(out, "%s... %s more %s (-v shows all)\n", before, show_grouped(count).text, what);
}

/* Returns how many more there are than a short report shows. */
static size_t put_entries(FILE *out, const Diff *diff, Style style,
                          void (*put_entry)(FILE *out, const Diff *diff, const EntryDiff *entry, Style style))
{
    size_t count = 0;
    EACH (const EntryDiff, entry, &diff->entries)
        if (is_worth_showing(entry, style) && (++count <= MOST_ENTRIES || style.verbose))
            put_entry(out, diff, entry, style);
    return style.verbose || count <= MOST_ENTRIES ? 0 : count - MOST_ENTRIES;
}

static void put_value(FILE *out, Escape escape, const ValueDiff *value)
{
    put_escaped(out, escape, value->key);
    fputs(!value->a ? ": added " : !value->b ? ": removed " : ": ", out);
    put_escaped(out, escape, value->a ? value->a : value->b);
    if (value->a && value->b) {
        fputs(" to ", out);
        put_escaped(out, escape, value->b);
    }
}

/* ---- Text ---- */

static void put_label(FILE *out, Style style, Ink ink, const char *label)
{
    put_inked(out, style, ink, label);
    fprintf(out, "%*s", (int)(LABEL_WIDTH - min_u64(strlen(label), LABEL_WIDTH - 1)), "");
}

static void put_side(FILE *out, Style style, const char *label, const char *path, const DiffSide *side)
{
    put_label(out, style, INK_DIM, label);
    put_escaped(out, ESCAPE_TERMINAL, side ? side->path : path);
    if (side)
        fprintf(out, " (%s)\n%*s%s", side->format, LABEL_WIDTH, "", show_digest(&side->weights_sha256).text);
    putc('\n', out);
}

static void put_entry_text(FILE *out, const Diff *diff, const EntryDiff *entry, Style style)
{
    if (entry->name || entry->rows.count || entry->values.count)
        putc('\n', out);
    if (entry->name) {
        put_inked_text(out, style, INK_BOLD, entry->name);
        fputs(": ", out);
        put_wrapped(out, entry->summary, visible_width(entry->name, strlen(entry->name)) + 2, 2);
    }
    size_t rows = shown(diff, style, entry->rows.count, MOST_ROWS);
    for (size_t i = 0; i < rows; i++) {
        const DiffRow *row = &entry->rows.items[i];
        put_label(out, style, text_is(row->status, "cast") ? INK_BLUE : INK_YELLOW, row->status);
        put_wrapped(out, row->names, LABEL_WIDTH, LABEL_WIDTH);
        fprintf(out, "%*s", LABEL_WIDTH + 2, "");
        put_wrapped(out, row->detail, LABEL_WIDTH + 2, LABEL_WIDTH + 2);
    }
    put_more(out, "", entry->rows.count - rows, "rows");
    size_t values = shown(diff, style, entry->values.count, MOST_VALUES);
    for (size_t i = 0; i < values; i++) {
        put_label(out, style, INK_DIM, entry->values.items[i].section);
        put_value(out, ESCAPE_TERMINAL, &entry->values.items[i]);
        putc('\n', out);
    }
    put_more(out, "", entry->values.count - values, "values");
}

static void write_diff_text(FILE *out, const Diff *diff, Style style)
{
    if (!style.quiet) {
        const EntryDiff *only = diff->entries.items->name ? NULL : diff->entries.items;
        put_side(out, style, "A", diff->a_path, only ? &only->a : NULL);
        put_side(out, style, "B", diff->b_path, only ? &only->b : NULL);
        put_more(out, "\n", put_entries(out, diff, style, put_entry_text), "entries");
        for (size_t i = 0; i < diff->not_compared.count; i++) {
            fputs(i ? "  " : "\nNot compared\n  ", out);
            put_wrapped(out, diff->not_compared.items[i], 2, 4);
        }
        putc('\n', out);
    }
    if (!style.quiet || !diff->is_same) {
        put_inked_text(out, style, diff->is_same ? INK_GREEN : INK_BOLD, diff->summary);
        putc('\n', out);
    }
}

/* ---- Markdown ---- */

static void put_markdown(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    put_escaped(out, ESCAPE_MARKDOWN, text);
    fputs(after, out);
}

static void put_side_markdown(FILE *out, const char *label, const char *path, const DiffSide *side)
{
    put_markdown(out, label, side ? side->path : path, "");
    if (side)
        fprintf(out, " (%s), `weights_sha256` `%s`", side->format, show_digest(&side->weights_sha256).text);
    putc('\n', out);
}

static void put_entry_markdown(FILE *out, const Diff *diff, const EntryDiff *entry, Style style)
{
    if (entry->name) {
        put_markdown(out, "\n### ", entry->name, "\n\n");
        put_markdown(out, "", entry->summary, ".\n");
    }
    size_t rows = shown(diff, style, entry->rows.count, MOST_ROWS);
    if (rows)
        fputs("\n| status | tensors | how |\n|---|---|---|\n", out);
    for (size_t i = 0; i < rows; i++) {
        put_markdown(out, "| ", entry->rows.items[i].status, " | ");
        put_markdown(out, "", entry->rows.items[i].names, " | ");
        put_markdown(out, "", entry->rows.items[i].detail, " |\n");
    }
    put_more(out, "\n", entry->rows.count - rows, "rows");
    size_t values = shown(diff, style, entry->values.count, MOST_VALUES);
    for (size_t i = 0; i < values; i++) {
        fprintf(out, "%s- In the %s, ", i ? "" : "\n", entry->values.items[i].section);
        put_value(out, ESCAPE_MARKDOWN, &entry->values.items[i]);
        putc('\n', out);
    }
    put_more(out, "\n", entry->values.count - values, "values");
}

static void write_diff_markdown(FILE *out, const Diff *diff, Style style)
{
    const EntryDiff *only = diff->entries.items->name ? NULL : diff->entries.items;
    fprintf(out, "## Weights compared: %s\n\n", diff->is_same ? "the same" : "different");
    put_side_markdown(out, "- A: ", diff->a_path, only ? &only->a : NULL);
    put_side_markdown(out, "- B: ", diff->b_path, only ? &only->b : NULL);
    put_more(out, "\n", put_entries(out, diff, style, put_entry_markdown), "entries");
    for (size_t i = 0; i < diff->not_compared.count; i++)
        put_markdown(out, i ? "- " : "\n### Not compared\n\n- ", diff->not_compared.items[i], "\n");
    put_markdown(out, "\n", diff->summary, "\n");
}

/* ---- JSON ---- */

static void write_side(JsonWriter *writer, const char *key, const DiffSide *side)
{
    if (!side->path) {
        json_string(writer, key, NULL);
        return;
    }
    json_open(writer, key, '{');
    json_string(writer, "path", side->path);
    json_string(writer, "format", side->format);
    json_count(writer, "tensor_count", count_of(side->tensors));
    json_digest(writer, "weights_sha256", &side->weights_sha256);
    json_close(writer, '}');
}

static void write_entry(JsonWriter *writer, const EntryDiff *entry)
{
    json_open(writer, NULL, '{');
    json_string(writer, "name", entry->name);
    json_string(writer, "status", diff_status_name(entry->status));
    json_string(writer, "summary", entry->summary);
    write_side(writer, "a", &entry->a);
    write_side(writer, "b", &entry->b);
    json_open(writer, "values", '[');
    EACH (const ValueDiff, value, &entry->values) {
        json_open_inline(writer, NULL, '{');
        json_string(writer, "section", value->section);
        json_string(writer, "key", value->key);
        json_string(writer, "a", value->a);
        json_string(writer, "b", value->b);
        json_close(writer, '}');
    }
    json_close(writer, ']');
    json_close(writer, '}');
}

static void write_type_and_shape(JsonWriter *writer, const char *key, const Tensor *tensor)
{
    if (!tensor) {
        json_string(writer, key, NULL);
        return;
    }
    json_open(writer, key, '{');
    json_string(writer, "dtype", tensor->dtype->name);
    json_open(writer, "shape", '[');
    for (size_t i = 0; i < tensor->rank; i++)
        json_count(writer, NULL, count_of(tensor->shape[i]));
    json_close(writer, ']');
    json_close(writer, '}');
}

static void write_tensor(JsonWriter *writer, const EntryDiff *entry, const TensorDiff *tensor)
{
    const Difference *difference = tensor_difference(tensor);
    json_open_inline(writer, NULL, '{');
    json_string(writer, "name", tensor->name);
    json_string(writer, "status", diff_status_name(tensor->status));
    json_real(writer, "max_abs_difference", difference ? (Real){true, difference->largest} : (Real){0});
    json_real(writer, "relative_difference", difference ? difference_relative(difference) : (Real){0});
    json_count(writer, "differing_elements", difference ? count_of(difference->differing) : (Count){0});
    json_count(writer, "differing_non_finite", difference ? count_of(difference->non_finite) : (Count){0});
    json_string(writer, "entry", entry->name);
    write_type_and_shape(writer, "a", tensor->a);
    write_type_and_shape(writer, "b", tensor->b);
    if (tensor->renamed)
        json_string(writer, tensor->a ? "renamed_to" : "renamed_from", tensor->renamed->name);
    json_close(writer, '}');
}

static void write_diff_json(FILE *out, const Diff *diff, Style style)
{
    (void)style;
    JsonWriter *writer = &(JsonWriter){.out = out};
    json_open(writer, NULL, '{');
    json_count(writer, "schema_version", count_of(JSON_SCHEMA_VERSION));
    json_string(writer, "verdict", diff->is_same ? "same" : "different");
    json_string(writer, "summary", diff->summary);
    json_string(writer, "a", diff->a_path);
    json_string(writer, "b", diff->b_path);
    json_bool(writer, "accept_casts", diff->accepts_casts);
    json_open(writer, "entries", '[');
    EACH (const EntryDiff, entry, &diff->entries)
        write_entry(writer, entry);
    json_close(writer, ']');
    json_open(writer, "tensors", '[');
    EACH (const EntryDiff, entry, &diff->entries)
        EACH (const TensorDiff, tensor, &entry->tensors)
            write_tensor(writer, entry, tensor);
    json_close(writer, ']');
    json_strings(writer, "not_compared", &diff->not_compared);
    json_close(writer, '}');
}

DiffWriter diff_writer(const char *format)
{
    if (text_is(format, "text"))
        return write_diff_text;
    if (text_is(format, "markdown"))
        return write_diff_markdown;
    return text_is(format, "json") ? write_diff_json : NULL;
}
