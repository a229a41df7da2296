/*
 * kernel list                                   prints the kernels' names
 * kernel run  NAME KIB THREADS WORK SECONDS     runs a kernel, to be sampled
 * kernel time NAME KIB THREADS WORK SMALL_KIB   prints its best rates at both sizes
 */
#include "kernel.h"

#include <err.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ROUNDS 6
#define ROUND_SECONDS 0.04

struct worker {
    _Alignas(128) struct data data;
    const struct kernel *kernel;
    pthread_t thread;
    double seconds;
    double rate;
};

struct team {
    struct worker *workers;
    size_t size;
};

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

static const struct kernel *const lists[] = {dense_kernels,
                                             sparse_kernels,
                                             spectral_kernels,
                                             nbody_kernels,
                                             structured_kernels,
                                             unstructured_kernels,
                                             montecarlo_kernels,
                                             access_kernels,
                                             integer_kernels,
                                             system_kernels,
                                             NULL};

static void list_kernels(void)
{
    for (size_t i = 0; lists[i]; i++)
        for (const struct kernel *k = lists[i]; k->name; k++)
            puts(k->name);
}

static const struct kernel *find_kernel(const char *name)
{
    for (size_t i = 0; lists[i]; i++)
        for (const struct kernel *k = lists[i]; k->name; k++)
            if (strcmp(k->name, name) == 0)
                return k;
    errx(2, "no kernel is named %s", name);
}

static size_t number(const char *text, size_t least)
{
    char *end = NULL;
    size_t value = strtoul(text, &end, 10);
    if (end == text || *end || text[0] == '-' || value < least)
        errx(2, "%s is not a whole number of at least %zu", text, least);
    return value;
}

/* `kib` is the working set of all threads together. */
static struct team new_team(const struct kernel *kernel, size_t kib, size_t threads, int work)
{
    struct team team = {aligned_alloc(128, threads * sizeof *team.workers), threads};
    if (!team.workers)
        err(1, "cannot allocate %zu workers", threads);
    for (size_t i = 0; i < threads; i++) {
        struct worker *w = &team.workers[i];
        if (kernel->shared && i > 0) {
            *w = team.workers[0];
            w->data.random = i;
            continue;
        }
        size_t bytes = kib * 1024 / (kernel->shared ? 1 : threads);
        *w = (struct worker){.data = {.bytes = bytes, .work = work, .random = i}, .kernel = kernel};
        kernel->prepare(&w->data);
    }
    return team;
}

static void *run_worker(void *argument)
{
    struct worker *w = argument;
    double start = now();
    double elapsed = 0;
    size_t units = 0;
    do {
        units += w->kernel->step(&w->data);
        elapsed = now() - start;
    } while (elapsed < w->seconds);
    w->rate = (double)units / elapsed;
    return NULL;
}

static double run_team(struct team team, double seconds)
{
    double rate = 0;
    for (size_t i = 0; i < team.size; i++) {
        team.workers[i].seconds = seconds;
        if (pthread_create(&team.workers[i].thread, NULL, run_worker, &team.workers[i]) != 0)
            errx(1, "cannot start thread %zu", i);
    }
    for (size_t i = 0; i < team.size; i++) {
        pthread_join(team.workers[i].thread, NULL);
        rate += team.workers[i].rate;
    }
    return rate;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "list") == 0) {
        list_kernels();
        return 0;
    }
    if (argc != 7 || (strcmp(argv[1], "run") != 0 && strcmp(argv[1], "time") != 0))
        errx(2, "usage: kernel list | kernel run|time NAME KIB THREADS WORK SECONDS|SMALL_KIB");
    const struct kernel *kernel = find_kernel(argv[2]);
    size_t threads = number(argv[4], 1);
    int work = (int)number(argv[5], 0);
    static struct team large;
    static struct team small;
    large = new_team(kernel, number(argv[3], 32 * threads), threads, work);

    if (strcmp(argv[1], "run") == 0) {
        printf("%.6g units per second\n", run_team(large, (double)number(argv[6], 0)));
        return 0;
    }
    small = new_team(kernel, number(argv[6], 32 * threads), threads, work);
    double best_large = 0;
    double best_small = 0;
    for (int round = 0; round < ROUNDS; round++) {
        best_large = fmax(best_large, run_team(large, ROUND_SECONDS));
        best_small = fmax(best_small, run_team(small, ROUND_SECONDS));
    }
    printf("%.6g %.6g\n", best_large, best_small);
    return 0;
}
