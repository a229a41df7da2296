/* Turns the model's choices into deployments that can be asked for, with their reasons. */
#pragma once

#include "tune/recommend.h"

void describe_choice(const struct recommended *recommended, const struct target *from,
                     const struct choice *choice, struct deployment *out);
char *describe_exclusion(const struct recommended *recommended, const struct choice *choice);
/* Adds notes on what the advice could not take into account. */
void describe_limits(struct recommended *recommended, const struct profile *profile);
