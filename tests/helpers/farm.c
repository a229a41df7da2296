/* farm ROUNDS: the first rank sends each other rank 1,000 doubles, and gets one back after 5 ms. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static double task[1000];
    int rank = 0;
    int ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 0; round > 0; round--) {
        for (int worker = 1; rank == 0 && worker < ranks; worker++)
            MPI_Send(task, 1000, MPI_DOUBLE, worker, 0, MPI_COMM_WORLD);
        for (int worker = 1; rank == 0 && worker < ranks; worker++)
            MPI_Recv(task, 1, MPI_DOUBLE, worker, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 0)
            continue;
        MPI_Recv(task, 1000, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (double end = MPI_Wtime() + 0.005; MPI_Wtime() < end;)
            task[0]++;
        MPI_Send(task, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
