/* Whether a file that is not as declared has had its line ends converted, as Git or FTP do to what they take for text.
 */
#ifndef CKPTCHECK_OBSERVE_LINE_ENDS_H
#define CKPTCHECK_OBSERVE_LINE_ENDS_H

#include "model/facts.h"
#include "syntax/stream.h"

/* Sets `file->line_ends`. Without a declared digest, which may be NULL, it reads no more than the first few megabytes.
 */
void find_line_end_conversion(Arena *arena, Source *content, Count declared_bytes, const Digest *declared, File *file);

#endif
