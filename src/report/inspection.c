/* `ckptcheck inspect`, as text and as JSON. */
#include "report/escape.h"
#include "report/json_findings.h"
#include "report/terminal.h"

enum { LABEL_WIDTH = 11, WIDEST_NAME = 40, WIDEST_SHAPE = 24, MOST_ROWS = 100, MOST_VALUES = 40, LONGEST_VALUE = 200 };

static const char *const risk_names[] = {"allowed", "unknown", "dangerous"};

typedef struct {
    uint64_t elements, bytes, nan, inf, unscanned;
} Totals;

static Totals add_up(const Tensors *tensors)
{
    Totals totals = {0};
    for (size_t i = 0; i < tensors->count; i++) {
        const Tensor *tensor = tensors->items[i];
        totals.elements = saturating_add(totals.elements, tensor->elements);
        totals.bytes = saturating_add(totals.bytes, tensor->bytes);
        totals.nan = saturating_add(totals.nan, tensor->tally.nan);
        totals.inf = saturating_add(totals.inf, tensor->tally.inf);
        totals.unscanned += !tensor->scanned && !tensor->has_no_data;
    }
    return totals;
}

typedef struct {
    char text[120];
} ShapeText;

static ShapeText show_shape(const Tensor *tensor)
{
    ShapeText shape = {"scalar"};
    size_t length = 0;
    for (size_t i = 0; i < tensor->rank && length < sizeof shape.text; i++)
        length += (size_t)snprintf(shape.text + length, sizeof shape.text - length, "%s%s", i ? "x" : "",
                                   show_plain(tensor->shape[i]).text);
    return shape;
}

static void put_label(FILE *out, Style style, const char *label)
{
    put_inked(out, style, INK_DIM, label);
    fprintf(out, "%*s", (int)(LABEL_WIDTH - strlen(label)), "");
}

static void put_health(FILE *out, Style style, const Tensor *tensor)
{
    char health[100] = "";
    if (tensor->tally.nan || tensor->tally.inf)
        snprintf(health, sizeof health, "  %s NaN, %s Inf", show_grouped(tensor->tally.nan).text,
                 show_grouped(tensor->tally.inf).text);
    else if (tensor->has_no_data || !tensor->scanned || tensor_is_all_zero(tensor))
        snprintf(health, sizeof health, "  %s",
                 tensor->has_no_data ? "no data"
                 : tensor->scanned   ? "zeros"
                                     : "not scanned");
    if (*health)
        put_inked(out, style,
                  tensor->tally.nan || tensor->has_no_data ? INK_RED
                  : tensor->tally.inf                      ? INK_YELLOW
                                                           : INK_DIM,
                  health);
    putc('\n', out);
}

typedef struct {
    Real min, max, mean, rms;
} Figures;

static Figures figures_of(const Tensor *tensor)
{
    const Statistics *statistics = tensor->statistics;
    if (!statistics || !statistics->count)
        return (Figures){0};
    return (Figures){
        {true, statistics->min}, {true, statistics->max}, statistics_mean(statistics), statistics_rms(statistics)};
}

/* On a line of their own, since names are long. */
static void put_figures(FILE *out, Style style, const Tensor *tensor)
{
    Figures figures = figures_of(tensor);
    char line[4 * sizeof(Label) + 40];
    if (!figures.min.known || tensor_is_all_zero(tensor))
        return;
    snprintf(line, sizeof line, "    min %s, max %s, mean %s, rms %s", show_figure(figures.min.value).text,
             show_figure(figures.max.value).text, show_figure(figures.mean.value).text,
             show_figure(figures.rms.value).text);
    put_inked(out, style, INK_DIM, line);
    putc('\n', out);
}

static bool is_unusual(const Tensor *tensor)
{
    return tensor->tally.nan || tensor->tally.inf || tensor->tally.extreme || tensor->has_no_data;
}

static void put_tensors(FILE *out, const Tensors *tensors, Style style)
{
    size_t name_width = strlen("tensor");
    size_t type_width = strlen("type");
    size_t shape_width = strlen("shape");
    for (size_t i = 0; i < tensors->count; i++) {
        const Tensor *tensor = tensors->items[i];
        name_width =
            (size_t)max_u64(name_width, min_u64(visible_width(tensor->name, strlen(tensor->name)), WIDEST_NAME));
        type_width = (size_t)max_u64(type_width, strlen(tensor->dtype->name));
        shape_width = (size_t)max_u64(shape_width, min_u64(strlen(show_shape(tensor).text), WIDEST_SHAPE));
    }
    char heading[200];
    snprintf(heading, sizeof heading, "\n%-*s  %-*s  %-*s  %7s\n", (int)name_width, "tensor", (int)type_width, "type",
             (int)shape_width, "shape", "size");
    put_inked(out, style, INK_BOLD, heading);
    size_t folded = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        const Tensor *tensor = tensors->items[i];
        if (i >= MOST_ROWS && !style.verbose && !is_unusual(tensor)) {
            folded++;
            continue;
        }
        put_first_column(out, tensor->name, name_width);
        fprintf(out, "  %-*s  %-*s  %7s", (int)type_width, tensor->dtype->name, (int)shape_width,
                show_shape(tensor).text, show_bytes(tensor->bytes).text);
        put_health(out, style, tensor);
        put_figures(out, style, tensor);
    }
    if (folded)
        fprintf(out, "... %s more (-v shows all)\n", show_grouped(folded).text);
}

