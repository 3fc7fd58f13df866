/* CRC-32C (Castagnoli), with the calling conventions of zlib's CRC-32. */
#ifndef CKPTCHECK_DIGEST_CRC32C_H
#define CKPTCHECK_DIGEST_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* Start with 0. Uses the CPU's instruction where it has one. */
uint32_t crc32c(uint32_t crc, const void *data, size_t length);
uint32_t crc32c_portable(uint32_t crc, const void *data, size_t length);

/* The CRC of two runs of bytes, one after the other. */
uint32_t crc32c_combine(uint32_t first, uint32_t second, uint64_t second_length);

#endif
