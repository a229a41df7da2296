/* The configuration that an OCI runtime reads. */
#pragma once

#include "base/json.h"
#include "launch/keeper.h"

json_object *spec_new(const struct keeper *keeper);
