/* Large blocks of zeroed memory, straight from the system and in huge pages where it has them. */
#ifndef CKPTCHECK_BASE_PAGES_H
#define CKPTCHECK_BASE_PAGES_H

#include <stddef.h>

enum { HUGE_PAGE = 2 << 20 };

/* Returns NULL when out of memory. */
void *pages_map(size_t size);
void pages_unmap(void *memory, size_t size);

#endif
