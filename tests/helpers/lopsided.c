/* lopsided ranks|threads: the first computes for ever, and the others wait for it at barriers. */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

static void compute(void)
{
    volatile double value = 0;
    for (int i = 0; i < 300000; i++)
        value = value * 0.999 + 1;
}

static void among_threads(void)
{
#pragma omp parallel num_threads(2)
    while (true) {
#pragma omp master
        compute();
#pragma omp barrier
    }
}

int main(int argc, char **argv)
{
    int rank = 0;
    if (argc == 2 && strcmp(argv[1], "threads") == 0)
        among_threads();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (true) {
        if (rank == 0)
            compute();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
