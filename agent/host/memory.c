#include "host/memory.h"

#include "base/alloc.h"
#include "base/files.h"
#include "base/text.h"
#include "host/cgroup.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>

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

static double number_in(const char *variable)
{
    return getenv(variable) ? text_number_after(getenv(variable), "") : NAN;
}

double memory_requested(void)
{
    double mib = number_in("SLURM_MEM_PER_NODE");
    if (!(mib > 0))
        mib = number_in("SLURM_MEM_PER_CPU") * number_in("SLURM_CPUS_ON_NODE");
    return mib > 0 ? mib * (1 << 20) : NAN;
}
