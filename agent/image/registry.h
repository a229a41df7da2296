/* One repository of a registry, with anonymous or token access. */
#pragma once

#include "base/files.h"
#include "image/reference.h"

#include <stdbool.h>

struct registry;

/* Keeps `reference`. Contacts nothing yet. */
struct registry *registry_new(const struct reference *reference, bool plain_http);
void registry_free(struct registry *registry);

/* `name` is a tag or a digest. The result is checked against any digest that the registry states.
 */
int registry_manifest(struct registry *registry, const char *name, struct buffer *out,
                      struct error *err);
int registry_blob(struct registry *registry, const struct digest *digest,
                  int (*sink)(void *context, const void *data, size_t size, struct error *err),
                  void *context, struct error *err);
