/* Puts what was measured into the profile. */
#pragma once

#include "probe/sampler.h"

/* `cut_short` is whether the probe stopped the payload. */
void summarise(const struct sampler *sampler, bool cut_short, struct profile *profile);
