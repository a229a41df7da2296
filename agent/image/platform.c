#include "image/platform.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

int platform_parse(const char *text, struct platform *platform, struct error *err)
{
    static const char *const aliases[][2] = {{"x86_64", "amd64"}, {"aarch64", "arm64"}};
    AUTO_FREE char *full = xformat("%s%s", strchr(text, '/') ? "" : "linux/", text);
    int end = 0;
    *platform = (struct platform){.os = ""};
    sscanf(full, "%23[a-z0-9]/%23[a-z0-9_]%n/%23[a-z0-9.]%n", platform->os, platform->architecture,
           &end, platform->variant, &end);
    if (end == 0 || full[end])
        return fail_input(err, "--platform %s: write it as linux/amd64 or linux/amd64/v3", text);
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_is(platform->architecture, aliases[i][0]))
            snprintf(platform->architecture, sizeof platform->architecture, "%s", aliases[i][1]);
    return 0;
}

struct platform platform_of(json_object *json, const struct platform *wanted)
{
    struct platform found;
    snprintf(found.os, sizeof found.os, "%s", json_string_or(json, "os", wanted->os));
    snprintf(found.architecture, sizeof found.architecture, "%s",
             json_string_or(json, "architecture", wanted->architecture));
    snprintf(found.variant, sizeof found.variant, "%s", json_string_or(json, "variant", ""));
    return found;
}

bool platform_fits(json_object *json, const struct platform *wanted)
{
    struct platform found = platform_of(json, wanted);
    return text_is(found.os, wanted->os) && text_is(found.architecture, wanted->architecture) &&
           (!*wanted->variant || !*found.variant || text_is(found.variant, wanted->variant));
}

char *platform_name(const struct platform *platform)
{
    return xformat("%s/%s%s%s", platform->os, platform->architecture, *platform->variant ? "/" : "",
                   platform->variant);
}
