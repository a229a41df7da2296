/* Which images the cache holds, which of them are in use, and their removal. */
#pragma once

#include "image/image.h"

/* Held while anything is added to the cache; pruning waits for it. Returns a descriptor. */
int catalogue_lock(const char *cache, bool exclusive, struct error *err);
/* Records the image as used now, and marks it in use until it is freed. Needs the lock. */
int catalogue_add(const struct image_options *options, struct image *image, struct error *err);

struct cached_image {
    char *name;
    char *digest;
    char *root; /* this and the rest are relative to the cache */
    char *record;
    struct strings files;
    double last_used; /* seconds since 1970 */
    double bytes;     /* with what it shares with other images */
    bool in_use;
    bool doomed; /* set by the caller, for catalogue_prune */
};

struct catalogue {
    struct cached_image *items;
    size_t count;
};

/* The latest used comes first. */
void catalogue_read(const char *cache, struct catalogue *catalogue);
void catalogue_free(struct catalogue *catalogue);
/* Removes the doomed, and all that no other image needs. Needs the exclusive lock. */
int catalogue_prune(const char *cache, const struct catalogue *catalogue, double *freed_bytes,
                    struct error *err);
