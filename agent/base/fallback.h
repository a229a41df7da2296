/* EASEY_WITHOUT=a,b makes the probe do without kernel features, as it does on older kernels. */
#pragma once

#include <stdbool.h>

bool fallback_forced(const char *feature);
