/* cost SECONDS NAME...: times operations by turns, and prints each one's fastest stretch. */
#include "operations.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Long enough to hold ten samples. */
#define STRETCH_SECONDS 0.01
#define MAX_NAMES 8

int main(int argc, char **argv)
{
    double fastest[MAX_NAMES];
    int count = argc - 2;
    if (count < 1 || count > MAX_NAMES)
        errx(2, "usage: cost SECONDS NAME...");
    long rounds = lround(strtod(argv[1], NULL) / STRETCH_SECONDS / count);
    for (int i = 0; i < count; i++)
        fastest[i] = INFINITY;
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            fastest[i] = fmin(fastest[i], operation_ns(argv[2 + i], STRETCH_SECONDS));
    for (int i = 0; i < count; i++)
        printf("cost %s %f\n", argv[2 + i], fastest[i]);
    return 0;
}
