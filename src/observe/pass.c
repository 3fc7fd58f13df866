#include "observe/pass.h"

/* Each needs a further state in every section that it crosses, and views can overlap without end. */
enum { MOST_CONSUMERS_ACROSS_A_CUT = 256 };

typedef VEC(Feeding *) Feedings;

void pass_add(Pass *pass, Consumer consumer)
{
    /* Until the pass starts, `next` holds the order of adding. */
    Feeding feeding = {consumer, arena_alloc(pass->arena, 1, consumer.type->state_bytes), pass->feedings.count, NULL};
    Feeding *stored = arena_copy(pass->arena, &feeding, 1, sizeof feeding);
    if (stored)
        PUSH(pass->arena, &pass->feedings, stored);
}

static int compare_feedings(const void *a, const void *b)
{
    const Feeding *x = *(Feeding *const *)a;
    const Feeding *y = *(Feeding *const *)b;
    int by_offset = compare_u64(x->consumer.range.offset, y->consumer.range.offset);
    return by_offset ? by_offset : compare_u64(x->next, y->next);
}

/* The offset in a consumer's range of its first unit that starts at or after `position`. */
static uint64_t first_unit_from(const Consumer *consumer, uint64_t position)
{
    uint64_t offset = position - consumer->range.offset;
    return offset + (consumer->unit_bytes - offset % consumer->unit_bytes) % consumer->unit_bytes;
}

static bool can_cut(const Feedings *crossing)
{
    bool can = crossing->count <= MOST_CONSUMERS_ACROSS_A_CUT;
    for (size_t i = 0; can && i < crossing->count; i++)
        can = crossing->items[i]->consumer.type->join != NULL;
    return can;
}

static void cut(Pass *pass, uint64_t position, size_t next, const Feedings *crossing)
{
    PassSection *before = &pass->sections[pass->section_count - 1];
    PassSection *section = &pass->sections[pass->section_count++];
    *section = (PassSection){.pass = pass, .position = position, .next = next};
    section->range = (ByteRange){position, range_end(before->range) - position};
    before->range.length -= section->range.length;
    for (size_t i = 0; i < crossing->count; i++) {
        const Consumer *consumer = &crossing->items[i]->consumer;
        void *state = arena_alloc(pass->arena, 1, consumer->type->state_bytes);
        PUSH(pass->arena, &section->continued, (Feeding){*consumer, state, first_unit_from(consumer, position), NULL});
        PUSH(pass->arena, &section->originals, crossing->items[i]);
    }
    EACH (Feeding, feeding, &section->continued) {
        feeding->next_active = section->active;
        section->active = feeding;
    }
}

bool pass_start(Pass *pass, uint64_t size, uint64_t stride)
{
    SORT(&pass->feedings, compare_feedings);
    for (size_t i = 0; i < pass->feedings.count; i++)
        pass->feedings.items[i]->next = 0;
    pass->sections = NEW_ARRAY(pass->arena, PassSection, size ? (size_t)((size - 1) / stride) + 1 : 1);
    if (!pass->sections)
        return false;
    pass->sections[pass->section_count++] = (PassSection){.pass = pass, .range = {0, size}};

    Feedings crossing = {0};
    size_t next = 0;
    for (uint64_t position = stride; position < size; position = saturating_add(position, stride)) {
        size_t kept = 0;
        for (size_t i = 0; i < crossing.count; i++)
            if (range_end(crossing.items[i]->consumer.range) > position)
                crossing.items[kept++] = crossing.items[i];
        crossing.count = kept;
        for (; next < pass->feedings.count && pass->feedings.items[next]->consumer.range.offset < position; next++)
            if (range_end(pass->feedings.items[next]->consumer.range) > position)
                PUSH(pass->arena, &crossing, pass->feedings.items[next]);
        if (can_cut(&crossing))
            cut(pass, position, next, &crossing);
    }
    return !pass->arena->failed;
}

static void feed(Feeding *feeding, const uint8_t *data, size_t length)
{
    feeding->consumer.type->feed(&feeding->consumer, feeding->state, feeding->next, data, length);
    feeding->next += length;
}

static bool has_units_left(const Feeding *feeding)
{
    return range_fits(feeding->next, feeding->consumer.unit_bytes, feeding->consumer.range.length);
}

