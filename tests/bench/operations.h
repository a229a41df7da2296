/* What the benchmarks of overhead time. */
#pragma once

/* Repeats "getppid", "pipe", "switch", "fault", "compute" or "memory"; gives the nanoseconds of
 * one. */
double operation_ns(const char *name, double seconds);
