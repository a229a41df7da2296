/* Images in the local stores of Podman and Docker. */
#pragma once

#include "image/source.h"

/* 1 if one of them has the image, which is then loaded; 0 if none has. */
int engine_open(const char *name, const struct image_options *options, struct image *image,
                struct error *err);