/* Feeds the unit that began in what the section has had, if `data` completes it. */
static void feed_straddling(Feeding *feeding, const PassSection *section, const uint8_t *data, size_t length)
{
    uint64_t start = feeding->consumer.range.offset + feeding->next;
    size_t width = feeding->consumer.unit_bytes;
    if (!has_units_left(feeding) || start >= section->position)
        return;
    uint64_t had = section->position - start;
    if (had >= width || had + length < width)
        return;
    uint8_t unit[LARGEST_UNIT_BYTES];
    memcpy(unit, section->tail + sizeof section->tail - had, (size_t)had);
    memcpy(unit + had, data, width - (size_t)had);
    feed(feeding, unit, width);
}

static void feed_chunk(Feeding *feeding, const PassSection *section, const uint8_t *data, size_t length)
{
    feed_straddling(feeding, section, data, length);
    const Consumer *consumer = &feeding->consumer;
    uint64_t start = consumer->range.offset + feeding->next;
    uint64_t end = min_u64(range_end(consumer->range), section->position + length);
    if (start < section->position || start >= end || end - start < consumer->unit_bytes)
        return;
    feed(feeding, data + (start - section->position), (size_t)(end - start - (end - start) % consumer->unit_bytes));
}

static void keep_edges(PassSection *section, const uint8_t *data, size_t length)
{
    uint64_t had = section->position - section->range.offset;
    if (had < sizeof section->head)
        memcpy(section->head + had, data, (size_t)min_u64(sizeof section->head - had, length));
    size_t added = (size_t)min_u64(length, sizeof section->tail);
    memmove(section->tail, section->tail + added, sizeof section->tail - added);
    memcpy(section->tail + sizeof section->tail - added, data + length - added, added);
}

void pass_feed(PassSection *section, const uint8_t *data, size_t length)
{
    for (Feeding **link = &section->active; *link;) {
        feed_chunk(*link, section, data, length);
        if (has_units_left(*link))
            link = &(*link)->next_active;
        else
            *link = (*link)->next_active;
    }
    const Pass *pass = section->pass;
    for (; section->next < pass->feedings.count; section->next++) {
        Feeding *feeding = pass->feedings.items[section->next];
        if (feeding->consumer.range.offset >= section->position + length)
            break;
        feed_chunk(feeding, section, data, length);
        if (has_units_left(feeding)) {
            feeding->next_active = section->active;
            section->active = feeding;
        }
    }
    keep_edges(section, data, length);
    section->position += length;
}

static void join_section(const PassSection *section)
{
    size_t head_length = (size_t)min_u64(section->position - section->range.offset, sizeof section->head);
    for (size_t i = 0; i < section->continued.count; i++) {
        Feeding *original = section->originals.items[i];
        const Feeding *later = &section->continued.items[i];
        if (section[-1].position == section->range.offset)
            feed_straddling(original, section - 1, section->head, head_length);
        /* After a gap, the original is left unfinished. */
        if (original->next == first_unit_from(&original->consumer, section->range.offset)) {
            original->consumer.type->join(original->state, later->state);
            original->next = later->next;
        }
    }
}

static void discard(const Feeding *feeding)
{
    if (feeding->consumer.type->discard && feeding->state)
        feeding->consumer.type->discard(feeding->state);
}

static void end_pass(Pass *pass)
{
    for (size_t i = 0; i < pass->section_count; i++)
        EACH (const Feeding, feeding, &pass->sections[i].continued)
            discard(feeding);
    *pass = (Pass){.arena = pass->arena};
}

void pass_finish(Pass *pass, Arena *arena, Fault *damage)
{
    for (size_t i = 1; i < pass->section_count; i++)
        join_section(&pass->sections[i]);
    Fault fault = {0};
    for (size_t i = 0; i < pass->feedings.count; i++) {
        const Feeding *feeding = pass->feedings.items[i];
        fault.kind = FAULT_NONE;
        if (has_units_left(feeding))
            discard(feeding);
        else
            feeding->consumer.type->finish(&feeding->consumer, feeding->state, arena, &fault);
        if (fault.kind && (!damage->kind || fault_is_of_reading(&fault)))
            *damage = fault;
    }
    end_pass(pass);
}

void pass_discard(Pass *pass)
{
    for (size_t i = 0; i < pass->feedings.count; i++)
        discard(pass->feedings.items[i]);
    end_pass(pass);
}
