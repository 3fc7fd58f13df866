#include "architecture/match.h"

#include "architecture/row_state.h"
#include "base/text.h"

enum { MOST_INNER_MODELS = 2, MOST_TENSORS_OF_A_HEAD = 8 };

/* What wrappers put into names: torch.compile, data parallelism, FSDP, activation checkpointing, PEFT. */
static const char wrappers[] =
    "_orig_mod module _fsdp_wrapped_module _checkpoint_wrapped_module _forward_module base_layer";
static const char flat_parameters[] = "_flat_param flat_param";
/* Older versions saved these, and every loader passes over them. */
static const char old_buffers[] =
    "position_ids token_type_ids rotary_emb inv_freq masked_bias causal_mask _extra_state";

typedef struct {
    const Row *row;
    Misfit *misfit;
} Absence;

typedef struct {
    Matcher *matcher;
    const MatchRequest *request;
    RowStates rows;
    const Row *root, *base;     /* the base model's row, if the class has a head */
    VEC(const Tensor *) copies; /* of tied tensors */
    VEC(Absence) absences;
    Misfit *prefixed, *flattened;
    size_t open_lists; /* of layers, around the module at hand */
    ModelMatch match;
} ClassWalk;

const Architecture *matcher_find(Matcher *matcher, const char *model_type)
{
    const Architecture *architecture = map_get(&matcher->architectures, model_type);
    TableBlock block = architecture ? (TableBlock){0} : table_find(model_type);
    if (block.text && (architecture = table_parse(matcher->arena, block)))
        map_put(matcher->arena, &matcher->architectures, model_type, architecture);
    return architecture;
}

bool architecture_has_class(const Architecture *architecture, const char *class_name)
{
    EACH (const ModelClass, model_class, &architecture->classes)
        if (word_in(class_name, model_class->names))
            return true;
    return false;
}

static Misfit *add_misfit(ClassWalk *walk, Misfit misfit, bool is_in_doubt)
{
    Arena *arena = walk->matcher->arena;
    misfit.is_certain &= !is_in_doubt;
    misfit.times = 1;
    Misfit *kept = arena_copy(arena, &misfit, 1, sizeof misfit);
    return kept && PUSH(arena, &walk->match.misfits, kept) ? kept : NULL;
}

/* A row has one misfit, however many layers show it. */
static bool repeat_misfit(const RowState *state)
{
    if (state->misfit)
        state->misfit->times++;
    return state->misfit;
}

static const char *path_under(Arena *arena, const NameNode *node, const char *rest)
{
    return text_format(arena, "%.*s%s%s", (int)node->end, node->path, node->end ? "." : "", rest);
}

/* ---- Tensors ---- */

static bool is_packed(const ClassWalk *walk, const Tensor *tensor)
{
    bool is_plain_float = dtype_is_float(tensor->dtype) && tensor->dtype->unit_elements == 1;
    bool is_one_column = tensor->rank == 2 && tensor->shape[1] == 1; /* bitsandbytes, in any storage type */
    return !is_plain_float || (walk->matcher->is_quantised && is_one_column);
}

static void keep_larger_embedding(ModelMatch *match, const Tensor *tensor)
{
    if (tensor && tensor->rank == 2 && (!match->embedding || tensor->shape[0] > match->embedding->shape[0]))
        match->embedding = tensor;
}

static void match_tensor(ClassWalk *walk, const Row *row, const Tensor *tensor, bool is_in_doubt)
{
    RowState *state = row_state(&walk->rows, row);
    walk->match.recognised++;
    if (row->is_embedding)
        keep_larger_embedding(&walk->match, tensor);
    if (state->presence == ROW_COPY)
        (void)PUSH(walk->matcher->arena, &walk->copies, tensor);
    ShapeFit fit = is_packed(walk, tensor) ? SHAPE_NOT_COMPARED : shapes_compare(&state->shapes, tensor);
    walk->match.compared += fit == SHAPE_FITS;
    if (fit != SHAPE_DIFFERS || repeat_misfit(state))
        return;
    Misfit misfit = shapes_explain(&walk->rows.keys, &state->shapes, tensor);
    /* Quantisers pad axes and move them, in ways of their own. */
    is_in_doubt |= walk->matcher->is_quantised && tensor->dtype->unit_bytes == 1 && tensor->rank > 2;
    state->misfit = add_misfit(walk, misfit, is_in_doubt || state->is_in_doubt);
}

