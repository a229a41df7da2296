/* Brings blobs from a registry into the cache. What a failure leaves is resumed by the next try. */
#pragma once

#include "image/layer.h"
#include "image/registry.h"

int download_blob(const char *cache, struct registry *registry, const struct descriptor *blob,
                  struct progress *progress, struct error *err);
/* Several at once. */
int download_layers(const char *cache, struct registry *registry, const struct layer_list *layers,
                    struct progress *progress, struct error *err);
