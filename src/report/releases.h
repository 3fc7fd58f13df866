/* What the reports of a registry have in common: one row a release, what was not checked, and the closing line. */
#ifndef CKPTCHECK_REPORT_RELEASES_H
#define CKPTCHECK_REPORT_RELEASES_H

#include "report/overview.h"

#define OUTSIDE_TITLE "Outside any release"

typedef enum {
    RELEASE_VERDICT,
    RELEASE_ENTRIES,
    RELEASE_DIGESTS,
    RELEASE_SIZE,
    RELEASE_ERRORS,
    RELEASE_WARNINGS,
    RELEASE_SIGNATURE,
    RELEASE_NEW,
    RELEASE_COLUMN_COUNT,
} ReleaseColumnId;

typedef struct {
    ReleaseColumnId id;
    const char *title;
    bool is_number;
} ReleaseColumn;

/* The columns after the name. */
typedef struct {
    ReleaseColumn columns[RELEASE_COLUMN_COUNT];
    size_t count;
} ReleaseTable;

/* It holds no text from any file. */
typedef struct {
    char text[64];
    Status status; /* STATUS_NOT_APPLICABLE for a plain value */
} ReleaseCell;

ReleaseTable release_table(const Registry *registry);
ReleaseCell release_cell(const ReleaseResult *release, const ReleaseColumn *column);

/* Which releases have their findings shown: those with more than notes, as far as there is room; with -v all. */
typedef struct {
    bool shows_all;
    const ReleaseResult *last_failed, *last_passed; /* of those; a failure has the first right to the room */
    size_t left_out, failures_left_out;
} ReleaseDetails;

ReleaseDetails release_details(const Registry *registry, bool shows_all);
bool is_in_detail(const ReleaseDetails *details, const ReleaseResult *release);

/* As put_conclusion. */
void put_release_conclusion(FILE *out, const ReleaseResult *release);

/* "The findings of 12 more releases are left out (-v shows all)" */
void put_releases_left_out(FILE *out, size_t count);

/* As each_gap_line. A line that several releases share is given once. */
size_t each_registry_gap_line(const Registry *registry, Style style, LineWriter write_line, void *context);

typedef struct {
    char text[400];
} Conclusion;

/* What follows PASS or FAIL. It holds no text from any file. */
Conclusion registry_conclusion(const Registry *registry);

#endif