/* ---- What is absent ---- */

static bool is_required(const ClassWalk *walk, const Row *row)
{
    const RowState *state = row_state(&walk->rows, row);
    bool is_empty_list = row->count && !(state->count.kind == VALUE_NUMBER && state->count.number > 0);
    return state->presence == ROW_REQUIRED && !state->is_in_doubt && !is_empty_list;
}

/* The first tensor or inner model that a row needs, and its name from the row down. NULL if it needs none. */
static const Row *first_required(const ClassWalk *walk, const Row *row, const char **name)
{
    if (!is_required(walk, row))
        return NULL;
    const char *own = text_is(row->name, "#") ? "0" : row->name;
    *name = own;
    if (row->shapes || row->section)
        return row;
    bool has_copy = false;
    EACH (Row *const, child, &row->children) {
        const char *rest;
        const Row *required = first_required(walk, *child, &rest);
        if (required) {
            *name = text_format(walk->matcher->arena, "%s.%s", own, rest);
            return required;
        }
        has_copy |= row_state(&walk->rows, *child)->presence != ROW_OPTIONAL || (*child)->cases.count;
    }
    /* Its layers hold one thing or another, and this one holds nothing. */
    return has_copy || row->count ? NULL : row;
}

/* Of two tied tensors, either may be the one that was saved. */
static bool has_tied_copy(const ClassWalk *walk, const Row *row)
{
    const ExpectedShapes *shapes = &row_state(&walk->rows, row)->shapes;
    EACH (const Tensor *const, copy, &walk->copies)
        if (row->shapes && (row->is_embedding || shapes_compare(shapes, *copy) == SHAPE_FITS))
            return true;
    return false;
}

static void note_absent(ClassWalk *walk, const Row *row, const NameNode *parent, bool is_replaced, bool is_in_doubt)
{
    RowState *state = row_state(&walk->rows, row);
    if (!is_required(walk, row))
        return;
    const char *name = row->name;
    const Row *required = state->misfit ? row : first_required(walk, row, &name);
    if (!required)
        return;
    walk->match.renamed += is_replaced;
    if ((is_replaced && walk->matcher->is_quantised) || repeat_misfit(state))
        return;
    Misfit misfit = {.kind = MISFIT_MISSING, .name = path_under(walk->matcher->arena, parent, name), .keys = ""};
    const char *because = state->because ? state->because : row_state(&walk->rows, required)->because;
    if (because && walk->matcher->says_tied && strstr(because, "tie_word_embeddings"))
        return;
    if (because)
        misfit_blame(&misfit, &walk->rows.keys, because, UINT64_MAX);
    misfit.kind = MISFIT_MISSING;
    misfit.is_certain = true;
    state->misfit = add_misfit(walk, misfit, is_in_doubt || is_replaced);
    (void)PUSH(walk->matcher->arena, &walk->absences, (Absence){required, state->misfit});
}

/* ---- Lists of layers ---- */

static uint64_t first_absent_index(Arena *arena, const NameNode *node, size_t present)
{
    bool *is_there = NEW_ARRAY(arena, bool, present + 1);
    if (!is_there)
        return 0;
    EACH_CHILD(child, node)
    {
        Count index = name_index(child);
        if (index.known && index.value < present)
            is_there[index.value] = true;
    }
    size_t index = 0;
    while (is_there[index])
        index++;
    return index;
}

