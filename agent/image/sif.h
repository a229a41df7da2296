/*
 * SIF files. The file system in one is unpacked into the cache, so that any runtime can start it.
 */
#pragma once

#include "image/image.h"

int sif_open(const char *name, const struct image_options *options, struct image *image,
             struct error *err);
/* Gives a root that Apptainer or Singularity built the entrypoint that they would use. */
void sif_set_entrypoint(struct image *image);
