/* Web pages that stand alone: no script, and nothing fetched. */
#pragma once

#include "base/table.h"
#include "easey/deployment.h"
#include "easey/sweep.h"

/* `advice` and `sweep` may be NULL. */
char *html_profile(const struct profile *profile, const struct deployment_advice *advice,
                   const struct sweep *sweep);
char *html_tables(const char *title, const char *summary, const struct table *const *tables,
                  size_t count);
/* The first table is of its jobs. */
char *html_campaign(const char *name, const struct strings *summary, double seconds,
                    const struct table *const *tables, size_t count);

/* For the views of those. */
json_object *view_table(const struct table *table);
json_object *view_add(json_object *view, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
json_object *view_scaling_plot(const struct sweep *sweep);
json_object *view_pareto_plot(const struct deployment_advice *advice);
