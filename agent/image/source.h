/* Follows an image from its top document to an unpacked tree, from a layout or a registry. */
#pragma once

#include "image/cache.h"

struct source {
    const struct image_options *options;
    const char *blobs;         /* a layout, or `options->cache` */
    struct registry *registry; /* where the cache gets what it lacks; NULL if it may not */
};

/* `top` is an index or a manifest. Fills in the image's root and settings. */
int source_load(const struct source *source, const struct digest *top, struct image *image,
                struct error *err);

/* "DIR[:TAG]" */
int layout_open(const char *name, const struct image_options *options, struct image *image,
                struct error *err);
