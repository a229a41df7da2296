/* Small systems of linear equations. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * `system` is `size` rows of `size + 1` numbers, and the result is its last column. The matrix is
 * that of a least-squares problem, so it needs no pivoting. False if it is singular.
 */
bool solve_normal_equations(double *system, size_t size);