static void match_count(ClassWalk *walk, const Row *row, const NameNode *node, bool is_in_doubt)
{
    RowState *state = row_state(&walk->rows, row);
    double wanted = state->count.number;
    size_t found = 0, within = 0;
    uint64_t first_extra = UINT64_MAX;
    EACH_CHILD(child, node)
    {
        Count index = name_index(child);
        found += index.known;
        within += index.known && (double)index.value < wanted;
        if (index.known && (double)index.value >= wanted + (double)walk->matcher->spare_layers)
            first_extra = min_u64(first_extra, index.value);
    }
    walk->match.lists += found > 0;
    bool is_known = state->count.kind == VALUE_NUMBER;
    bool is_short = (double)within < wanted;
    if (is_known && !is_short && first_extra == UINT64_MAX) {
        walk->match.compared++;
        return;
    }
    if (is_known && !found) {
        /* The layers or experts are all in one tensor, or under other names. */
        walk->match.renamed++;
        if (walk->matcher->is_quantised)
            return;
    }
    if (repeat_misfit(state) || state->count.kind == VALUE_UNKNOWN)
        return;
    Arena *arena = walk->matcher->arena;
    Misfit misfit = {
        .kind = is_short ? MISFIT_TOO_FEW : MISFIT_TOO_MANY, .name = name_path(arena, node), .found = found};
    misfit.expected = text_clone(arena, show_exact(wanted).text);
    misfit.first_index = is_short ? first_absent_index(arena, node, within) : first_extra;
    misfit_blame(&misfit, &walk->rows.keys, row->count, found);
    if (is_known || misfit.kind == MISFIT_INVALID)
        state->misfit = add_misfit(walk, misfit, is_in_doubt || !found);
}

/* ---- Modules ---- */

static void match_inner_model(ClassWalk *walk, const Row *row, const NameNode *node, bool is_in_doubt)
{
    Matcher *matcher = walk->matcher;
    const MatchRequest *outer = walk->request;
    const char *model_type = keys_section_type(&walk->rows.keys, row->section);
    MatchRequest request = {
        .architecture = model_type ? matcher_find(matcher, model_type) : NULL,
        .config = doc_at(outer->config, row->section),
        .path = text_format(matcher->arena, "%s%s.", outer->path, row->section),
        .depth = outer->depth + 1,
    };
    if (!request.architecture || request.depth > MOST_INNER_MODELS)
        return;
    if (!doc_is(request.config, DOC_MAP))
        request.config = NULL;
    is_in_doubt |= !request.config || doc_get(request.config, "auto_map");
    ModelMatch inner = match_model(matcher, &request, node);
    ModelMatch *match = &walk->match;
    match->recognised += inner.recognised;
    match->compared += inner.compared;
    match->lists += inner.lists;
    match->renamed += inner.renamed;
    keep_larger_embedding(match, inner.embedding);
    EACH (Misfit *const, misfit, &inner.misfits) {
        (*misfit)->is_certain &= !is_in_doubt;
        (void)PUSH(matcher->arena, &match->misfits, *misfit);
    }
}

static const Row *row_for(const Row *parent, const NameNode *node)
{
    const Row *row = row_child(parent, node->path + node->start, node->end - node->start);
    if (!row && name_index(node).known)
        row = row_child(parent, "#", 1);
    if (!row && node->tensor && name_is_in(node, "gamma beta"))
        row = name_is_in(node, "gamma") ? row_child(parent, "weight", 6) : row_child(parent, "bias", 4);
    return row && !row->shapes == !node->tensor ? row : NULL;
}

/* A wrapper's part of a name, or the one tensor that FSDP makes of a whole module. */
static void note_wrapper(ClassWalk *walk, const NameNode *node, bool is_in_doubt)
{
    Misfit **kept = node->tensor ? &walk->flattened : &walk->prefixed;
    if (*kept) {
        (*kept)->times++;
        return;
    }
    const Tensor *tensor = name_any_tensor(node);
    Misfit misfit = {.is_certain = true, .name = tensor->name, .tensor = tensor, .keys = ""};
    misfit.kind = node->tensor ? MISFIT_FLATTENED : MISFIT_PREFIX;
    if (!node->tensor)
        misfit.expected = text_copy(walk->matcher->arena, node->path + node->start, node->end - node->start);
    *kept = add_misfit(walk, misfit, is_in_doubt);
}

