/* The first thread, or WITH_MPI rank, computes for ever, and the others wait for it at barriers. */
#include <stdbool.h>
#ifdef WITH_MPI
#include <mpi.h>
#include <stddef.h>
#endif

static void compute(void)
{
    volatile double value = 0;
    for (int i = 0; i < 300000; i++)
        value = value * 0.999 + 1;
}

int main(void)
{
#ifdef WITH_MPI
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (true) {
        if (rank == 0)
            compute();
        MPI_Barrier(MPI_COMM_WORLD);
    }
#else
#pragma omp parallel num_threads(2)
    while (true) {
#pragma omp master
        compute();
#pragma omp barrier
    }
#endif
}
