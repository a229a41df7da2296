/* Time in the kernel, which says nothing of memory, beside random look-ups, which do. */
#include "kernel.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SCRATCH_BYTES ((size_t)64 * 4096)

static void prepare(struct data *d)
{
    d->n = d->bytes / sizeof(double);
    d->a = new_doubles(d, d->n);
    d->b = mmap(NULL, SCRATCH_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static size_t look_up(struct data *d, size_t count)
{
    uint64_t random = d->random;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += d->a[random_below(&random, d->n)];
    d->random = random;
    d->result = sum;
    return 1;
}

static size_t syscalls(struct data *d)
{
    for (int i = 0; i < 64 << d->work / 4; i++)
        syscall(SYS_getppid);
    return look_up(d, STEP / 16);
}

static size_t faults(struct data *d)
{
    madvise(d->b, SCRATCH_BYTES, MADV_DONTNEED);
    for (size_t i = 0; i < SCRATCH_BYTES / sizeof(double); i += 512)
        d->b[i] = 1;
    return look_up(d, STEP >> d->work / 2);
}

/* So few look-ups that the label is 0 whether or not the sleep counts as time. */
static size_t naps(struct data *d)
{
    nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
    d->result = churn(d->result, 20000 + 4000 * d->work);
    return look_up(d, 16);
}

const struct kernel system_kernels[] = {
    {"syscalls", prepare, syscalls, false},
    {"faults", prepare, faults, false},
    {"naps", prepare, naps, false},
    {0},
};
