/* Turns an image's name into a root directory and the settings to run it with. */
#pragma once

#include "base/error.h"
#include "easey/strings.h"
#include "image/platform.h"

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
    struct platform platform;
    const char *authfile; /* these two may be NULL */
    const char *ca_file;
    double stall_seconds;
    bool plain_http;
    /* Optional. Called as bytes are downloaded or unpacked; each step ends with done == total. */
    void (*progress)(const char *step, uint64_t done, uint64_t total);
};

struct image {
    char *name;   /* in full */
    char *digest; /* NULL for a root directory or a SIF file */
    char *root;
    struct strings entrypoint;
    struct strings command;
    struct strings environment;
    char *workdir; /* these two may be NULL */
    char *user;
    const char *environment_scripts; /* NULL, or a pattern for those that a shell must read first */

    char *cache_name;            /* under which its digest is remembered, if it is */
    struct strings cached_blobs; /* their paths */
    int use_fd;                  /* above 0 while it is kept from being pruned */
};

bool image_is_sif(const char *name);
/* `image` must be freed even after an error. */
int image_open(const char *name, const struct image_options *options, struct image *image,
               struct error *err);
void image_free(struct image *image);
