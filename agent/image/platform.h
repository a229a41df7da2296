/* The platform that an image is wanted for. */
#pragma once

#include "base/json.h"

struct platform {
    char os[24];
    char architecture[24];
    char variant[24]; /* empty for any */
};

#define NODE_PLATFORM ((struct platform){"linux", "amd64", ""})

/* "[OS/]ARCHITECTURE[/VARIANT]" */
int platform_parse(const char *text, struct platform *platform, struct error *err);
/* Of an index entry's "platform", or of a configuration. What it leaves out is as wanted. */
struct platform platform_of(json_object *json, const struct platform *wanted);
bool platform_fits(json_object *json, const struct platform *wanted);
char *platform_name(const struct platform *platform);
