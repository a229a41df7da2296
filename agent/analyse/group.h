/* One row for each value of some columns. */
#pragma once

#include "base/table.h"

/*
 * The first `keys` columns are kept, and "runs" follows them. Of the others, those with text go,
 * hours and seconds are summed, and the rest become means.
 */
struct table table_group(const struct table *table, size_t keys);
