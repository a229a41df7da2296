/* Follows an image from its top document to an unpacked tree, from a layout or a registry. */
#pragma once

#include "image/cache.h"
#include "image/registry.h"

struct source {
    const struct image_options *options;
    const char *blobs;         /* a layout, or `options->cache` */
    struct registry *registry; /* where the cache gets what it lacks; NULL if it may not */
};

/* `top` is an index or a manifest. Fills in the image's root and settings. */
int source_load(const struct source *source, const struct digest *top, struct image *image,
                struct error *err);

/* The same for the digest that the image's `cache_name` had last, if all of it is still there. */
int source_load_known(const struct source *source, struct image *image, struct error *err);

/* Whether `tag` is an image's full name, or the end of that: "1" and "app:1" for "a.org/app:1". */
bool tag_matches(const char *name, const char *tag);
/* Picks from a layout's index.json. `tag` may be NULL. */
int layout_choose(json_object *index, const char *tag, const struct platform *platform,
                  struct digest *top, struct error *err);
/* "DIR[:TAG]" */
int layout_open(const char *name, const struct image_options *options, struct image *image,
                struct error *err);