static void match_module(ClassWalk *walk, const Row *row, const NameNode *node, bool is_in_doubt);

static bool is_head(const ClassWalk *walk, const Row *parent, const Row *row)
{
    return parent == walk->root && walk->base && !text_is(row->name, walk->base->name) &&
           row_child(walk->base, row->name, strlen(row->name)) != row;
}

/* The tensors of a module that no row names. */
typedef struct {
    size_t of_weights; /* they may stand for its own: a quantiser's scales, or the factors of a weight */
    size_t in_modules;
} Unknown;

/* Marks the rows that it finds as seen under `owner`. */
static void match_children(ClassWalk *walk, const Row *row, const NameNode *owner, const NameNode *node,
                           bool is_in_doubt, Unknown *unknown)
{
    EACH_CHILD(child, node)
    {
        const Row *found = row_for(row, child);
        /* Where the class is not known, a head may be anyone's. A vision tower beside the base model is no head. */
        bool is_optional_head = found && !walk->request->needs_head && is_head(walk, row, found) &&
                                child->tensors <= MOST_TENSORS_OF_A_HEAD;
        if (is_optional_head || (!found && name_is_in(child, old_buffers))) {
            walk->match.recognised += child->tensors;
        } else if (found && child->tensor) {
            match_tensor(walk, found, child->tensor, is_in_doubt);
        } else if (found) {
            match_module(walk, found, child, is_in_doubt);
        } else if (!child->tensor && name_is_in(child, wrappers)) {
            note_wrapper(walk, child, is_in_doubt);
            match_children(walk, row, owner, child, is_in_doubt, unknown);
        } else if (child->tensor && name_is_in(child, flat_parameters)) {
            note_wrapper(walk, child, is_in_doubt);
            unknown->in_modules++;
        } else if (child->tensor || name_is_in(child, "weight parametrizations")) {
            unknown->of_weights += child->tensors;
        } else {
            unknown->in_modules += child->tensors;
            if (walk->open_lists && !walk->match.unplaced)
                walk->match.unplaced = name_any_tensor(child);
        }
        if (found)
            row_state(&walk->rows, found)->seen_under = owner;
    }
}

static bool holds_a_tensor(const Row *row)
{
    EACH (Row *const, child, &row->children)
        if ((*child)->shapes)
            return true;
    return false;
}

static void match_module(ClassWalk *walk, const Row *row, const NameNode *node, bool is_in_doubt)
{
    is_in_doubt |= row_state(&walk->rows, row)->is_in_doubt;
    if (row->section) {
        match_inner_model(walk, row, node, is_in_doubt);
        return;
    }
    size_t recognised = walk->match.recognised;
    Unknown unknown = {0};
    walk->open_lists += row->count != NULL;
    match_children(walk, row, node, node, is_in_doubt, &unknown);
    walk->open_lists -= row->count != NULL;
    bool is_mostly_known = walk->match.recognised - recognised > unknown.of_weights + unknown.in_modules;
    if (unknown.of_weights && row != walk->root && holds_a_tensor(row))
        walk->match.recognised += unknown.of_weights;
    if (row->count)
        match_count(walk, row, node, is_in_doubt);
    /* The table may lack the very class that an outer model uses, which has other parts at its top. */
    is_in_doubt |= row == walk->root && walk->request->depth;
    is_in_doubt |= walk->request->has_unknown_class && !walk->open_lists;
    EACH (Row *const, item, &row->children) {
        const Row *child = *item;
        bool is_counted = *child->name == '#' || (row->count && is_ascii_digit(*child->name));
        if (row_state(&walk->rows, child)->seen_under == node || is_counted || (child->shapes && unknown.of_weights))
            continue;
        /* Another head does not stand in for this one. */
        if (!is_head(walk, row, child))
            note_absent(walk, child, node, unknown.of_weights || unknown.in_modules, is_in_doubt);
        else if (walk->request->needs_head)
            note_absent(walk, child, node, !is_mostly_known, is_in_doubt);
    }
}

/* ---- Classes ---- */

