/* Applies tar entries to a root directory, layer after layer. */
#pragma once

#include "base/error.h"

#include <archive.h>
#include <stdint.h>

/* For a whole image, after decompression. */
#define UNPACK_MAX_BYTES ((uint64_t)512 << 30)
#define UNPACK_MAX_ENTRIES ((uint64_t)8000000)

struct unpacker;

/* Borrows `root`, an empty directory that nobody else can reach. */
struct unpacker *unpacker_new(int root);
void unpacker_free(struct unpacker *unpacker);

int unpacker_apply(struct unpacker *unpacker, struct archive *tar, struct error *err);
/* Gives directories their modes and times, which would have been in the way until now. */
int unpacker_finish(struct unpacker *unpacker, struct error *err);
