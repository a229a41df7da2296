/* Turns an image's name into a root directory and the settings to run it with. */
#pragma once

#include "base/error.h"
#include "easey/strings.h"

#include <stdbool.h>
#include <stdint.h>

enum pull_policy {
    PULL_MISSING,
    PULL_ALWAYS,
    PULL_NEVER,
};

struct image_options {
    const char *cache;
    enum pull_policy pull;
    bool plain_http;
    /* Optional. Called as bytes are downloaded or unpacked; each step ends with done == total. */
    void (*progress)(const char *step, uint64_t done, uint64_t total);
};

struct image {
    char *name;   /* in full */
    char *digest; /* NULL for a root directory */
    char *root;
    struct strings entrypoint;
    struct strings command;
    struct strings environment;
    char *workdir; /* these two may be NULL */
    char *user;
};

/* `image` must be freed even after an error. */
int image_open(const char *name, const struct image_options *options, struct image *image,
               struct error *err);
void image_free(struct image *image);
