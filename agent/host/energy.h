/* The energy that the node's processors and memory use, where the kernel meters it. */
#pragma once

#include <stddef.h>

struct energy_meter {
    struct energy_zone {
        int fd;
        double microjoules; /* as last read */
        double range;
    } * items;
    size_t count;
    double joules; /* since the start; NAN if there is no meter */
};

/* `powercap` is "/sys/class/powercap", or a recorded copy. */
void energy_start(struct energy_meter *meter, const char *powercap);
/* The meters wrap around within minutes, so call this more often than that. */
void energy_update(struct energy_meter *meter);
void energy_free(struct energy_meter *meter);
