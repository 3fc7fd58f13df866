/* What the formats that are zip archives share. */
#ifndef CKPTCHECK_FORMAT_ARCHIVE_H
#define CKPTCHECK_FORMAT_ARCHIVE_H

#include "format/format.h"
#include "syntax/zip.h"

/* The span that checks the member's CRC-32, and holds the views of a deflated one. */
Span *archive_span(const Probe *probe, const Zip *zip, const ZipMember *member);
/* Locates the members, and has the pass check their CRC-32s. A format calls this once it has claimed the file. */
bool archive_open(Probe *probe, Zip *zip);
/* Whether a member's name ends so. */
bool archive_holds(const Zip *zip, const char *ending);
/* From the file's first bytes, which is all there is to go by in an archive that has lost its directory. */
const char *archive_first_name(const Probe *probe);

#endif
