/* The options that say what a recommendation is for. */
#pragma once

#include "cli/cli.h"
#include "tune/recommend.h"

struct recommending {
    struct arguments *arguments;
    struct recommend_request request;
};

/* A child parser whose input is a struct recommending. */
extern const struct argp recommending_argp;
