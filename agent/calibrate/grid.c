/*
 * Bandwidth: a five-point stencil of one grid, added to another. Each point reads both grids and
 * writes one, which is 24 bytes to or from memory whatever the cache does about writes.
 */
#include "calibrate/team.h"

#define WIDTH ((size_t)256)
#define ROWS_PER_STEP ((size_t)256)
#define STEP_POINTS (WIDTH * ROWS_PER_STEP)
/* A margin above and below, and an odd gap so that the two grids do not share cache sets. */
#define PADDING (3 * WIDTH + 72)

static size_t blocks_in(size_t bytes)
{
    return (bytes / sizeof(double) - PADDING) / (2 * STEP_POINTS);
}

static size_t output_offset(size_t bytes)
{
    return blocks_in(bytes) * STEP_POINTS + PADDING;
}

static void prepare(void *memory, size_t bytes)
{
    double *values = memory;
    size_t output = output_offset(bytes);
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        values[i] = i < output ? (double)(int)(i & 15) : 0;
}

static inline double stencil(const double *at)
{
    return at[-1] + at[1] + at[-(ptrdiff_t)WIDTH] + at[WIDTH] - 3 * at[0];
}

#define DEFINE_SWEEP(name, instructions)                                              \
    __attribute__((target(instructions))) static void name(const double *restrict in, \
                                                           double *restrict out)      \
    {                                                                                 \
        for (size_t i = 0; i < STEP_POINTS; i++)                                      \
            out[i] += stencil(in + i);                                                \
    }

DEFINE_SWEEP(sweep_sse2, "sse2")
DEFINE_SWEEP(sweep_avx2, "avx2,fma")
DEFINE_SWEEP(sweep_avx512, "avx512f")

static double step(void *memory, size_t bytes, size_t count)
{
    double *block = (double *)memory + count % blocks_in(bytes) * STEP_POINTS;
    int bits = bench_vector_bits();
    (bits == 512   ? sweep_avx512
     : bits == 256 ? sweep_avx2
                   : sweep_sse2)(block + WIDTH, block + output_offset(bytes));
    return 3.0 * sizeof(double) * STEP_POINTS;
}

static bool check(const void *memory, size_t bytes, size_t count)
{
    const double *values = memory;
    size_t blocks = blocks_in(bytes);
    for (size_t i = 0; i < blocks * STEP_POINTS; i += 1021) {
        size_t sweeps = count / blocks + (i / STEP_POINTS < count % blocks);
        if (values[output_offset(bytes) + i] != (double)sweeps * stencil(values + WIDTH + i))
            return false;
    }
    return true;
}

const struct benchmark grid_benchmark = {"grid", prepare, step, check};
