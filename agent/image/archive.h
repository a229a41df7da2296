/* Tars from "docker save", "podman save" and the like. Their files become blobs in the cache. */
#pragma once

#include "image/source.h"

/* Gives the digest of the image's index or manifest. `tag` is NULL if the archive has one image. */
int archive_import(int fd, const char *tag, const struct image_options *options, struct digest *top,
                   struct error *err);
/* "FILE[:TAG]" */
int archive_open(const char *kind, const char *name, const struct image_options *options,
                 struct image *image, struct error *err);