/* Writes one line for each value, under its dotted key. */
static void put_values(FILE *out, Style style, const char *prefix, const Doc *map, size_t *count)
{
    EACH_ITEM (item, map) {
        char line[2 * LONGEST_VALUE + 8];
        const Doc *value = item->value;
        if (value->kind == DOC_MAP) {
            snprintf(line, sizeof line, "%.*s%.*s.", LONGEST_VALUE, prefix, LONGEST_VALUE, item->key);
            put_values(out, style, line, value, count);
            continue;
        }
        if (++*count > MOST_VALUES && !style.verbose)
            continue;
        size_t length =
            (size_t)snprintf(line, sizeof line, "%.*s%.*s: %.*s", LONGEST_VALUE / 2, prefix, LONGEST_VALUE / 2,
                             item->key, LONGEST_VALUE, value->kind == DOC_OPAQUE ? "(an object)" : value->text);
        if (value->kind == DOC_LIST)
            snprintf(line + length, sizeof line - length, "(a list of %zu)", value->count);
        fputs("  ", out);
        put_wrapped(out, line, 2, 4);
    }
}

static void put_section(FILE *out, Style style, const char *heading, const Doc *map)
{
    size_t count = 0;
    if (!map || !map->count)
        return;
    put_inked(out, style, INK_BOLD, heading);
    put_values(out, style, "", map, &count);
    if (count > MOST_VALUES && !style.verbose)
        fprintf(out, "  ... %s more (-v shows all)\n", show_grouped(count - MOST_VALUES).text);
}

static const Digest *weights_digest(const Inspection *inspection)
{
    return inspection->model ? &inspection->model->weights_sha256 : NULL;
}

static const char *why_no_weights_digest(const Inspection *inspection)
{
    return inspection->model ? inspection->model->why_no_weights_sha256 : "it holds no model";
}

static void put_weights_digest(FILE *out, const Inspection *inspection, Style style)
{
    static const char label[] = "weights_sha256 ";
    put_inked(out, style, INK_DIM, label);
    if (!why_no_weights_digest(inspection)) {
        fprintf(out, "%s\n", show_digest(weights_digest(inspection)).text);
        return;
    }
    put_wrapped(out, why_no_weights_digest(inspection), sizeof label - 1 + (size_t)fprintf(out, "is left out: "),
                LABEL_WIDTH);
}

static void put_contents(FILE *out, const Inspection *inspection, Style style)
{
    const Inventory *inventory = inspection->file->inventory;
    Totals totals = add_up(&inspection->tensors);
    put_label(out, style, "weights");
    if (inventory->weights_at)
        fprintf(out, "%s tensor%s, %s elements, at %s\n", show_grouped(inspection->tensors.count).text,
                plural(inspection->tensors.count), show_grouped(totals.elements).text, inventory->weights_at);
    else
        fputs("none found in a known layout\n", out);
    if (inspection->tensors.count) {
        put_label(out, style, "values");
        fprintf(out, "%s NaN, %s Inf", show_grouped(totals.nan).text, show_grouped(totals.inf).text);
        if (totals.unscanned)
            fprintf(out, "; %s tensor%s not scanned", show_grouped(totals.unscanned).text, plural(totals.unscanned));
        putc('\n', out);
    }
    if (inventory->other_tensors.count) {
        put_label(out, style, "besides");
        Totals others = add_up(&inventory->other_tensors);
        fprintf(out, "%s other tensor%s, with %s NaN, %s Inf\n", show_grouped(inventory->other_tensors.count).text,
                plural(inventory->other_tensors.count), show_grouped(others.nan).text, show_grouped(others.inf).text);
    }
    if (inventory->unchecked) {
        put_label(out, style, "unchecked");
        put_wrapped(out, inventory->unchecked, LABEL_WIDTH, LABEL_WIDTH);
    }
    if (inspection->tensors.count)
        put_weights_digest(out, inspection, style);
    put_section(out, style, "\nmetadata\n", inventory->metadata);
    put_section(out, style, "\nconfig\n", inventory->config);
}

