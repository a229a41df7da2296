/*
 * solver compute|fine|stream|scatter STEPS: a fixed amount of work, shared among its threads and,
 * if it is built with MPI, its ranks. It reports each step.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

#define ELEMENTS ((size_t)1 << 24)

static double *a, *b, *c;

static double churn(size_t count)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        double x = (double)i;
        for (int j = 0; j < 200; j++)
            x = x * 0.999 + 1;
        sum += x;
    }
    return sum;
}

static double compute(size_t count)
{
    return churn(count / 128);
}

/* With a barrier every few microseconds, which threads that share a core pay dearly for. */
static double fine(size_t count)
{
    double sum = 0;
    for (int i = 0; i < 500; i++)
        sum += churn(count / 128 / 1024);
    return sum;
}

static double stream(size_t count)
{
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
    return a[0];
}

static double scatter(size_t count)
{
#pragma omp parallel for
    for (size_t i = 0; i < count / 8; i++)
        a[(i * 0x9e3779b97f4a7c15U >> 32) * count >> 32] +=
            b[(i * 0xc2b2ae3d27d4eb4fU >> 32) * count >> 32];
    return a[0];
}

static void allocate(size_t count)
{
    if (!(a = malloc(3 * count * sizeof *a)))
        err(1, "malloc");
    b = a + count;
    c = b + count;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        a[i] = b[i] = c[i] = 1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        double (*step)(size_t count);
    } kinds[] = {{"compute", compute}, {"fine", fine}, {"stream", stream}, {"scatter", scatter}};
    int rank = 0;
    int ranks = 1;
    size_t kind = 0;
    while (argc == 3 && kind < 4 && strcmp(argv[1], kinds[kind].name) != 0)
        kind++;
    if (argc != 3 || kind == 4)
        errx(2, "usage: solver compute|fine|stream|scatter STEPS");
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    size_t count = ELEMENTS / (size_t)ranks;
    if (kind >= 2)
        allocate(count);
    for (long step = 1; step <= strtol(argv[2], NULL, 10); step++) {
        double result = kinds[kind].step(count);
#ifdef WITH_MPI
        MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
        if (rank == 0)
            printf("step %ld of %d ranks: %g\n", step, ranks, result);
        fflush(stdout);
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
