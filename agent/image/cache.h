/*
 * The image cache. Everything appears by rename, under a lock, so probes can share it and a killed
 * one leaves it usable. docs/images.md has the layout.
 */
#pragma once

#include "base/files.h"
#include "image/layer.h"
#include "image/registry.h"

int cache_prepare(const char *cache, struct error *err);

/* The digest that a reference had when it was last pulled. False if it never was. */
bool cache_lookup(const char *cache, const char *reference, struct digest *digest);
int cache_remember(const char *cache, const char *reference, const struct digest *digest,
                   struct error *err);

bool cache_has(const char *cache, const struct digest *digest);
int cache_store(const char *cache, const struct digest *digest, const struct buffer *content,
                struct error *err);
/* Downloads a blob unless it is there already. */
int cache_download(const char *cache, struct registry *registry, const struct descriptor *blob,
                   struct progress *progress, struct error *err);

/* Where the tree of these layers is, or will be. */
char *cache_root_path(const char *cache, const struct layer_list *layers);
/* Makes that tree, unless it exists, from blobs under `source`: a layout, or `cache` itself. */
int cache_unpack(const char *cache, const char *source, const struct layer_list *layers,
                 struct progress *progress, struct error *err);