/* The loader adds the base model's prefix where the names lack it. */
static const Row *without_prefix(Arena *arena, const Row *root, const Row *base)
{
    Row *flat = arena_copy(arena, root, 1, sizeof *root);
    if (!flat)
        return root;
    flat->children = (Rows){0};
    flat->count = base->count;
    EACH (Row *const, child, &base->children)
        (void)PUSH(arena, &flat->children, *child);
    EACH (Row *const, child, &root->children)
        if (*child != base && !row_child(base, (*child)->name, strlen((*child)->name)))
            (void)PUSH(arena, &flat->children, *child);
    return flat;
}

static const NameNode *inside_wrappers(const NameNode *node)
{
    while (node->first_child && !node->first_child->next_sibling && name_is_in(node->first_child, wrappers))
        node = node->first_child;
    return node;
}

static void count_misfits(ClassWalk *walk)
{
    EACH (const Absence, absence, &walk->absences)
        if (absence->misfit && absence->misfit->times == 1 && has_tied_copy(walk, absence->row))
            absence->misfit->times = 0;
    ModelMatch *match = &walk->match;
    size_t kept = 0;
    EACH (Misfit *const, misfit, &match->misfits) {
        *((*misfit)->is_certain ? &match->certain : &match->uncertain) += (*misfit)->times;
        if ((*misfit)->times)
            match->misfits.items[kept++] = *misfit;
    }
    match->misfits.count = kept;
}

static ModelMatch match_class(Matcher *matcher, const MatchRequest *request, const ModelClass *model_class,
                              const NameNode *node)
{
    Arena *arena = matcher->arena;
    ClassWalk walk = {.matcher = matcher, .request = request, .root = model_class->root};
    walk.rows.keys = (ConfigKeys){arena, model_class->edition, request->config, request->path};
    walk.rows.states = NEW_ARRAY(arena, RowState, request->architecture->row_count);
    if (!walk.rows.states)
        return walk.match;
    const NameNode *inside = inside_wrappers(node);
    if (inside != node)
        note_wrapper(&walk, node->first_child, false);
    walk.base = row_child(walk.root, model_class->base_prefix, strlen(model_class->base_prefix));
    const NameNode *prefixed = name_child(inside, model_class->base_prefix);
    bool is_in_doubt = false;
    if (walk.base && !prefixed && !walk.base->section) {
        is_in_doubt = row_state(&walk.rows, walk.base)->is_in_doubt;
        walk.root = without_prefix(arena, walk.root, walk.base);
    } else if (!walk.base && prefixed && prefixed->tensors > inside->tensors / 2) {
        inside = prefixed;
    }
    match_module(&walk, walk.root, inside, is_in_doubt);
    count_misfits(&walk);
    return walk.match;
}

static bool knows_about_as_much(const ModelMatch *a, size_t tensors)
{
    return a->recognised >= tensors - tensors / 10;
}

/* One that leaves the names unexplained has nothing to object to, so knowing them comes first. */
static bool is_better(const ModelMatch *a, const ModelMatch *b)
{
    if (!knows_about_as_much(a, b->recognised) || !knows_about_as_much(b, a->recognised))
        return a->recognised > b->recognised;
    if (a->renamed != b->renamed)
        return a->renamed < b->renamed;
    if (a->certain + a->uncertain != b->certain + b->uncertain)
        return a->certain + a->uncertain < b->certain + b->uncertain;
    return a->certain != b->certain ? a->certain < b->certain : a->recognised > b->recognised;
}

ModelMatch match_model(Matcher *matcher, const MatchRequest *request, const NameNode *node)
{
    ModelMatch best = {0};
    bool is_first = true;
    EACH (const ModelClass, model_class, &request->architecture->classes) {
        if (request->class_name && !word_in(request->class_name, model_class->names))
            continue;
        ModelMatch match = match_class(matcher, request, model_class, node);
        if (is_first || is_better(&match, &best))
            best = match;
        is_first = false;
        if (!best.misfits.count && !best.renamed && knows_about_as_much(&best, node->tensors))
            break;
    }
    return best;
}
