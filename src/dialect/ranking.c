#include "dialect/ranking.h"

#include "base/path.h"

enum { LONGEST_EXTENSION = 15 };

typedef struct {
    const char *start, *end; /* around the star; `end` is NULL if there is none */
    ManifestRank rank;
} RankedGlob;

typedef VEC(RankedGlob) RankedGlobs;

static void add_glob(Arena *arena, Ranking *ranking, const char *glob, ManifestRank rank)
{
    if (strchr(glob, '/')) {
        PUSH(arena, &ranking->nested, (RankedPath){glob, rank});
        return;
    }
    RankedGlobs *globs = map_get(&ranking->globs_by_extension, path_extension(glob));
    if (!globs)
        globs = NEW(arena, RankedGlobs);
    if (!globs)
        return;
    const char *star = strchr(glob, '*');
    map_put(arena, &ranking->globs_by_extension, path_extension(glob), globs);
    PUSH(arena, globs, (RankedGlob){text_copy(arena, glob, span_until(glob, '*')), star ? star + 1 : NULL, rank});
}

static void add_names(Arena *arena, Ranking *ranking, const ManifestName *name)
{
    for (const char *globs = name->globs; *globs;) {
        size_t length = span_until(globs, ' ');
        add_glob(arena, ranking, text_copy(arena, globs, length), name->rank);
        globs += length + (globs[length] == ' ');
    }
}

Ranking ranking_of_dialects(Arena *arena)
{
    Ranking ranking = {0};
    const Dialect *dialect;
    for (size_t i = 0; (dialect = dialect_at(i)); i++)
        for (const ManifestName *name = dialect->found_as; name && name->globs; name++)
            add_names(arena, &ranking, name);
    return ranking;
}

static bool fits(const RankedGlob *glob, const char *name)
{
    if (!glob->end)
        return text_is_nocase(name, glob->start);
    return starts_with_nocase(name, glob->start) && ends_with_nocase(name + strlen(glob->start), glob->end);
}

ManifestRank rank_of_name(const Ranking *ranking, const char *name)
{
    const char *extension = path_extension(name);
    char lower[LONGEST_EXTENSION + 1] = {0};
    for (size_t i = 0; i < LONGEST_EXTENSION && extension[i]; i++)
        lower[i] = ascii_lower(extension[i]);
    const RankedGlobs *globs = map_get(&ranking->globs_by_extension, lower);
    ManifestRank best = RANK_NONE;
    if (!globs || *name == '.')
        return best;
    EACH (const RankedGlob, glob, globs)
        if (glob->rank < best && fits(glob, name))
            best = glob->rank;
    return best;
}
