/* The options that `run` and `pull` share. */
#pragma once

#include "cli/cli.h"
#include "image/image.h"

struct pulling {
    struct arguments *arguments;
    struct image_options options;
};

/* A child parser whose input is a struct pulling. */
extern const struct argp pulling_argp;

struct pulling pulling_new(struct arguments *arguments, enum pull_policy policy);
