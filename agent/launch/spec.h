/* The OCI runtime configuration for a staged container. */
#pragma once

#include "base/json.h"
#include "launch/keeper.h"

json_object *spec_new(const struct launch_plan *plan, const struct identity *identity);