void write_inspection_text(FILE *out, const Inspection *inspection, Style style)
{
    const File *file = inspection->file;
    put_label(out, style, inspection->is_folder ? "folder" : "file");
    put_wrapped(out, inspection->path, LABEL_WIDTH, LABEL_WIDTH);
    if (inspection->is_folder) {
        put_label(out, style, "file");
        put_wrapped(out, file->path, LABEL_WIDTH, LABEL_WIDTH);
    }
    put_label(out, style, "format");
    fprintf(out, "%s\n", file->inventory ? file->inventory->format_name : "not known");
    put_label(out, style, "size");
    fprintf(out, "%s bytes\n", show_grouped(file->found.bytes).text);
    put_label(out, style, "sha256");
    fprintf(out, "%s\n", show_digest(&file->found.sha256).text);
    if (file->inventory && !file->damage)
        put_contents(out, inspection, style);
    if (inspection->imports.count)
        put_inked(out, style, INK_BOLD, "\npickle imports\n");
    EACH (const Import, import, &inspection->imports) {
        fputs("  ", out);
        put_escaped(out, ESCAPE_TERMINAL, import->name);
        if (import->risk != IMPORT_ALLOWED)
            put_inked(out, style, import->risk == IMPORT_UNKNOWN ? INK_YELLOW : INK_RED,
                      import->risk == IMPORT_UNKNOWN ? "  (unknown)" : "  (dangerous)");
        putc('\n', out);
    }
    if (inspection->tensors.count && !style.quiet)
        put_tensors(out, &inspection->tensors, style);
    for (size_t i = 0; i < inspection->findings.count; i++) {
        putc('\n', out);
        put_finding(out, style, inspection->findings.items[i]);
    }
}

static void write_tensor(JsonWriter *writer, const Tensor *tensor)
{
    json_open_inline(writer, NULL, '{');
    json_string(writer, "name", tensor->name);
    json_string(writer, "dtype", tensor->dtype->name);
    json_open(writer, "shape", '[');
    for (size_t i = 0; i < tensor->rank; i++)
        json_count(writer, NULL, count_of(tensor->shape[i]));
    json_close(writer, ']');
    json_count(writer, "elements", count_of(tensor->elements));
    json_count(writer, "bytes", count_of(tensor->bytes));
    json_bool(writer, "has_data", !tensor->has_no_data);
    json_count(writer, "nan", (Count){tensor->scanned || tensor->has_no_data, tensor->tally.nan});
    json_count(writer, "inf", (Count){tensor->scanned || tensor->has_no_data, tensor->tally.inf});
    json_bool(writer, "all_zero", tensor_is_all_zero(tensor));
    Figures figures = figures_of(tensor);
    json_real(writer, "min", figures.min);
    json_real(writer, "max", figures.max);
    json_real(writer, "mean", figures.mean);
    json_real(writer, "rms", figures.rms);
    json_close(writer, '}');
}

void write_inspection_json(FILE *out, const Inspection *inspection, Style style)
{
    (void)style;
    static const Inventory nothing;
    const File *file = inspection->file;
    bool is_sound = file->inventory && !file->damage;
    const Inventory *inventory = is_sound ? file->inventory : &nothing;
    Totals totals = add_up(&inspection->tensors);
    JsonWriter *writer = &(JsonWriter){.out = out};
    json_open(writer, NULL, '{');
    json_count(writer, "schema_version", count_of(JSON_SCHEMA_VERSION));
    json_string(writer, "path", inspection->path);
    json_string(writer, "format", file->inventory ? file->inventory->format_name : NULL);
    json_count(writer, "bytes", count_of(file->found.bytes));
    json_digest(writer, "sha256", &file->found.sha256);
    json_string(writer, "checkpoint", inspection->is_folder ? file->path : NULL);
    json_digest(writer, "weights_sha256", weights_digest(inspection));
    json_string(writer, "no_weights_sha256", why_no_weights_digest(inspection));
    json_doc(writer, "metadata", inventory->metadata ? inventory->metadata : &(Doc){.kind = DOC_MAP});
    json_doc(writer, "config", inventory->config);
    json_string(writer, "state_dict_at", inventory->weights_at);
    json_count(writer, "tensor_count", (Count){is_sound, inspection->tensors.count});
    json_count(writer, "total_elements", (Count){is_sound, totals.elements});
    json_count(writer, "tied_elements", inventory->tied_elements);
    json_count(writer, "nan_count", (Count){is_sound, totals.nan});
    json_count(writer, "inf_count", (Count){is_sound, totals.inf});
    json_count(writer, "unscanned_tensors", (Count){is_sound, totals.unscanned});
    json_string(writer, "not_checked", inventory->unchecked);
    json_open(writer, "pickle_imports", '[');
    EACH (const Import, import, &inspection->imports) {
        json_open_inline(writer, NULL, '{');
        json_string(writer, "name", import->name);
        json_string(writer, "risk", risk_names[import->risk]);
        json_close(writer, '}');
    }
    json_close(writer, ']');
    json_open(writer, "tensors", '[');
    for (size_t i = 0; i < inspection->tensors.count; i++)
        write_tensor(writer, inspection->tensors.items[i]);
    json_close(writer, ']');
    json_findings(writer, &inspection->findings);
    json_close(writer, '}');
}
