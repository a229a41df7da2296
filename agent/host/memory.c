#include "host/memory.h"

#include "base/alloc.h"
#include "base/files.h"
#include "host/cgroup.h"

#include <fcntl.h>
#include <math.h>

/* A missing file or "max" is NAN, which fmin passes over. */
double memory_available(void)
{
    CLEANUP(cgroup_home_free) struct cgroup_home home = {0};
    struct error ignored;
    double least =
        fmin(INFINITY, 1024 * file_peek_number(AT_FDCWD, "/proc/meminfo", "MemAvailable:"));
    for (bool more = cgroup_find_controller("/proc/self", "memory", &home, &ignored) == 0; more;
         more = cgroup_home_ascend(&home)) {
        AUTO_CLOSE int dir = open(home.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
        least = fmin(least, fmin(file_peek_number(dir, "memory.max", ""),
                                 file_peek_number(dir, "memory.limit_in_bytes", "")));
    }
    return least;
}
