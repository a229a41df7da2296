/* The options that say how a payload is started, and how its progress is followed. */
#pragma once

#include "cli/pulling.h"
#include "probe/pace.h"
#include "probe/plan.h"

struct starting {
    struct arguments *arguments;
    struct plan_request request;
    struct pulling pulling;
    struct launch_plan plan;
    struct image image;
    struct pace pace;
};

/* Child parsers whose input is a struct starting: for any payload, for a container, and for
 * progress. */
extern const struct argp starting_argp, container_argp, progress_argp;

void starting_init(struct starting *starting, struct arguments *arguments);
void starting_free(struct starting *starting);

/* The checks that should not wait for a long pull. The image is the operand. */
int starting_check_container(struct starting *starting, struct error *err);
/* Opens the image, and completes the plan. */
int starting_open_container(struct starting *starting, struct error *err);
/* With the values of its variables, which a profile must not keep. */
void starting_recipe(const struct starting *starting, bool with_values, struct recipe *recipe);
