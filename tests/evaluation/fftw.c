/*
 * fftw-loop batch|2d N SECONDS: repeats N transforms of 1024 points, or one of N by N, with FFTW.
 */
#include <fftw3.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    bool batch = strcmp(argv[1], "batch") == 0;
    int rows = (int)strtol(argv[2], NULL, 10);
    int length = batch ? 1024 : rows;
    size_t points = (size_t)rows * (size_t)length;
    /* Zeros take as long as any other values, and never overflow. */
    fftw_complex *data = memset(fftw_alloc_complex(points), 0, points * sizeof *data);
    fftw_plan plan = batch
                         ? fftw_plan_many_dft(1, &length, rows, data, NULL, 1, length, data, NULL,
                                              1, length, FFTW_FORWARD, FFTW_ESTIMATE)
                         : fftw_plan_dft_2d(rows, length, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
    double start = now();
    double work = 0;
    while (now() - start < strtod(argv[3], NULL)) {
        fftw_execute(plan);
        work += (double)points * log2(batch ? length : (double)points);
    }
    printf("%g\n", work / (now() - start));
    return 0;
}
