#include "host/memory.h"

#include "base/alloc.h"
#include "base/files.h"
#include "host/cgroup.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The number that follows `key` in a file. Anything else, such as "max", is no limit. */
static double limit_in(const char *path, const char *key)
{
    AUTO_FREE char *text = file_peek(AT_FDCWD, path);
    const char *found = strstr(text, key);
    double number = found ? strtod(found + strlen(key), NULL) : 0;
    return number > 0 ? number : INFINITY;
}

static double v2_limit(void)
{
    CLEANUP(cgroup_home_free) struct cgroup_home home = {0};
    struct error ignored;
    double least = INFINITY;
    if (cgroup_find_home("/proc/self", &home, &ignored) < 0)
        return least;
    for (char *end = strchr(home.path, '\0'); end && end >= home.path + strlen(home.mount_point);
         end = strrchr(home.path, '/')) {
        *end = '\0';
        AUTO_FREE char *path = xformat("%s/memory.max", home.path);
        least = fmin(least, limit_in(path, ""));
    }
    return least;
}

static double v1_limit(void)
{
    AUTO_FREE char *cgroups = file_peek(AT_FDCWD, "/proc/self/cgroup");
    const char *own = strstr(cgroups, ":memory:");
    if (!own)
        return INFINITY;
    own += strlen(":memory:");
    AUTO_FREE char *path =
        xformat("/sys/fs/cgroup/memory%.*s/memory.stat", (int)strcspn(own, "\n"), own);
    return limit_in(path, "hierarchical_memory_limit ");
}

double memory_available(void)
{
    return fmin(1024 * limit_in("/proc/meminfo", "MemAvailable:"), fmin(v1_limit(), v2_limit()));
}
